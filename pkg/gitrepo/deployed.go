package gitrepo

import (
	"context"
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// DeployedBranch is a branch that Argo CD may deploy.
type DeployedBranch struct {
	// Name is for messages, such as "origin/main".
	Name   string
	commit string
}

// ValidateCurrent returns an error wrapping ErrBehind if HEAD does not contain the tip of the upstream branch.
func (r Repo) ValidateCurrent(ctx context.Context, requested RemoteBranch) error {
	checkout, err := r.Open(ctx, requested, false)
	if errors.Is(err, ErrNoCommit) {
		return nil
	}
	if err == nil {
		_, err = checkout.ListDeployedBranches(ctx)
	}
	return err
}

// ListDeployedBranches queries the remote, and returns those deployed branches whose files may differ from the work
// tree. The upstream branch is deployed. Unless it was named explicitly, so is the remote's default branch, because the
// checkout may be on a feature branch. Without a remote, HEAD is.
//
// The error wraps ErrBehind if HEAD does not contain the upstream branch or, if that does not exist, the default branch.
func (c *Checkout) ListDeployedBranches(ctx context.Context) ([]DeployedBranch, error) {
	candidates := []DeployedBranch{{Name: "HEAD", commit: c.head}}
	if c.requested != (RemoteBranch{}) || c.Upstream.Remote != "origin" || c.config["remote.origin.url"] != "" {
		var err error
		candidates, err = c.listRemoteBranches(ctx)
		if err != nil {
			return nil, err
		}
	}
	var branches []DeployedBranch
	for _, branch := range candidates {
		if branch.commit != c.head || c.hasTrackedChanges {
			branches = append(branches, branch)
		}
	}
	return branches, nil
}

func (c *Checkout) listRemoteBranches(ctx context.Context) ([]DeployedBranch, error) {
	tip, defaultTip, err := c.getRemoteTips(ctx, c.Upstream)
	if err != nil {
		return nil, err
	}
	branch := DeployedBranch{Name: c.Upstream.String(), commit: tip}
	defaultBranch := DeployedBranch{Name: RemoteBranch{c.Upstream.Remote, "HEAD"}.String(), commit: defaultTip}
	switch {
	case tip == "" && c.requested.Branch != "":
		return nil, newBranchNotFoundError(c.Upstream)
	case tip == "" && defaultTip == "":
		return nil, nil
	case tip == "":
		branch = defaultBranch
	}
	if branch.commit != c.head && !c.isAncestor(ctx, branch.commit, c.head) {
		return nil, usererror.New("%w %s, so its list of apps may be out of date", ErrBehind, branch.Name).
			Hint("run `git pull` in %s, then rerun the command", c.Root)
	}
	if c.requested.Branch != "" || defaultTip == "" || defaultTip == branch.commit {
		return []DeployedBranch{branch}, nil
	}
	if !c.isAncestor(ctx, defaultTip, defaultTip) { // the commit has not been fetched
		err = c.fetchRef(ctx, c.Upstream.Remote, "HEAD")
	}
	return []DeployedBranch{branch, defaultBranch}, err
}

// ExportBranch is ExportHead for a deployed branch.
func (c *Checkout) ExportBranch(ctx context.Context, branch DeployedBranch) (string, error) {
	return c.exportCommit(ctx, branch.commit)
}
