// Package gitrepo runs git for sync and prune.
//
// A commit is built in a temporary work tree, pushed, and only then fast-forwarded into the checkout.
// A rejected push or a killed process therefore leaves the checkout unchanged, and staged or unstaged changes never
// enter the commit.
package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Repo identifies a Git checkout.
type Repo struct {
	// Root is the top-level directory, absolute and without symlinks.
	Root string
}

// Find returns the checkout that contains path, which need not exist, or else the one that contains its symlink target.
// It does not run git.
func Find(path string) (Repo, bool) {
	if repo, found := findInAncestors(path); found {
		return repo, true
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return Repo{}, false
	}
	return findInAncestors(target)
}

func findInAncestors(path string) (Repo, bool) {
	directory, err := filepath.Abs(path)
	for ; err == nil; directory = filepath.Dir(directory) {
		if _, err := os.Lstat(filepath.Join(directory, ".git")); err == nil {
			root, err := filepath.EvalSymlinks(directory)
			return Repo{Root: root}, err == nil
		}
		if directory == filepath.Dir(directory) {
			break
		}
	}
	return Repo{}, false
}

// ListSparseExcludedFiles returns the absolute paths of the tracked files that a sparse checkout omits.
// It runs git only if the checkout has sparse patterns.
func (r Repo) ListSparseExcludedFiles(ctx context.Context) ([]string, error) {
	gitDirectory := filepath.Join(r.Root, ".git")
	if content, err := os.ReadFile(gitDirectory); err == nil { // a linked work tree or a submodule
		gitDirectory = strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
		if !filepath.IsAbs(gitDirectory) {
			gitDirectory = filepath.Join(r.Root, gitDirectory)
		}
	}
	if !pathExists(filepath.Join(gitDirectory, "info", "sparse-checkout")) {
		return nil, nil
	}
	index, err := r.readIndex(ctx)
	return index.listAbsentFiles(), err
}

// isAncestor reports whether commit is in the history of tip. It returns false for a commit that was never fetched.
func (r Repo) isAncestor(ctx context.Context, commit, tip string) bool {
	_, err := r.runGit(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// toRelative converts an absolute path in the checkout to the form that git uses.
func (r Repo) toRelative(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, r.Root+string(filepath.Separator)))
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// containsPath reports whether path is directory or is below it. Both must be clean.
func containsPath(directory, path string) bool {
	return path == directory || strings.HasPrefix(path, directory+string(filepath.Separator))
}
