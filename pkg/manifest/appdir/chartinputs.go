package appdir

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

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
