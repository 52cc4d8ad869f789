package appdir

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	appPlaceholder    = "{app}"
	tenantPlaceholder = "{tenant}"

	// PatchFileSuffix follows the app's name in the name of its generated Kustomize patch.
	PatchFileSuffix = ".tiersecret.yaml"
)

// App is an app of one tenant, with the settings that locate its workloads.
type App struct {
	Name string
	// Path is the app's directory, or its single file.
	Path     string
	Selector workload.Selector
	// IsExcluded is true for an app in excludeApps, which gets no Secret and no injection.
	IsExcluded bool

	isStandalone bool
	tenant       string
	baseDir      string
	helm         Helm
	// tenantAppPaths maps each of the tenant's apps, except excluded ones, to its path.
	tenantAppPaths map[string]string
}

// Helm is the helm section of the config. Its fields may contain {app} and {tenant}.
type Helm struct {
	// Chart is the chart for apps that have only values. It is relative to the repo directory.
	Chart string `yaml:"chart"`
	// ValuesFiles are in order of increasing precedence. The last one receives the injection.
	ValuesFiles []string `yaml:"valuesFiles"`
	// SecretNameKey and AnnotationsKey are dot-separated paths in the values.
	SecretNameKey  string `yaml:"secretNameKey"`
	AnnotationsKey string `yaml:"annotationsKey"`
}

// Request is an app with its desired injection.
type Request struct {
	App  App
	Spec naming.InjectionSpec
	// Adopt allows replacing a reference to a Secret that is not the app's own.
	Adopt bool
}

// ToWorkloadRequest returns the request for the app's own manifests.
func (r Request) ToWorkloadRequest() workload.Request {
	return workload.Request{InjectionSpec: r.Spec, Selector: r.App.Selector, Adopt: r.Adopt}
}

// ListOtherAppPaths maps each other app of the tenant, except excluded ones, to its path.
func (a App) ListOtherAppPaths() map[string]string {
	paths := maps.Clone(a.tenantAppPaths)
	delete(paths, a.Name)
	return paths
}

// ListSharingApps returns the tenant's apps that have the app's path, in no order, or nil if the app does not share it.
func (a App) ListSharingApps() []string {
	if !a.Selector.SharesManifests {
		return nil
	}
	var names []string
	for name, path := range a.tenantAppPaths {
		if path == a.Path {
			names = append(names, name)
		}
	}
	return names
}

// FormatPathPattern returns path as a value for appPath, with the app's and the tenant's names replaced by
// placeholders.
func (a App) FormatPathPattern(path string) string {
	components := strings.Split(FormatRelative(a.baseDir, path), "/")
	for i, component := range components {
		switch component {
		case a.Name:
			components[i] = appPlaceholder
		case a.tenant:
			components[i] = tenantPlaceholder
		}
	}
	return strings.Join(components, "/")
}

// WithSettings returns the app with the settings that a hint suggests.
func (a App) WithSettings(settings suggestion.Settings) App {
	a.Selector = a.Selector.WithSettings(settings)
	if settings.Path != "" {
		a.Path = settings.Path
		a.Selector.SharesManifests = !strings.Contains(a.FormatPathPattern(a.Path), appPlaceholder)
	}
	return a
}

// FormatPathSettings returns the config that gives the app this path.
func (a App) FormatPathSettings(path string) string {
	pattern := a.FormatPathPattern(path)
	if strings.Contains(pattern, appPlaceholder) {
		return fmt.Sprintf("`appPath: %q`", pattern)
	}
	return fmt.Sprintf("`appPath: %q` with %s in apps", pattern, a.Name)
}

// GetReleaseName returns the Helm release name for a build: the app's name, or the tenant's if apps share the release.
func (a App) GetReleaseName() string {
	if a.Selector.SharesManifests {
		return a.tenant
	}
	return a.Name
}

func (a App) expand(pattern string) string {
	return strings.ReplaceAll(strings.ReplaceAll(pattern, appPlaceholder, a.Name), tenantPlaceholder, a.tenant)
}

func resolvePath(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
