package gitrepo

import (
	"context"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// proposal is the branch that a checkout's commit goes to instead of Checkout.Upstream.
type proposal struct {
	destination RemoteBranch
	// remoteTip is empty if the branch does not exist. parent is the commit to build on: HEAD merged into remoteTip.
	remoteTip, parent string
}

// Propose makes ExportHead and CommitAndPush use the named branch of the remote, on top of HEAD and of the commits that
// the branch already has. The checkout itself then stays as it is. It must have been opened with push.
func (c *Checkout) Propose(ctx context.Context, branch string) error {
	destination := RemoteBranch{Remote: c.Upstream.Remote, Branch: branch}
	isReserved := strings.HasPrefix(branch, "-") || strings.HasPrefix(branch, "refs/") || branch == "HEAD"
	if _, err := c.runGit(ctx, "check-ref-format", destination.formatRef()); err != nil || isReserved {
		return usererror.New("--create-branch %q is not a valid branch name", branch).
			Hint("use a name such as tiersecret/tenant-a")
	}
	if branch == c.Upstream.Branch {
		return usererror.New("--create-branch %q names the base branch", branch).
			Hint("use another name, or omit the flag to push to %s", c.Upstream)
	}
	tip, _, err := c.getRemoteTips(ctx, destination)
	if err == nil && tip != "" {
		err = c.fetchRef(ctx, destination.Remote, destination.formatRef())
	}
	proposed := &proposal{destination: destination, remoteTip: tip, parent: c.head}
	switch {
	case err != nil:
		return err
	case tip == "" || c.isAncestor(ctx, tip, c.head):
	case c.isAncestor(ctx, c.head, tip):
		proposed.parent = tip
	default:
		proposed.parent, err = c.mergeHeadInto(ctx, proposed)
		if err != nil {
			return err
		}
	}
	c.proposal = proposed
	return nil
}

func (c *Checkout) mergeHeadInto(ctx context.Context, proposed *proposal) (string, error) {
	treeID, err := c.runGit(ctx, "merge-tree", "--write-tree", "--no-messages", proposed.remoteTip, c.head)
	if err != nil {
		return "", usererror.New("cannot merge %s into %s: %w", c.Upstream, proposed.destination, err).
			Hint("resolve the conflict on that branch, or use a new branch name; the merge needs Git 2.38 and the branches' common history")
	}
	return c.commitTree(
		ctx, treeID, "Merge "+c.Upstream.Branch+" into "+proposed.destination.Branch+"\n", proposed.remoteTip, c.head,
	)
}

// getParent returns the commit that the next one builds on.
func (c *Checkout) getParent() string {
	if c.proposal != nil {
		return c.proposal.parent
	}
	return c.head
}

// getPushDestination returns the branch to push to, and the commit that it had when it was read.
func (c *Checkout) getPushDestination() (destination RemoteBranch, tip string) {
	if c.proposal != nil {
		return c.proposal.destination, c.proposal.remoteTip
	}
	return c.Upstream, c.head
}
