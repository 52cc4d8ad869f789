package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Tenant is one tenant's resolved settings.
type Tenant struct {
	Name      string
	Context   string // empty for the current one
	Namespace string
	// ConfigPath is the config file, or empty if there is none.
	ConfigPath string
	Tiers      []Tier
	// TiersFromFlags reports that --source replaced the config file's sources, and with them any group limits.
	TiersFromFlags bool
	// Apps is empty unless they were listed, by a flag or in AppsFile.
	Apps     []string
	AppsFile string
	// AppsDir is the apps directory or, with appPath, the longest part of that pattern without {app}.
	AppsDir string
	// AppsDirIsExplicit reports that appsDir or appPath is configured, so that AppsDir must exist.
	AppsDirIsExplicit bool
	// GroupedApps are the apps that the config's groups name.
	GroupedApps []string
	Names       naming.Scheme
	Formats     naming.Formats
	Immutable   bool
	// ImmutableIsDefault reports that no flag, variable or config key set Immutable.
	ImmutableIsDefault bool
	// KeepRevisions is the number of each app's most recent values that prune retains, the current one included.
	KeepRevisions int
	ArgoCD        *ArgoCD // nil unless hashes are delivered through the plugin
	Git           Git
	// Wave is nil unless the fleet is changed in waves.
	Wave         *Wave
	Verification Verification
	// Notifications are the same for all tenants.
	Notifications []Notification
	// AppOverrides holds the settings of single apps, by app name.
	AppOverrides map[string]AppOverride
	// WorkloadKinds are the workload kinds in addition to the built-in ones.
	WorkloadKinds []naming.WorkloadKind
	// Layout locates the apps in the repository.
	Layout appdir.Layout
	// SecretLabels and SecretAnnotations are added to each app's Secret.
	SecretLabels, SecretAnnotations map[string]string
	Checks                          Checks
}

// Tier is one of a tenant's sources.
type Tier struct {
	Ref source.Ref
	// Path names a file source as it is configured. Unlike Ref, it does not depend on the working directory.
	Path string
	// Apps is nil for a tier that every app gets.
	Apps     []string
	Optional bool
	// Shared is true for a tier that other tenants read too.
	Shared bool
	// Rotates is true for a source whose earlier values may no longer work.
	Rotates bool
	// PinnedForRun is true if a flag, and not the config, selects the version.
	PinnedForRun bool
	// Map is nil unless the tier consists of chosen keys of the source.
	Map document.KeyMap
	// MountPaths is nil unless the source is a file that apps mount. It then has the sorted paths of each of Apps.
	MountPaths map[string][]string
	// Extractions is nil unless a mount takes a key of the source, or decodes it.
	Extractions document.Extractions
}

// Flags are the settings from the command line and the environment. Their paths are relative to the working directory.
type Flags struct {
	Settings
	VersionID    string
	VersionStage string
}

// resolveTenantConfig merges the flags, the tenant's entry, the file and the defaults, in order of decreasing
// precedence.
func (f *File) resolveTenantConfig(entry TenantEntry, flags Flags) (Tenant, error) {
	if err := naming.ValidateName("a tenant", entry.Name); err != nil {
		return Tenant{}, err
	}
	defaults := Settings{
		Source:        "aws-sm://{tenant}",
		Namespace:     "{tenant}",
		Immutable:     new(true),
		KeepRevisions: new(3),
		Names:         naming.NewDefaultScheme(),
		Format:        naming.FormatSpringJSON.String(),
		ArgoCD:        ArgoCDEntry{Enabled: new(false), ArgoCD: ArgoCD{Namespace: "argocd", PublishAs: "{tenant}"}},
	}
	s := flags.mergeDefaults(entry.mergeDefaults(f.mergeDefaults(defaults)))
	expand := func(pattern string) string {
		return strings.ReplaceAll(
			strings.ReplaceAll(pattern, "{tenant}", entry.Name), "{plan}", cmp.Or(s.SubscriptionPlan, "{plan}"),
		)
	}
	tenant := Tenant{
		Name:               entry.Name,
		Context:            expand(s.Context),
		Namespace:          expand(s.Namespace),
		ConfigPath:         f.path,
		TiersFromFlags:     flags.Sources != nil,
		ImmutableIsDefault: cmp.Or(flags.Immutable, entry.Immutable, f.Immutable) == nil,
		Apps:               s.Apps,
		AppsDirIsExplicit:  s.AppsDir != "" || s.AppPath != "",
		GroupedApps:        slices.Concat(slices.Collect(maps.Values(f.Groups))...),
		Names:              s.Names,
		Immutable:          *s.Immutable,
		KeepRevisions:      *s.KeepRevisions,
		Git:                Git{Remote: s.Git.Remote, Branch: expand(s.Git.Branch)},
		AppOverrides:       s.AppOverrides,
		WorkloadKinds:      s.WorkloadKinds,
		SecretLabels: expandValues(
			s.SecretLabels,
			expand,
		),
		SecretAnnotations: expandValues(s.SecretAnnotations, expand),
	}
	if err := f.resolveLayout(&tenant, s, flags, expand); err != nil {
		return Tenant{}, err
	}
	if tenant.Apps != nil && flags.Apps == nil {
		tenant.AppsFile = f.path
	}
	if *s.ArgoCD.Enabled {
		tenant.ArgoCD = &ArgoCD{
			Context: cmp.Or(
				expand(s.ArgoCD.Context),
				tenant.Context,
			),
			Namespace: expand(s.ArgoCD.Namespace),
			PublishAs: expand(s.ArgoCD.PublishAs),
		}
	} else if flags.ArgoCD.ArgoCD != (ArgoCD{}) && flags.ArgoCD.Enabled == nil {
		return Tenant{}, usererror.New("--argocd-context, --argocd-namespace and --publish-as do nothing by themselves").
			Hint("add --argocd")
	}
	var err error
	if tenant.Tiers, err = f.resolveTiers(entry.Name, s, flags, expand); err != nil {
		return Tenant{}, err
	}
	if err := f.resolveFormats(&tenant, s, expand); err != nil {
		return Tenant{}, err
	}
	if tenant.Checks, err = f.resolveChecks(s, expand); err != nil {
		return Tenant{}, err
	}
	return tenant, tenant.validate()
}

func (t Tenant) validate() error {
	if violations := validation.IsDNS1123Label(t.Namespace); len(violations) > 0 {
		return usererror.New("%q cannot be a namespace", t.Namespace).
			Hint("name the tenant's namespace with -n, or in the config")
	}
	if t.ArgoCD != nil &&
		len(validation.IsDNS1123Subdomain(t.ArgoCD.PublishAs))+len(validation.IsDNS1123Label(t.ArgoCD.Namespace)) > 0 {
		return usererror.New("%q and %q cannot be a ConfigMap's name and Argo CD's namespace", t.ArgoCD.PublishAs, t.ArgoCD.Namespace).
			Hint("use lower-case letters, digits and dashes in --publish-as and --argocd-namespace")
	}
	if t.KeepRevisions < 1 {
		return usererror.New("keepRevisions is %d, and must be at least 1", t.KeepRevisions).
			Hint("it counts each app's current value too; the default is 3")
	}
	for _, app := range t.Apps {
		if err := naming.ValidateName("an app", app); err != nil {
			return err
		}
	}
	return cmp.Or(t.Names.Validate(), t.validateLayout(), t.validateSecretMetadata(), t.validatePins())
}

func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// FormatKubectlFlags returns the flags that select the tenant's context and namespace, quoted for a shell.
func (t Tenant) FormatKubectlFlags() string {
	if t.Context == "" {
		return "-n " + t.Namespace
	}
	return "-n " + t.Namespace + " --context " + shellquote.Quote(t.Context)
}
