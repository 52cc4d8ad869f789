package gitrepo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// incomingFile is a file that a fast-forward changes.
type incomingFile struct {
	path  string // relative to Repo.Root
	blob  string
	isNew bool
}

// fastForward updates the checkout to commit, or leaves it unchanged. It ignores cancellation,
// because a partially updated work tree is indistinguishable from uncommitted changes.
func (c *Checkout) fastForward(ctx context.Context, commit string) error {
	ctx = context.WithoutCancel(ctx)
	if err := c.prepareIndex(ctx, commit); err != nil {
		return err
	}
	_, err := c.runCommand(
		ctx,
		command{
			args: []string{
				"merge",
				"--quiet",
				"--ff-only",
				"--no-autostash",
				"--no-overwrite-ignore",
				commit,
			},
			uninterruptible: true,
		},
	)
	if err != nil && !c.isAncestor(ctx, commit, "HEAD") {
		c.undoPartialWrites(ctx, commit)
	}
	return err
}

// prepareIndex keeps git merge from rejecting the files that only look like local changes.
func (c *Checkout) prepareIndex(ctx context.Context, commit string) error {
	if len(c.changedPaths)+len(c.index.unchecked) == 0 {
		return nil
	}
	files, err := c.listIncomingFiles(ctx, commit)
	if err != nil {
		return err
	}
	if err := c.stageIdenticalFiles(ctx, files); err != nil {
		return err
	}
	return c.refreshUncheckedFiles(ctx, files)
}

func (c *Checkout) listIncomingFiles(ctx context.Context, commit string) ([]incomingFile, error) {
	output, err := c.runGit(ctx, "diff-tree", "-r", "-z", "--no-renames", c.head, commit)
	if output == "" || err != nil {
		return nil, err
	}
	var files []incomingFile
	for record := range slices.Chunk(strings.Split(strings.TrimSuffix(output, "\x00"), "\x00"), 2) {
		fields := strings.Fields(record[0]) // old and new mode, old and new blob, status
		files = append(files, incomingFile{path: record[1], blob: fields[3], isNew: fields[4] == "A"})
	}
	return files, nil
}

// stageIdenticalFiles stages the files that already have their incoming content, as after stamp.
func (c *Checkout) stageIdenticalFiles(ctx context.Context, files []incomingFile) error {
	var paths, identicalPaths strings.Builder
	files = slices.DeleteFunc(slices.Clone(files), func(file incomingFile) bool {
		path := filepath.Join(c.Root, file.path)
		info, err := os.Lstat(path)
		isRegularFile := err == nil && info.Mode().IsRegular()
		needsQuoting := strings.ContainsAny(file.path, "\"\r\n")
		return !c.HasUncommittedChanges(path) || !isRegularFile || needsQuoting
	})
	if len(files) == 0 {
		return nil
	}
	for _, file := range files {
		paths.WriteString(file.path + "\n")
	}
	blobs, err := c.runCommand(ctx, command{args: []string{"hash-object", "--stdin-paths"}, stdin: paths.String()})
	if err != nil {
		return err
	}
	for i, blob := range strings.Fields(blobs) {
		if blob == files[i].blob {
			identicalPaths.WriteString(files[i].path + "\x00")
		}
	}
	_, err = c.runCommand(
		ctx,
		command{
			args:            []string{"update-index", "--add", "-z", "--stdin"},
			stdin:           identicalPaths.String(),
			uninterruptible: true,
		},
	)
	return err
}

// refreshUncheckedFiles updates the index's timestamps of the incoming files that have the skip-worktree or
// assume-unchanged bit. git merge would otherwise reject one that was saved without a change, and a refresh skips them
// while they have the bit.
func (c *Checkout) refreshUncheckedFiles(ctx context.Context, files []incomingFile) error {
	var skipped, assumed []string
	for _, file := range files {
		path := filepath.Join(c.Root, file.path)
		if c.index.unchecked[path].skipsWorktree && pathExists(path) {
			skipped = append(skipped, "./"+file.path)
		}
		if c.index.unchecked[path].assumesUnchanged && pathExists(path) {
			assumed = append(assumed, "./"+file.path)
		}
	}
	if len(skipped)+len(assumed) == 0 {
		return nil
	}
	_, refreshErr := c.runCommand(ctx, command{
		uninterruptible: true,
		args: slices.Concat(
			[]string{"update-index", "--no-skip-worktree"},
			skipped,
			[]string{"--no-assume-unchanged"},
			assumed,
			[]string{"-q", "--refresh"},
		),
	})
	_, restoreErr := c.runCommand(ctx, command{
		uninterruptible: true,
		args: slices.Concat(
			[]string{"update-index", "--skip-worktree"}, skipped, []string{"--assume-unchanged"}, assumed,
		),
	})
	return errors.Join(refreshErr, restoreErr)
}

// undoPartialWrites restores the files that were unmodified before a failed merge, such as on a full disk, and that now
// are missing or hold a prefix of their content in commit. It ignores errors, because the caller reports the merge's.
func (c *Checkout) undoPartialWrites(ctx context.Context, commit string) {
	files, _ := c.listIncomingFiles(ctx, commit)
	for _, file := range files {
		path := filepath.Join(c.Root, file.path)
		content, err := os.ReadFile(path)
		if c.HasUncommittedChanges(path) || c.index.isUnchecked(path) || err != nil && !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		committedContent, _ := c.runGit(ctx, "cat-file", "--filters", commit+":"+file.path)
		switch {
		case !strings.HasPrefix(committedContent+"\n", string(content)):
		case file.isNew:
			_ = os.Remove(path)
		default:
			_, _ = c.runCommand(
				ctx,
				command{args: []string{"checkout-index", "--force", "--index", "--", file.path}, uninterruptible: true},
			)
		}
	}
}
