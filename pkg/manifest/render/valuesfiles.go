package render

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

// resolveValuesFiles returns the resolved paths of opts.ValuesFiles, or else of paths, in order of increasing
// precedence. As in Argo CD, a glob expands in lexical order, and omits a file that is also listed by name.
func resolveValuesFiles(repo *appdir.Repo, chart string, paths []string, opts Options) ([]string, error) {
	if len(opts.ValuesFiles) > 0 {
		var err error
		paths, err = expandValuesFiles(repo.Root(), chart, opts)
		if err != nil {
			return nil, err
		}
	}
	resolved := make([]string, len(paths))
	for i, path := range paths {
		var err error
		resolved[i], err = repo.Resolve(path)
		if err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

func expandValuesFiles(root, chart string, opts Options) ([]string, error) {
	matchLists := make([][]string, len(opts.ValuesFiles))
	var explicitPaths, paths []string
	for i, name := range opts.ValuesFiles {
		var err error
		matchLists[i], err = matchValuesFile(root, chart, name)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !opts.IgnoreMissingValuesFiles) {
			return nil, err
		}
		if !isGlob(name) {
			explicitPaths = append(explicitPaths, matchLists[i]...)
		}
	}
	for i, matches := range matchLists {
		for _, path := range matches {
			if !isGlob(opts.ValuesFiles[i]) || !slices.Contains(explicitPaths, path) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

func matchValuesFile(root, chart, name string) ([]string, error) {
	switch {
	case strings.Contains(name, "://"):
		return nil, usererror.New("a values file is given as a URL").Hint("put the file in the repository")
	case strings.Contains(name, "**"):
		return nil, usererror.New("the values file %q has a recursive glob, which is not supported", name).
			Hint("list one glob per directory level")
	}
	base := chart
	if strings.HasPrefix(name, "/") {
		base = root
	}
	// The lexical check comes first, so that the error never reveals whether a file outside the repository exists.
	path := filepath.Join(base, filepath.FromSlash(name))
	if !appdir.Contains(root, path) {
		return nil, usererror.New("the values file %q is outside the repository", name).
			Hint("put the file in the repository")
	}
	matches, err := fs.Glob(os.DirFS(root), appdir.FormatRelative(root, path))
	if err != nil {
		return nil, usererror.New("the values file %q is not a valid glob: %w", name, err).
			Hint("write it like envs/*.yaml")
	}
	if len(matches) == 0 {
		return nil, usererror.New("the values file %q: %w", name, fs.ErrNotExist).
			Hint("give its path relative to the chart or, after a slash, to the top of the repository")
	}
	for i, match := range matches {
		matches[i] = filepath.Join(root, filepath.FromSlash(match))
	}
	return matches, nil
}
