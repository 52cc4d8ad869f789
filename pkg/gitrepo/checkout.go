package gitrepo

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// ErrNoCommit means that HEAD is an unborn branch.
var ErrNoCommit = errors.New("has no commit yet")

// Checkout is the state of a repository at one HEAD, on which at most one commit is made. The caller must call Close.
type Checkout struct {
	Repo
	// Upstream is the resolved remote branch.
	Upstream RemoteBranch
	// HeadMoved means that Open updated HEAD.
	HeadMoved bool
	// DroppedLocalCommits means that Open discarded the commits of an earlier sync --no-push.
	DroppedLocalCommits bool

	state
	requested RemoteBranch
	push      bool
	proposal  *proposal // nil unless Propose was called
	exports   parallel.Memo[string, string]
	lfsFiles  parallel.Memo[string, []string]

	mutex                sync.Mutex
	temporaryDirectories []*tempdir.Directory
}

// Open reads the checkout's state. If push is set, it also updates the checkout to the tip of the remote branch.
func (r Repo) Open(ctx context.Context, requested RemoteBranch, push bool) (*Checkout, error) {
	tempdir.RemoveAbandoned() // a loop can outlive other runs
	s, err := r.readState(ctx)
	if err != nil {
		return nil, err
	}
	c := &Checkout{Repo: r, Upstream: s.resolveUpstream(requested), state: s, requested: requested, push: push}
	switch {
	case s.head == "(initial)":
		return nil, usererror.New("%s %w", r.Root, ErrNoCommit).Hint("commit the apps first")
	case !push:
		return c, nil
	case c.Upstream.Branch == "":
		return nil, usererror.New("%s is on a detached HEAD", r.Root).Hint("name the branch to push to with --branch")
	case requested.Branch == "" && c.Upstream.Branch != s.branch:
		return nil, usererror.New("the branch %s has the upstream %s, whose name differs", s.branch, c.Upstream).
			Hint("name the branch to push to with --branch")
	}
	tip, _, err := r.getRemoteTips(ctx, c.Upstream)
	switch {
	case err != nil:
		return nil, err
	case tip == "": // this also ensures that only an existing branch's name is used in a refspec
		return nil, newBranchNotFoundError(c.Upstream)
	case tip == s.head:
		return c, nil
	default:
		return c, c.updateToRemoteTip(ctx, tip)
	}
}

func (c *Checkout) updateToRemoteTip(ctx context.Context, tip string) error {
	if err := c.fetchRef(ctx, c.Upstream.Remote, c.Upstream.formatRef()); err != nil {
		return err
	}
	localCommits, err := c.runGit(
		ctx,
		"log",
		"--no-show-signature",
		"--format=%T %(trailers:key="+treeTrailer+",valueonly,separator=%x20)",
		tip+"..HEAD",
		"--",
	)
	if err != nil {
		return err
	}
	for commit := range strings.Lines(localCommits) {
		if tree, recordedTree, _ := strings.Cut(strings.TrimSpace(commit), " "); tree != recordedTree {
			return usererror.New("%s has commits that are not on %s, and sync pushes only its own", c.Root, c.Upstream).
				Hint("push them yourself, or pass --no-push")
		}
	}
	c.HeadMoved = true
	c.DroppedLocalCommits = localCommits != ""
	if c.DroppedLocalCommits {
		// Their hashes may be outdated, so the edits are planned again instead of being pushed.
		_, err = c.runCommand(ctx, command{args: []string{"reset", "--quiet", "--keep", tip}, uninterruptible: true})
	} else {
		err = c.fastForward(ctx, tip)
	}
	if err != nil {
		return usererror.New("cannot update the checkout to %s: %w", c.Upstream, err).
			Hint("stash any changes that git names, then rerun sync")
	}
	c.state, err = c.readState(ctx)
	return err
}

// Close removes the temporary directories.
func (c *Checkout) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, directory := range c.temporaryDirectories {
		directory.Remove()
	}
	c.temporaryDirectories = nil
}
