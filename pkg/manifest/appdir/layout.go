package appdir

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Layout is the configuration that locates a tenant's apps in its repository.
type Layout struct {
	Tenant string
	// Namespace is the tenant's.
	Namespace string
	// BaseDir is the directory that Overrides and Helm are relative to.
	BaseDir string
	// AppsDir has one entry per app. It is ignored if AppPath is set.
	AppsDir string
	// AppPath is a path pattern with the tenant's name expanded. Without {app}, all of Apps share it.
	AppPath string
	// Apps is the explicit list of apps, or nil.
	Apps          []string
	ExcludedApps  []string
	Overrides     map[string]Override
	Helm          Helm
	WorkloadKinds []naming.WorkloadKind
	// SkipsMissingOverrides ignores an override whose path does not exist, as in a commit older than the config.
	SkipsMissingOverrides bool
}

// Override holds the settings that locate one app. Path may contain {app} and {tenant}.
type Override struct {
	Path      string `yaml:"path"`
	Workload  string `yaml:"workload"`
	Container string `yaml:"container"`
}

// ErrNoMatch is wrapped by the error for a configured path that matches nothing.
var ErrNoMatch = errors.New("matches no file or directory")

// Discover returns the tenant's apps, sorted by name. It reads directories, and only the kustomizations of an app
// that lacks the tenant's overlay.
// The error wraps fs.ErrNotExist if AppsDir is missing and the layout has no other source of apps.
func (l Layout) Discover() ([]App, error) {
	paths, sharedPath, err := l.listPaths()
	if err != nil {
		return nil, err
	}
	l.omitAppsWithoutOverlay(paths)
	appCounts := map[string]int{}
	includedPaths := map[string]string{}
	for name, path := range paths {
		appCounts[path]++
		if !slices.Contains(l.ExcludedApps, name) {
			includedPaths[name] = path
		}
	}
	apps := make([]App, 0, len(paths))
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		app := l.newApp(name, paths[name])
		app.Selector.SharesManifests = appCounts[app.Path] > 1 || app.Path == sharedPath
		app.tenantAppPaths = includedPaths
		apps = append(apps, app)
	}
	return apps, nil
}

// NewStandaloneApp returns an app for manifests at a path that the user named.
// No enclosing kustomization applies to it.
func (l Layout) NewStandaloneApp(name, path string) App {
	app := l.newApp(name, path)
	app.helm, app.isStandalone = Helm{}, true
	return app
}

func (l Layout) newApp(name, path string) App {
	app := App{
		Name:       name,
		Path:       path,
		IsExcluded: slices.Contains(l.ExcludedApps, name),
		tenant:     l.Tenant,
		baseDir:    l.BaseDir,
		helm:       l.Helm,
	}
	app.Selector.Workload = app.expand(l.Overrides[name].Workload)
	app.Selector.Container = l.Overrides[name].Container
	app.Selector.Kinds = l.WorkloadKinds
	return app
}

// listPaths maps each app to its path. sharedPath is the configured path that has no {app}, or "".
func (l Layout) listPaths() (paths map[string]string, sharedPath string, err error) {
	var apps []App
	var missingDirErr error
	switch {
	case l.AppPath == "":
		apps, err = List(l.AppsDir, l.ExcludedApps...)
		if errors.Is(err, fs.ErrNotExist) {
			missingDirErr, err = err, nil
		}
		if err == nil && l.Helm.Chart != "" {
			apps, sharedPath, err = l.appendHelmApps(apps)
		}
	case strings.Contains(l.AppPath, appPlaceholder):
		apps, err = listMatches(l.AppPath, l.ExcludedApps)
		if err == nil && len(apps) == 0 {
			err = newNoMatchError("appPath", l.AppPath)
		}
	default:
		sharedPath = l.AppPath
		apps, err = l.listSharingApps("appPath", sharedPath)
	}
	if err != nil {
		return nil, "", err
	}
	paths = map[string]string{}
	for _, app := range apps {
		if !l.isConfigFile(app.Path) {
			paths[app.Name] = app.Path
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Overrides)) {
		if pattern := l.Overrides[name].Path; pattern != "" && (l.Apps == nil || slices.Contains(l.Apps, name)) {
			path := resolvePath(l.BaseDir, l.newApp(name, "").expand(pattern))
			if isDirectory(path) || isFile(path) {
				paths[name] = path
			} else if !l.SkipsMissingOverrides {
				return nil, "", newNoMatchError("appOverrides."+name+".path", path)
			}
		}
	}
	if len(paths) == 0 {
		return nil, "", missingDirErr
	}
	return paths, sharedPath, nil
}

// isConfigFile reports whether path is tiersecret's own config, which appPath matches if the apps are beside it.
func (l Layout) isConfigFile(path string) bool {
	name := filepath.Base(path)
	return (name == "tiersecret.yaml" || name == "tiersecret.yml") && FormatRelative(l.BaseDir, path) == name
}

// appendHelmApps adds the apps that the helm section defines: the matches of the last values file or of the chart, else
// all of Apps.
func (l Layout) appendHelmApps(apps []App) (all []App, sharedPath string, err error) {
	expandTenant := strings.NewReplacer(tenantPlaceholder, l.Tenant).Replace
	chart := resolvePath(l.BaseDir, expandTenant(l.Helm.Chart))
	setting, patterns := "helm.chart", []string{chart}
	if count := len(l.Helm.ValuesFiles); count > 0 && strings.Contains(l.Helm.ValuesFiles[count-1], appPlaceholder) {
		valuesFile := expandTenant(l.Helm.ValuesFiles[count-1])
		setting = "helm.valuesFiles"
		patterns = []string{filepath.Join(chart, valuesFile), filepath.Join(l.BaseDir, valuesFile)}
	} else if !strings.Contains(chart, appPlaceholder) {
		if len(apps) > 0 {
			return apps, "", nil
		}
		apps, err = l.listSharingApps(setting, chart)
		return apps, chart, err
	}
	for _, pattern := range patterns {
		matches, err := listMatches(pattern, l.ExcludedApps)
		if err != nil || len(matches) > 0 {
			return append(matches, apps...), "", err
		}
	}
	if len(apps) == 0 {
		return nil, "", newNoMatchError(setting, patterns[len(patterns)-1])
	}
	return apps, "", nil
}

func (l Layout) listSharingApps(setting, path string) ([]App, error) {
	if !isDirectory(path) && !isFile(path) {
		return nil, newNoMatchError(setting, path)
	}
	names := l.Apps
	if names == nil {
		names = slices.Sorted(maps.Keys(l.Overrides))
	}
	if len(names) == 0 {
		return nil, usererror.New("%s %s has no {app}, and no apps are listed", setting, path).
			Hint("list the apps that share it in apps or --apps; `kubectl tiersecret init` writes the list")
	}
	var apps []App
	for _, name := range names {
		apps = append(apps, App{Name: name, Path: path})
	}
	return apps, nil
}

func newNoMatchError(setting, path string) error {
	return usererror.New("%s %s %w", setting, path, ErrNoMatch).
		Hint("check the path; in the config it is relative to the repo directory")
}

// FindCommonDirectory returns a directory that contains every file in which an app of the layout can be injected.
func (l Layout) FindCommonDirectory() string {
	var paths []string
	for name, override := range l.Overrides {
		if override.Path != "" {
			paths = append(paths, resolvePath(l.BaseDir, l.newApp(name, "").expand(override.Path)))
		}
	}
	if l.Helm.Chart != "" || len(l.Helm.ValuesFiles) > 0 {
		paths = append(paths, l.BaseDir)
	}
	common := l.AppsDir
	for _, path := range paths {
		// Each leading ".." of the relative path is one level that common must ascend.
		for rest := FormatRelative(common, path) + "/"; strings.HasPrefix(rest, "../"); rest = rest[len("../"):] {
			common = filepath.Join(common, "..")
		}
	}
	return common
}

// MapPaths returns the layout with convert applied to its paths, such as to read another copy of the repository.
func (l Layout) MapPaths(convert func(string) string) Layout {
	l.BaseDir = convert(l.BaseDir)
	l.AppsDir = convert(l.AppsDir)
	if l.AppPath != "" {
		l.AppPath = convert(l.AppPath)
	}
	return l
}
