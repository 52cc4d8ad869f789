package gitrepo

import (
	"context"
	"os"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
)

// scratchTree is a temporary work tree with its own index.
// Content passes through it, not directly into blobs, so that git applies line-ending conversion and filters.
type scratchTree struct {
	checkout *Checkout
	root     string
}

// ExportHead writes HEAD's files to a temporary directory, once, and returns that directory.
// It is safe for concurrent use.
func (c *Checkout) ExportHead(ctx context.Context) (string, error) {
	return c.exportCommit(ctx, c.getParent())
}

func (c *Checkout) exportCommit(ctx context.Context, commit string) (string, error) {
	return c.exports.Get(commit, func() (string, error) {
		tree, err := c.createScratchTree(ctx, commit)
		if err != nil {
			return "", err
		}
		if _, err := tree.runGit(ctx, smudgeFilter, "", "checkout-index", "--all", "--force"); err != nil {
			return "", err
		}
		return tree.root, tree.copySubmodules()
	})
}

// createScratchTree returns an empty work tree whose index holds commit.
func (c *Checkout) createScratchTree(ctx context.Context, commit string) (scratchTree, error) {
	directory, err := tempdir.Create()
	if err != nil {
		return scratchTree{}, err
	}
	c.mutex.Lock()
	c.temporaryDirectories = append(c.temporaryDirectories, directory)
	c.mutex.Unlock()
	tree := scratchTree{checkout: c, root: filepath.Join(directory.Path, "tree")}
	if err := os.Mkdir(tree.root, 0o700); err != nil {
		return scratchTree{}, err
	}
	_, err = tree.runGit(ctx, cleanFilter, "", "read-tree", "--no-sparse-checkout", commit)
	return tree, err
}

func (t scratchTree) runGit(ctx context.Context, filterDirection, stdin string, args ...string) (string, error) {
	c := t.checkout
	config := listFilterOverrides(c.config, filterDirection)
	if c.isEnabled("core.sparsecheckout") {
		config = append(config, "core.sparseCheckout=false")
	}
	return c.runCommand(ctx, command{args: args, config: config, directory: t.root, stdin: stdin, env: []string{
		"GIT_DIR=" + filepath.Join(
			c.Root,
			".git",
		),
		"GIT_WORK_TREE=" + t.root,
		"GIT_INDEX_FILE=" + t.root + ".index",
		checkoutVariable + "=" + c.Root,
	}})
}

// mapPath converts a path in the checkout to the same path in the scratch tree.
func (t scratchTree) mapPath(path string) string {
	return filepath.Join(t.root, t.checkout.toRelative(path))
}

func (t scratchTree) writeFile(file File) error {
	path, mode := t.mapPath(file.Path), os.FileMode(0o600)
	if t.checkout.index.executables[file.Path] {
		mode = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, file.Content, mode)
}

// copySubmodules fills the empty directories that git exports for submodules, which can hold a base or a chart.
func (t scratchTree) copySubmodules() error {
	for _, submodule := range t.checkout.index.submodules {
		if entries, err := os.ReadDir(t.mapPath(submodule)); err != nil || len(entries) > 0 || !pathExists(submodule) {
			continue // not a submodule in the exported commit, or not checked out
		}
		if err := os.CopyFS(t.mapPath(submodule), os.DirFS(submodule)); err != nil {
			return err
		}
	}
	return nil
}
