package appdir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const gitDirectory = ".git"

// Repo confines paths and symlinks to a root directory. It caches what it reads,
// so it must not outlive a change of the files. It is safe for concurrent use.
type Repo struct {
	root string
	// resolvedPaths caches Resolve, which costs one system call per path component.
	resolvedPaths  sync.Map
	kustomizations parallel.Memo[string, Kustomization]
}

// OpenRepo returns the repository whose top-level directory is root.
func OpenRepo(root string) (*Repo, error) {
	resolved, err := resolveAbsolute(root)
	if err != nil {
		return nil, fmt.Errorf("open the repository: %w", err)
	}
	return &Repo{root: resolved}, nil
}

// Root returns the top-level directory, as an absolute path without symlinks.
func (r *Repo) Root() string { return r.root }

// Resolve returns path as an absolute path without symlinks. It rejects a path outside the repository.
func (r *Repo) Resolve(path string) (string, error) {
	path = filepath.Clean(path)
	if resolved, isCached := r.resolvedPaths.Load(path); isCached {
		return resolved.(string), nil
	}
	resolved, err := r.resolveUncached(path)
	if err != nil {
		return "", err
	}
	if !Contains(r.root, resolved) {
		return "", usererror.New("%s resolves to a path outside the repository", path).
			Hint("copy it into the repository")
	}
	r.resolvedPaths.Store(path, resolved)
	return resolved, nil
}

func (r *Repo) resolveUncached(path string) (string, error) {
	if parent, isCached := r.resolvedPaths.Load(filepath.Dir(path)); isCached {
		candidate := filepath.Join(parent.(string), filepath.Base(path))
		if info, err := os.Lstat(candidate); err == nil && (info.Mode().IsRegular() || info.IsDir()) {
			return candidate, nil
		}
	}
	return resolveAbsolute(path)
}

// Contains reports whether path is dir or a descendant of it. It does not resolve symlinks.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// FormatRelative returns path relative to dir with forward slashes, or path itself if there is no such form.
func FormatRelative(dir, path string) string {
	if filepath.IsAbs(dir) != filepath.IsAbs(path) || strings.HasPrefix(dir, "..") {
		dir, _ = filepath.Abs(dir) // on failure, Rel fails too
		path, _ = filepath.Abs(path)
	}
	if relative, err := filepath.Rel(dir, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

func resolveAbsolute(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
