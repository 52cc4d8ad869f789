package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	// treeTrailer marks a commit as generated. Its value is the tree ID, so it no longer matches after an amend.
	treeTrailer    = "Tiersecret-Tree"
	attributesFile = ".gitattributes"
)

// File is one change of a commit. A Path that HEAD lacks is created.
type File struct {
	// Path is absolute and without symlinks.
	Path    string
	Content []byte
	// Delete removes the file; Content is then ignored.
	Delete bool
}

// Commit is the result of CommitAndPush.
type Commit struct {
	ID     string `json:"id"`
	Pushed bool   `json:"pushed"`
}

// CommitAndPush commits files on top of HEAD, pushes unless the checkout was opened without push, and fast-forwards the
// checkout. Commit.ID is empty if files is empty, or if the commit reached neither the remote nor the checkout.
func (c *Checkout) CommitAndPush(ctx context.Context, files []File, message string) (Commit, error) {
	if len(files) == 0 {
		return Commit{}, nil
	}
	id, err := c.createCommit(ctx, files, message)
	if err != nil {
		return Commit{}, usererror.New("cannot commit: %w", err).
			Hint("check that `git commit` works in %s, then rerun sync", c.Root)
	}
	if c.push {
		if err := c.pushCommit(ctx, id); err != nil {
			return Commit{}, err
		}
	}
	if c.proposal != nil {
		return Commit{ID: id, Pushed: true}, nil
	}
	const hint = "resolve the `git merge --ff-only` error in %s, then rerun sync"
	err = c.fastForward(ctx, id)
	if err != nil && !c.push {
		return Commit{}, usererror.New("cannot commit: %w", err).Hint(hint, c.Root)
	}
	if err != nil {
		err = usererror.New("the commit is pushed, but the checkout could not be fast-forwarded: %w", err).
			Hint(hint, c.Root)
	}
	return Commit{ID: id, Pushed: c.push}, err
}

func (c *Checkout) createCommit(ctx context.Context, files []File, message string) (string, error) {
	treeID, err := c.writeTree(ctx, files)
	if err != nil {
		return "", err
	}
	return c.commitTree(ctx, treeID, message+"\n"+treeTrailer+": "+treeID+"\n", c.getParent())
}

func (c *Checkout) commitTree(ctx context.Context, treeID, message string, parents ...string) (string, error) {
	commit := command{args: []string{"commit-tree", treeID}, stdin: message}
	for _, parent := range parents {
		commit.args = append(commit.args, "-p", parent)
	}
	if c.isEnabled("commit.gpgsign") {
		commit.args = append(commit.args, "-S")
	}
	if _, err := c.runGit(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil { // a new CI machine has no identity
		commit.env = []string{
			"GIT_AUTHOR_NAME=tiersecret",
			"GIT_AUTHOR_EMAIL=tiersecret@localhost",
			"GIT_COMMITTER_NAME=tiersecret",
			"GIT_COMMITTER_EMAIL=tiersecret@localhost",
		}
	}
	return c.runCommand(ctx, commit)
}

// writeTree stores HEAD's tree with files applied, and returns its ID.
func (c *Checkout) writeTree(ctx context.Context, files []File) (string, error) {
	tree, err := c.createScratchTree(ctx, c.getParent())
	if err != nil {
		return "", err
	}
	if err := c.copyUncommittedAttributes(tree); err != nil {
		return "", err
	}
	var paths strings.Builder
	for _, file := range files {
		paths.WriteString(c.toRelative(file.Path) + "\x00")
		if file.Delete {
			continue // update-index removes a path that the work tree lacks
		}
		if err := tree.writeFile(file); err != nil {
			return "", err
		}
	}
	updateIndex := []string{"update-index", "--add", "--remove", "-z", "--stdin"}
	if _, err := tree.runGit(ctx, cleanFilter, paths.String(), updateIndex...); err != nil {
		return "", err
	}
	return tree.runGit(ctx, cleanFilter, "", "write-tree")
}

// copyUncommittedAttributes makes the work tree's attributes apply, as they do to git add. They are not committed.
func (c *Checkout) copyUncommittedAttributes(tree scratchTree) error {
	for path := range c.changedPaths {
		if filepath.Base(path) != attributesFile || !pathExists(path) {
			continue
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := tree.writeFile(File{Path: path, Content: content}); err != nil {
			return err
		}
	}
	return nil
}
