package chart

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

const (
	templatesDirectory = "templates"
	chartsDirectory    = "charts"
	archiveExtension   = ".tgz"
)

var exactVersionPattern = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)

// Dependency is an entry of a chart's dependencies.
type Dependency struct {
	Name string `json:"name"`
	// Version is that of the lock file, unless the chart itself requires an exact one.
	Version    string `json:"version"`
	Repository string `json:"repository"`
	// key is the alias, or else the name.
	key string
}

// IsRemote reports whether the dependency is fetched from a chart repository or a registry.
func (d Dependency) IsRemote() bool {
	return d.Repository != "" && !strings.HasPrefix(d.Repository, "file://")
}

// acceptsVersion returns false only if the dependency has an exact version that differs. Ranges are left to helm.
func (d Dependency) acceptsVersion(version string) bool {
	return !exactVersionPattern.MatchString(d.Version) ||
		strings.TrimPrefix(d.Version, "v") == strings.TrimPrefix(version, "v")
}

func listMetadataFiles() []string {
	return []string{appdir.ChartFile, "requirements.yaml", "Chart.lock", "requirements.lock", appdir.DefaultValuesFile}
}

// newChart returns the chart that has these files, without its subcharts. origin identifies it in errors.
func newChart(origin string, files map[string][]byte) (*Chart, error) {
	roots := map[string]*yamledit.Node{}
	for _, name := range listMetadataFiles() {
		if name == appdir.DefaultValuesFile {
			continue
		}
		root, err := yamledit.ParseMapping(filepath.Join(origin, name), files[name])
		if err != nil {
			return nil, err
		}
		roots[name] = root
	}
	listDependencies := func(name, legacyName string) []*yamledit.Node {
		return slices.Concat(roots[name].Get("dependencies").Items(), roots[legacyName].Get("dependencies").Items())
	}
	metadata := roots[appdir.ChartFile]
	chart := &Chart{
		Name:      metadata.Get("name").Text(),
		Version:   metadata.Get("version").Text(),
		IsLibrary: metadata.Get("type").Is("library"),
		Templates: map[string][]byte{},
		Values:    files[appdir.DefaultValuesFile],
	}
	locked := listDependencies("Chart.lock", "requirements.lock")
	for _, entry := range listDependencies(appdir.ChartFile, "requirements.yaml") {
		chart.dependencies = append(chart.dependencies, newDependency(entry, locked))
	}
	for name, text := range files {
		if strings.HasPrefix(name, templatesDirectory+"/") {
			chart.Templates[name] = text
		}
	}
	return chart, nil
}

func newDependency(entry *yamledit.Node, locked []*yamledit.Node) Dependency {
	dependency := Dependency{
		Name:       entry.Get("name").Text(),
		Version:    entry.Get("version").Text(),
		Repository: entry.Get("repository").Text(),
		key:        cmp.Or(entry.Get("alias").Text(), entry.Get("name").Text()),
	}
	index := slices.IndexFunc(locked, func(other *yamledit.Node) bool { return other.Get("name").Is(dependency.Name) })
	if index >= 0 && dependency.IsRemote() && !exactVersionPattern.MatchString(dependency.Version) {
		dependency.Version = locked[index].Get("version").Text()
	}
	return dependency
}
