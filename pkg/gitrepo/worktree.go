package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const lfsPointerPrefix = "version https://git-lfs."

// HasUncommittedChanges reports whether git status lists path, anything below it, or a directory above it.
// The path must be absolute and without symlinks, as in every method of Checkout.
func (c *Checkout) HasUncommittedChanges(path string) bool {
	if c.changedAncestors[path] {
		return true
	}
	for ; len(path) > len(c.Root); path = filepath.Dir(path) {
		if c.changedPaths[path] {
			return true
		}
	}
	return false
}

// MayDifferFromHead reports whether the manifests at path must be read from ExportHead instead of the work tree.
// Any tracked change counts, because a build can include files outside path.
func (c *Checkout) MayDifferFromHead(path string) bool {
	return c.getParent() != c.head || c.hasTrackedChanges || c.HasUncommittedChanges(path)
}

// FindUncommittedRemoval returns an entry of directory that HEAD has and the work tree lacks, or "".
func (c *Checkout) FindUncommittedRemoval(directory string) string {
	for _, path := range slices.Sorted(maps.Keys(c.changedAncestors)) {
		if filepath.Dir(path) == directory && !pathExists(path) {
			return path
		}
	}
	return ""
}

// ValidateAppPath returns an error if the manifests at path are in a submodule, or if one is a Git LFS pointer.
func (c *Checkout) ValidateAppPath(ctx context.Context, path string) error {
	if err := c.validateOutsideSubmodules(path); err != nil || !c.index.hasAttributes {
		return err
	}
	pointers, err := c.lfsFiles.Get(c.head, func() ([]string, error) { return c.listLFSPointers(ctx) })
	if i := slices.IndexFunc(pointers, func(pointer string) bool { return containsPath(path, pointer) }); i >= 0 {
		return usererror.New("%s is a Git LFS pointer, not the manifest", c.toRelative(pointers[i])).
			Hint("run `git lfs install` and `git lfs pull`, then rerun sync")
	}
	return err
}

func (c *Checkout) listLFSPointers(ctx context.Context) ([]string, error) {
	args := []string{
		"ls-files",
		"-z",
		"--",
		":(attr:filter=lfs)*.yaml",
		":(attr:filter=lfs)*.yml",
		":(attr:filter=lfs)*.json",
	}
	output, err := c.runCommand(ctx, command{args: args, env: []string{"GIT_LITERAL_PATHSPECS=0"}})
	var pointers []string
	for relativePath := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == 0 }) {
		path := filepath.Join(c.Root, relativePath)
		if content, err := os.ReadFile(path); err == nil && bytes.HasPrefix(content, []byte(lfsPointerPrefix)) {
			pointers = append(pointers, path)
		}
	}
	return pointers, err
}

func (c *Checkout) validateOutsideSubmodules(path string) error {
	for _, submodule := range c.index.submodules {
		if containsPath(submodule, path) {
			return usererror.New("%s is a submodule, whose files a commit in %s cannot change", c.toRelative(submodule), c.Root).
				Hint("list the app in excludeApps, move its manifests into this repository, or deliver through the Argo CD plugin")
		}
	}
	return nil
}

// ValidateFile returns an error if committing file would fail or overwrite local changes. committedContent is the
// file's content in HEAD. A local change that equals file, as stamp leaves it, is allowed.
func (c *Checkout) ValidateFile(file File, committedContent []byte) error {
	if err := c.validateOutsideSubmodules(file.Path); err != nil {
		return err
	}
	if c.proposal != nil && pathExists(file.Path) && !c.HasUncommittedChanges(file.Path) {
		return nil // the work tree is not updated
	}
	isUnchecked := c.index.isUnchecked(file.Path)
	if !isUnchecked && !c.HasUncommittedChanges(file.Path) {
		return nil
	}
	content, err := os.ReadFile(file.Path)
	switch isAbsent := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !isAbsent:
		return err
	case isAbsent && (file.Delete || isUnchecked || committedContent == nil):
		return nil
	case !isAbsent && isUnchecked && bytes.Equal(content, committedContent):
		return nil
	case isUnchecked:
		return usererror.New("%s has local changes that its skip-worktree or assume-unchanged bit hides, and sync must edit it", c.toRelative(file.Path)).
			Hint("clear the bit with `git update-index`, stash the changes, then rerun sync")
	case !isAbsent && !file.Delete && bytes.Equal(content, file.Content):
		return nil
	default:
		return usererror.New("%s has uncommitted changes, and sync must edit it", c.toRelative(file.Path)).
			Hint("commit and push them, or stash them, then rerun sync")
	}
}
