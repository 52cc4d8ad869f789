package chart

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// Load reads the chart in directory. It fetches nothing, and rejects any input outside the repository.
func Load(repo *appdir.Repo, directory string) (*Chart, error) {
	if _, err := repo.ListChartInputs(directory); err != nil {
		return nil, err
	}
	return loader{repo: repo}.loadDirectory(directory)
}

type loader struct {
	repo *appdir.Repo
	// ancestors are the directories of the charts that depend on the one being loaded.
	ancestors []string
}

func (l loader) loadDirectory(directory string) (*Chart, error) {
	resolved, err := l.repo.Resolve(directory)
	if err != nil {
		return nil, err
	}
	if slices.Contains(l.ancestors, resolved) {
		return nil, usererror.New("the chart %s depends on itself", directory).Hint("remove that dependency")
	}
	l.ancestors = append(slices.Clip(l.ancestors), resolved)
	files := map[string][]byte{}
	isRead := func(name string) bool {
		first, _, _ := strings.Cut(name, "/")
		return first == templatesDirectory || slices.Contains(listMetadataFiles(), name)
	}
	err = walkFiles(resolved, isRead, func(name string, data []byte) error {
		files[name] = data
		return nil
	})
	if err != nil {
		return nil, err
	}
	chart, err := newChart(directory, files)
	if err != nil {
		return nil, err
	}
	chart.Directory = resolved
	if err := l.addVendoredCharts(chart); err != nil {
		return nil, err
	}
	for _, dependency := range chart.dependencies {
		if err := l.addDependency(chart, dependency); err != nil {
			return nil, err
		}
	}
	return chart, nil
}

// addVendoredCharts adds the subcharts that helm reads from charts/.
func (l loader) addVendoredCharts(chart *Chart) error {
	directory := filepath.Join(chart.Directory, chartsDirectory)
	entries, err := os.ReadDir(directory)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(directory, entry.Name())
		var subchart *Chart
		switch {
		case strings.HasPrefix(entry.Name(), "_"), strings.HasPrefix(entry.Name(), "."):
			continue
		case filepath.Ext(path) == archiveExtension:
			subchart, err = l.loadArchive(path)
		case hasChartFile(path):
			subchart, err = l.loadDirectory(path)
		default:
			continue
		}
		if err != nil {
			return err
		}
		chart.Subcharts = append(chart.Subcharts, subchart)
	}
	return nil
}

func (l loader) loadArchive(path string) (*Chart, error) {
	data, err := l.repo.ReadFile(path, maxArchiveSize)
	if err != nil {
		return nil, err
	}
	chart, err := parseArchive(path, data)
	if err != nil {
		return nil, err
	}
	chart.archivePath = path
	return chart, nil
}

// addDependency replaces the outdated copies of a dependency by its file:// directory, or records that it is missing.
func (l loader) addDependency(chart *Chart, dependency Dependency) error {
	source, err := l.loadSource(chart, dependency)
	if err != nil {
		return err
	}
	isUsable := func(subchart *Chart) bool {
		isPackaged := subchart.Directory == "" && dependency.Repository != ""
		return subchart.Name == dependency.Name && (!isPackaged || dependency.acceptsVersion(subchart.Version))
	}
	hasCopy := slices.ContainsFunc(chart.Subcharts, isUsable)
	// A chart can stay on a packaged version after the directory has advanced to a later one.
	if source != nil && (!hasCopy || dependency.acceptsVersion(source.Version)) {
		chart.replaceSubchart(source)
		return nil
	}
	isRecorded := slices.ContainsFunc(chart.Missing, func(other Dependency) bool {
		return other.Name == dependency.Name && other.Version == dependency.Version
	})
	if !hasCopy && !isRecorded {
		chart.Missing = append(chart.Missing, dependency)
		chart.dropUnrequiredVersions(dependency.Name)
	}
	return nil
}

// loadSource returns nil unless the dependency has a file:// directory that exists.
func (l loader) loadSource(chart *Chart, dependency Dependency) (*Chart, error) {
	reference, isLocal := strings.CutPrefix(dependency.Repository, "file://")
	if !isLocal {
		return nil, nil
	}
	directory, err := appdir.Join(chart.Directory, reference)
	if err != nil || !hasChartFile(directory) {
		return nil, nil //nolint:nilerr // the dependency is then missing, unless charts/ has it
	}
	return l.loadDirectory(directory)
}

func (c *Chart) replaceSubchart(source *Chart) {
	c.Subcharts = slices.DeleteFunc(c.Subcharts, func(subchart *Chart) bool {
		if subchart.Name == source.Name && subchart.archivePath != "" {
			c.SupersededArchives = append(c.SupersededArchives, subchart.archivePath)
		}
		return subchart.Name == source.Name
	})
	c.Subcharts = append(c.Subcharts, source)
	c.differsFromDirectory = true
}

// dropUnrequiredVersions removes the subcharts with this name whose version no dependency accepts.
func (c *Chart) dropUnrequiredVersions(name string) {
	c.Subcharts = slices.DeleteFunc(c.Subcharts, func(subchart *Chart) bool {
		return subchart.Name == name && !slices.ContainsFunc(c.dependencies, func(dependency Dependency) bool {
			return dependency.Name == name && dependency.acceptsVersion(subchart.Version)
		})
	})
}

func hasChartFile(directory string) bool {
	_, err := os.Stat(filepath.Join(directory, appdir.ChartFile))
	return err == nil
}
