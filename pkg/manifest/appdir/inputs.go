package appdir

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// ListInputs returns the files and chart directories that a build of layers reads. Kustomize accepts
// paths in many fields, so every scalar that names a file of the repository counts as one.
func (r *Repo) ListInputs(layers []Layer) []string {
	var inputs []string
	for _, layer := range layers {
		inputs = append(inputs, layer.Path)
		inputs = r.appendNamedFiles(inputs, layer.Dir(), layer.Fields)
		for _, path := range layer.PluginFiles {
			if strings.HasSuffix(path, PatchFileSuffix) { // it names no file
				continue
			}
			for _, document := range r.parseOrSkip(path) {
				inputs = r.appendNamedFiles(inputs, layer.Dir(), document)
			}
		}
		if len(layer.Fields.Get("helmCharts").Items()) > 0 {
			chartHome, err := Join(
				layer.Dir(),
				cmp.Or(layer.Fields.GetPath("helmGlobals", "chartHome").Text(), "charts"),
			)
			if err == nil && isDirectory(chartHome) {
				inputs = append(inputs, chartHome)
			}
		}
	}
	return inputs
}

func (r *Repo) appendNamedFiles(paths []string, dir string, node *yamledit.Node) []string {
	// A generator's file is written as PATH or KEY=PATH.
	text := node.Text()
	text = text[strings.Index(text, "=")+1:]
	if text != "" && !filepath.IsAbs(text) && !strings.Contains(text, "\n") {
		if path, err := Join(dir, text); err == nil && isFile(path) {
			paths = append(paths, path)
		}
	}
	for _, child := range node.Children() {
		paths = r.appendNamedFiles(paths, dir, child)
	}
	return paths
}

// parseOrSkip returns no documents for an invalid file, which the build reports.
func (r *Repo) parseOrSkip(path string) []*yamledit.Node {
	data, err := r.ReadFile(path, yamledit.MaxSize)
	if err != nil {
		return nil
	}
	file, err := yamledit.Parse(path, data)
	if err != nil {
		return nil
	}
	return file.Documents()
}

// listDependencyRepositories returns the repository field of each dependency of the chart in dir.
func (r *Repo) listDependencyRepositories(dir string) ([]string, error) {
	var repositories []string
	for _, name := range []string{ChartFile, "requirements.yaml"} {
		path := filepath.Join(dir, name)
		data, err := r.ReadFile(path, yamledit.MaxSize)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		file, err := yamledit.Parse(path, data)
		if err != nil {
			return nil, err
		}
		for _, chart := range file.Documents() {
			for _, dependency := range chart.Get("dependencies").Items() {
				repositories = append(repositories, dependency.Get("repository").Text())
			}
		}
	}
	return repositories, nil
}

// ListChartInputs returns the resolved paths that helm reads for the chart in dir: the chart, the targets
// of its symlinks and its file:// dependencies, recursively. It rejects any outside the repository.
func (r *Repo) ListChartInputs(dir string) ([]string, error) {
	var inputs []string
	visited := map[string]bool{}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		resolved, err := r.Resolve(queue[0])
		if err != nil {
			return nil, err
		}
		if visited[resolved] {
			continue
		}
		visited[resolved], inputs = true, append(inputs, resolved)
		err = filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 {
				queue = append(queue, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		dependencies, err := r.listLocalDependencies(resolved)
		if err != nil {
			return nil, err
		}
		queue = append(queue, dependencies...)
	}
	return inputs, nil
}

// listLocalDependencies omits a missing directory: helm needs it only if charts/ has no copy, and then reports it.
func (r *Repo) listLocalDependencies(dir string) ([]string, error) {
	if !isFile(filepath.Join(dir, ChartFile)) {
		return nil, nil
	}
	repositories, err := r.listDependencyRepositories(dir)
	var directories []string
	for _, repository := range repositories {
		if reference, isLocal := strings.CutPrefix(repository, "file://"); isLocal {
			if path, err := Join(dir, reference); err == nil && isDirectory(path) {
				directories = append(directories, path)
			}
		}
	}
	return directories, err
}
