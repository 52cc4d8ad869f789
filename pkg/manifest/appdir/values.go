package appdir

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// DefaultValuesFile is the values file that helm always reads from a chart.
const DefaultValuesFile = "values.yaml"

// Values locates the injection in a chart's values.
type Values struct {
	// Files are in order of increasing precedence. The last one receives the injection.
	Files []string
	// SecretNameKey and AnnotationsKey are paths of keys.
	SecretNameKey, AnnotationsKey []string
	// IsShared reports that the last file also receives the injections of the tenant's other apps.
	IsShared bool
	// EditError is the reason why the last file must not be edited, or nil. It does not prevent a build.
	EditError error
}

// usesConfiguredChart reports whether path holds values for helm.chart instead of manifests.
func (a App) usesConfiguredChart(path string) bool {
	if a.helm.Chart == "" {
		return false
	}
	if len(a.helm.ValuesFiles) == 0 {
		return isFile(path) || isFile(filepath.Join(path, DefaultValuesFile))
	}
	pattern := a.helm.ValuesFiles[len(a.helm.ValuesFiles)-1]
	file := a.findValuesFile(pattern, path, resolvePath(a.baseDir, a.expand(a.helm.Chart)))
	return file != "" && (strings.Contains(pattern, appPlaceholder) || Contains(path, file))
}

// findValuesFile searches the app's directory, the chart and the repo directory, in that order.
// It returns "" if none has the file.
func (a App) findValuesFile(pattern, appPath, chart string) string {
	directories := []string{appPath, chart, a.baseDir}
	if strings.HasPrefix(pattern, "/") {
		directories = directories[2:]
	}
	for _, dir := range directories {
		if path := filepath.Join(dir, filepath.FromSlash(a.expand(pattern))); isFile(path) {
			return path
		}
	}
	return ""
}

func (r *Repo) newChartSource(app App, appPath, chart string) (Source, error) {
	if !isFile(filepath.Join(chart, ChartFile)) {
		return Source{}, newNoMatchError("helm.chart", filepath.Join(chart, ChartFile))
	}
	var values Values
	for _, pattern := range app.helm.ValuesFiles {
		path := app.findValuesFile(pattern, appPath, chart)
		if path == "" {
			return Source{}, usererror.New("helm.valuesFiles %s of app %s %w", app.expand(pattern), app.Name, ErrNoMatch).
				Hint("create the file, which may be empty, in the app's directory, the chart or the repo directory")
		}
		values.Files = append(values.Files, path)
	}
	if len(values.Files) == 0 {
		values.Files, values.EditError = app.detectValuesFile(appPath, chart)
	}
	for _, path := range values.Files {
		if _, err := r.Resolve(path); err != nil {
			return Source{}, err
		}
	}
	values.EditError = cmp.Or(values.EditError, app.checkValuesOrder())
	keyPrefix := ""
	if values.EditError == nil && app.sharesValuesFile(appPath, values.Files[len(values.Files)-1]) {
		values.IsShared = true
		keyPrefix = appPlaceholder + "."
		for _, key := range []string{app.helm.SecretNameKey, app.helm.AnnotationsKey} {
			if key != "" && !strings.Contains(key, appPlaceholder) {
				values.EditError = usererror.New("several apps share %s, but the helm key %q has no {app}", values.Files[len(values.Files)-1], key).
					Hint("write it as %q, or give each app its own values file", keyPrefix+key)
			}
		}
	}
	values.SecretNameKey = app.splitKey(cmp.Or(app.helm.SecretNameKey, keyPrefix+"configSecret"))
	values.AnnotationsKey = app.splitKey(cmp.Or(app.helm.AnnotationsKey, keyPrefix+"podAnnotations"))
	return Source{Kind: KindHelm, Path: chart, Values: values}, nil
}

// splitKey splits before it expands, because an app's name can contain a dot.
func (a App) splitKey(key string) []string {
	names := strings.Split(key, ".")
	for i, name := range names {
		names[i] = a.expand(name)
	}
	return names
}

// detectValuesFile returns the app's own file, the one named after the tenant, or the default one.
func (a App) detectValuesFile(appPath, chart string) (files []string, editErr error) {
	if isFile(appPath) {
		return []string{appPath}, nil
	}
	for _, dir := range []string{appPath, chart} {
		defaultPatterns := []string{
			DefaultValuesFile, "values-{tenant}.yaml", "values.{tenant}.yaml", "values/{tenant}.yaml",
		}
		for _, pattern := range defaultPatterns {
			if path := filepath.Join(dir, a.expand(pattern)); isFile(path) {
				files = append(files, path)
			}
		}
		if len(files) == 0 {
			continue
		}
		variants, _ := fs.Glob(os.DirFS(dir), `values[\-.]*.yaml`) // the pattern is valid
		if last := files[len(files)-1]; filepath.Base(last) == DefaultValuesFile && len(variants) > 0 {
			return files, usererror.New("%s may be shared: %s exists, and no values file is named after tenant %s", last, variants[0], a.tenant).
				Hint("create %s and add it to the Application's valueFiles, or list the tenant's files in helm.valuesFiles",
					filepath.Join(dir, a.expand("values-{tenant}.yaml")))
		}
		return files, nil
	}
	return nil, usererror.New("the chart %s has no values file", chart).
		Hint("create %s, which may be empty", filepath.Join(chart, DefaultValuesFile))
}

func (a App) checkValuesOrder() error {
	files := a.helm.ValuesFiles
	isPerTenant := func(pattern string) bool { return strings.Contains(pattern, tenantPlaceholder) }
	if slices.ContainsFunc(files, isPerTenant) && !isPerTenant(files[len(files)-1]) {
		return usererror.New("the last of helm.valuesFiles, %s, has no {tenant}, so all tenants share it", files[len(files)-1]).
			Hint("end the list with a file that has {tenant} in its path")
	}
	return nil
}

// sharesValuesFile reports whether the builds of the tenant's other apps can read file too.
func (a App) sharesValuesFile(appPath, file string) bool {
	count := len(a.helm.ValuesFiles)
	isLastFilePerApp := count > 0 && strings.Contains(a.helm.ValuesFiles[count-1], appPlaceholder)
	if len(a.tenantAppPaths) <= 1 || isLastFilePerApp {
		return false
	}
	return a.Selector.SharesManifests || !Contains(appPath, file)
}
