package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// resolveLayout sets AppsDir and Layout of tenant. A flag that lists the apps by path also discards the config's apps.
func (f *File) resolveLayout(tenant *Tenant, s Settings, flags Flags, expand func(string) string) error {
	if s.AppsDir != "" && s.AppPath != "" {
		return usererror.New("%s has both appsDir and appPath", tenant.Name).
			Hint("keep one; appsDir: DIR is the same as appPath: DIR/{app}")
	}
	baseDir := resolvePath(filepath.Dir(f.path), expand(s.Repo))
	pathBase := baseDir
	if flags.AppsDir != "" || flags.AppPath != "" {
		pathBase = "."
	}
	if flags.AppsDir != "" || strings.Contains(flags.AppPath, "{app}") {
		tenant.Apps = flags.Apps
	}
	// appdir expands {tenant} in these, because it must know which files are per tenant.
	expandSubscriptionPlan := strings.NewReplacer("{plan}", cmp.Or(s.SubscriptionPlan, "{plan}")).Replace
	layout := appdir.Layout{
		Tenant:        tenant.Name,
		Namespace:     tenant.Namespace,
		BaseDir:       baseDir,
		AppsDir:       resolvePath(pathBase, expand(cmp.Or(s.AppsDir, "apps"))),
		Apps:          tenant.Apps,
		ExcludedApps:  s.ExcludeApps,
		WorkloadKinds: s.WorkloadKinds,
		Helm: appdir.Helm{
			Chart:          expandSubscriptionPlan(s.Helm.Chart),
			SecretNameKey:  s.Helm.SecretNameKey,
			AnnotationsKey: s.Helm.AnnotationsKey,
		},
	}
	for _, pattern := range s.Helm.ValuesFiles {
		layout.Helm.ValuesFiles = append(layout.Helm.ValuesFiles, expandSubscriptionPlan(pattern))
	}
	if len(s.AppOverrides) > 0 {
		layout.Overrides = map[string]appdir.Override{}
	}
	for app, override := range s.AppOverrides {
		override.Path = expandSubscriptionPlan(override.Path)
		layout.Overrides[app] = override.Override
	}
	if s.AppPath != "" {
		layout.AppPath = resolvePath(pathBase, expand(s.AppPath))
		prefix, _, hasApp := strings.Cut(layout.AppPath, "{app}")
		if layout.AppsDir = prefix; hasApp ||
			slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(prefix)) {
			layout.AppsDir = filepath.Dir(prefix)
		}
	}
	tenant.AppsDir, tenant.Layout = layout.AppsDir, layout
	return nil
}

func (t Tenant) validateLayout() error {
	helm := t.Layout.Helm
	patterns := append(
		[]string{t.Layout.AppPath, helm.Chart, helm.SecretNameKey, helm.AnnotationsKey},
		helm.ValuesFiles...)
	for _, app := range slices.Sorted(maps.Keys(t.Layout.Overrides)) {
		if err := naming.ValidateName("an app", app); err != nil {
			return usererror.New("appOverrides: %w", err)
		}
		patterns = append(patterns, t.Layout.Overrides[app].Path)
	}
	for _, pattern := range patterns {
		_, rest, _ := strings.Cut(strings.NewReplacer("{app}", "", "{tenant}", "").Replace(pattern), "{")
		if name, _, isClosed := strings.Cut(rest, "}"); isClosed {
			return usererror.New("%q has the unknown placeholder {%s}", pattern, name).
				Hint("use {app}, {tenant}, or {plan} with plan set")
		}
	}
	for _, key := range []string{helm.SecretNameKey, helm.AnnotationsKey} {
		if key != "" && slices.Contains(strings.Split(key, "."), "") {
			return usererror.New("the helm key path %q has an empty key", key).Hint("write it like web.configSecret")
		}
	}
	for i, kind := range t.WorkloadKinds {
		if kind.Kind == "" || slices.Contains(kind.SplitPodTemplatePath(), "") {
			return usererror.New("entry %d of workloadKinds needs a kind and a podTemplatePath", i+1).
				Hint("write it like {group: example.com, kind: Worker, podTemplatePath: spec.template}")
		}
	}
	return nil
}
