package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// ErrBehind means that the remote branch has commits that HEAD does not contain.
var ErrBehind = errors.New("the checkout is behind")

// RemoteBranch is a remote branch. Empty fields default to the current branch's upstream.
type RemoteBranch struct{ Remote, Branch string }

func (t RemoteBranch) String() string { return redactURLs(t.Remote) + "/" + t.Branch }

func (t RemoteBranch) formatRef() string { return "refs/heads/" + t.Branch }

// resolveUpstream fills the empty fields of requested from the current branch. Branch stays empty on a detached HEAD.
func (s state) resolveUpstream(requested RemoteBranch) RemoteBranch {
	remote := s.config["branch."+s.branch+".remote"]
	merge := s.config["branch."+s.branch+".merge"]
	if remote == "." { // the upstream is a local branch
		remote, merge = "", ""
	}
	return RemoteBranch{
		Remote: cmp.Or(requested.Remote, remote, "origin"),
		Branch: cmp.Or(requested.Branch, strings.TrimPrefix(merge, "refs/heads/"), s.branch),
	}
}

// getRemoteTips returns the commits of destination and of the remote's default branch.
// Each is "" if the branch does not exist.
func (r Repo) getRemoteTips(ctx context.Context, destination RemoteBranch) (branchTip, defaultTip string, err error) {
	output, err := r.runGit(ctx, "ls-remote", "--", destination.Remote, destination.formatRef(), "HEAD")
	if err != nil {
		return "", "", usererror.New("cannot reach %s: %w", redactURLs(destination.Remote), err).
			Hint("check that `git fetch` works in %s", r.Root)
	}
	tips := map[string]string{}
	for line := range strings.Lines(output) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		tips[ref] = commit
	}
	return tips[destination.formatRef()], tips["HEAD"], nil
}

func (r Repo) fetchRef(ctx context.Context, remote, ref string) error {
	_, err := r.runGit(ctx, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, ref)
	if err != nil {
		return usererror.New("cannot fetch %s from %s: %w", ref, redactURLs(remote), err).
			Hint("check that `git fetch` works in %s", r.Root)
	}
	return nil
}

func newBranchNotFoundError(destination RemoteBranch) error {
	return usererror.New("the branch %s does not exist", destination).
		Hint("push it first, or name another with --branch")
}
