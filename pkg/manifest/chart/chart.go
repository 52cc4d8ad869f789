// Package chart reads a Helm chart with its subcharts, and writes a copy that helm can build. It takes a file://
// dependency from its directory instead of from an archive in charts/, and never writes to the repository.
package chart

import (
	"iter"
	"maps"
	"path/filepath"
	"slices"
)

// Chart is an immutable chart with its subcharts.
type Chart struct {
	Name, Version string
	IsLibrary     bool
	// Directory is absolute and has no symlinks. It is empty for a chart from an archive.
	Directory string
	// Templates maps a path such as templates/web.yaml to its content.
	Templates map[string][]byte
	// Values is the content of values.yaml.
	Values    []byte
	Subcharts []*Chart
	// Missing are the dependencies that are in neither charts/ nor their file:// directory, in the required version.
	Missing []Dependency
	// SupersededArchives are the archives in charts/ whose file:// directory is used instead.
	SupersededArchives []string

	dependencies []Dependency
	// archive is the packaged chart, and archivePath its file. Both are empty for a directory.
	archive     []byte
	archivePath string
	// differsFromDirectory reports that helm would read other subcharts or templates from Directory.
	differsFromDirectory bool
}

// Scope is a chart with the path at which its values are in those of the top-level chart.
type Scope struct {
	*Chart
	Prefix []string
}

// IterateScopes yields the chart, and then each subchart once for each alias. A parent precedes its subcharts.
func (c *Chart) IterateScopes() iter.Seq[Scope] {
	return func(yield func(Scope) bool) {
		for queue := []Scope{{Chart: c}}; len(queue) > 0 && yield(queue[0]); queue = queue[1:] {
			parent := queue[0]
			for _, subchart := range parent.Subcharts {
				for _, key := range parent.listKeys(subchart.Name) {
					queue = append(queue, Scope{subchart, append(slices.Clip(parent.Prefix), key)})
				}
			}
		}
	}
}

// listKeys returns the keys of the values of the subchart with this name.
func (c *Chart) listKeys(name string) []string {
	var keys []string
	for _, dependency := range c.dependencies {
		if dependency.Name == name {
			keys = append(keys, dependency.key)
		}
	}
	if len(keys) == 0 {
		return []string{name}
	}
	return keys
}

// NeedsCopy reports whether helm must build the result of Write instead of Directory.
func (c *Chart) NeedsCopy() bool {
	return c.differsFromDirectory || slices.ContainsFunc(c.Subcharts, (*Chart).NeedsCopy)
}

// ListEditableTemplates returns the templates that are files of the repository, by absolute path.
func (c *Chart) ListEditableTemplates() map[string][]byte {
	templates := map[string][]byte{}
	for scope := range c.IterateScopes() {
		for name, text := range scope.Templates {
			if scope.Directory != "" {
				templates[filepath.Join(scope.Directory, name)] = text
			}
		}
	}
	return templates
}

// WithTemplates returns the chart with other contents for some of the paths of ListEditableTemplates.
func (c *Chart) WithTemplates(templates map[string][]byte) *Chart {
	if c.Directory == "" {
		return c
	}
	edited := *c
	edited.Templates = maps.Clone(c.Templates)
	for name := range c.Templates {
		if text, isEdited := templates[filepath.Join(c.Directory, name)]; isEdited {
			edited.Templates[name] = text
			edited.differsFromDirectory = true
		}
	}
	edited.Subcharts = make([]*Chart, len(c.Subcharts))
	for index, subchart := range c.Subcharts {
		edited.Subcharts[index] = subchart.WithTemplates(templates)
	}
	return &edited
}

// WithArchives returns the chart with one packaged chart for each of Missing.
func (c *Chart) WithArchives(archives [][]byte) (*Chart, error) {
	complete := *c
	complete.Subcharts = slices.Clone(c.Subcharts)
	for index, archive := range archives {
		subchart, err := parseArchive(c.Missing[index].Name, archive)
		if err != nil {
			return nil, err
		}
		complete.Subcharts = append(complete.Subcharts, subchart)
		complete.differsFromDirectory = true
	}
	complete.Missing = nil
	return &complete, nil
}
