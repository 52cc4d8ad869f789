package render

import (
	"bytes"
	"errors"
	"path/filepath"

	"github.com/gobwas/glob"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

func buildDirectory(repo *appdir.Repo, dir string, opts Options) (Manifests, error) {
	include, err := compileGlob("include", opts.Include)
	if err != nil {
		return Manifests{}, err
	}
	exclude, err := compileGlob("exclude", opts.Exclude)
	if err != nil {
		return Manifests{}, err
	}
	files, err := listFiles(dir, opts.Recurse)
	if err != nil {
		return Manifests{}, err
	}
	var selected []string
	for _, path := range files {
		relative, err := filepath.Rel(dir, path)
		if err != nil {
			return Manifests{}, err
		}
		relative = filepath.ToSlash(relative)
		if !exclude.Match(relative) && (opts.Include == "" || include.Match(relative)) {
			selected = append(selected, path)
		}
	}
	return buildFiles(repo, selected, true)
}

// compileGlob rejects an invalid pattern. In Argo CD one matches nothing, which can prune the whole app.
func compileGlob(name, pattern string) (*glob.Pattern, error) {
	compiled, err := glob.Compile(pattern)
	if err != nil {
		return nil, usererror.New("%s %q is not a glob: %w", name, pattern, err).
			Hint("write it like *.yaml or {a.yaml,b/*}")
	}
	return compiled, nil
}

func listFiles(dir string, recurse bool) ([]string, error) {
	files, subdirectories, err := appdir.ListEntries(dir)
	if err != nil || !recurse {
		return files, err
	}
	for _, subdirectory := range subdirectories {
		more, err := listFiles(subdirectory, recurse)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

// buildFiles parses paths. With skipsUnrelated it ignores files that are not manifests, as Argo CD does in a directory.
func buildFiles(repo *appdir.Repo, paths []string, skipsUnrelated bool) (Manifests, error) {
	var manifests Manifests
	var budget yamledit.MemoryBudget
	remainingBytes := MaxSize
	for _, path := range paths {
		data, err := repo.ReadFile(path, MaxSize)
		if err != nil {
			return Manifests{}, err
		}
		text, err := readText(bytes.NewReader(data), path, MaxSize)
		if err != nil {
			return Manifests{}, err
		}
		if appdir.IsSkipped(text) {
			continue
		}
		remainingBytes -= len(data)
		if remainingBytes < 0 {
			return Manifests{}, newSizeError(path)
		}
		if appdir.IsKustomizationFile(path) {
			return Manifests{}, usererror.New("%s is a kustomization inside a plain directory, so its files are not manifests by themselves", path).
				Hint("build its directory instead, with appPath or the Application's path, or exclude that directory")
		}
		if appdir.IsJsonnet(path) {
			return Manifests{}, usererror.New("%s is Jsonnet, which tiersecret does not run", path).
				Hint("exclude it, or pipe its output into render -f -")
		}
		if !skipsUnrelated {
			text = convertArrayToList(text)
		}
		documents, err := parseDocuments(yamledit.Origin{Name: path, Line: 1}, text, &budget)
		isUnrelated := errors.Is(err, errNoKind) || errors.Is(err, yamledit.ErrSyntax) && filepath.Ext(path) != ".json"
		if skipsUnrelated && isUnrelated && len(documents) == 0 && !appdir.LooksLikeManifest(text) {
			continue
		} else if err != nil {
			return Manifests{}, err
		}
		manifests.add(documents)
	}
	return manifests, nil
}
