// Package git delivers hashes by editing the apps' manifests in a Git repository.
package git

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// Mode says what the delivery does with the manifests.
type Mode int

const (
	// ModeRead only reads them: the app list, the delivered hashes and the references to Secrets.
	ModeRead Mode = iota
	// ModeEdit edits the files in the working tree.
	ModeEdit
	// ModeCommit commits the edits, with one commit for each repository.
	ModeCommit
	// ModeCommitIfInjected is ModeCommit for a tenant whose hashes are in Git, and ModeRead for any other.
	ModeCommitIfInjected
)

// Delivery implements delivery.Delivery.
type Delivery struct {
	Mode Mode
	// NoPush commits on top of the checkout as it is, and contacts no remote.
	NoPush bool
	// CreateBranch names a branch that receives the commit instead of the base branch, for review.
	CreateBranch string
	// Parallelism is the number of repositories that are opened or pushed concurrently.
	Parallelism int
	// KustomizeFlags are passed to the builds that verify edits.
	KustomizeFlags []string
}

type session struct {
	Delivery

	policy plan.Policy
	// checkouts has an element for each repository that Open was to update.
	checkouts map[gitrepo.Repo]openedCheckout
	deployed  deployedCache
	// tokenIndexes are by directory, so that a directory that tenants share is read once.
	tokenIndexes parallel.Memo[string, map[string]string]
	// sparseExclusions are the files that each checkout omits.
	sparseExclusions parallel.Memo[gitrepo.Repo, []string]
	// planners has a Planner for each root directory, so that tenants share its index.
	planners parallel.Memo[string, *stamp.Planner]
}

type openedCheckout struct {
	checkout *gitrepo.Checkout
	err      error
}

type remoteBranch struct {
	repo   gitrepo.Repo
	target gitrepo.Target
}

// Open updates each repository to its remote branch if the mode commits, so that nothing is planned from outdated files.
func (d Delivery) Open(ctx context.Context, tenants []config.Tenant, policy plan.Policy) (delivery.Session, error) {
	s := &session{Delivery: d, policy: policy, checkouts: map[gitrepo.Repo]openedCheckout{}}
	var branches []remoteBranch
	firstTenants := map[gitrepo.Repo]config.Tenant{}
	for _, tenant := range tenants {
		if !s.commitsFor(tenant) {
			continue
		}
		repo, isInGit := gitrepo.Find(tenant.AppsDir)
		if other, isShared := firstTenants[repo]; isShared && other.Git != tenant.Git {
			return nil, usererror.New("%s and %s share the checkout %s but push to different branches", other.Name, tenant.Name, repo.Root).
				Hint("give each a checkout of its own with repo in the config")
		} else if isInGit && !isShared {
			firstTenants[repo], branches = tenant, append(branches, remoteBranch{repo, gitrepo.Target(tenant.Git)})
		}
	}
	opened := make([]*gitrepo.Checkout, len(branches))
	errs := parallel.Each(d.Parallelism, branches, func(index int, branch remoteBranch) (err error) {
		if opened[index], err = branch.repo.Open(ctx, branch.target, !d.NoPush); err == nil && d.CreateBranch != "" && !d.NoPush {
			err = opened[index].Propose(ctx, d.CreateBranch)
		}
		return err
	})
	for index, branch := range branches {
		s.checkouts[branch.repo] = openedCheckout{opened[index], errs[index]}
	}
	return s, nil
}

func (s *session) commitsFor(tenant config.Tenant) bool {
	return s.Mode == ModeCommit || s.Mode == ModeCommitIfInjected && tenant.ArgoCD == nil
}

func (s *session) HasUpdatedFiles() bool {
	for _, opened := range s.checkouts {
		if opened.err == nil && opened.checkout.HeadMoved {
			return true
		}
	}
	return false
}

func (s *session) Close() {
	s.deployed.close()
	for _, opened := range s.checkouts {
		if opened.checkout != nil {
			opened.checkout.Close()
		}
	}
}

func (s *session) Observe(ctx context.Context, tenant config.Tenant) (delivery.Target, error) {
	if s.policy.Goal == plan.GoalOffboard {
		return nil, nil
	}
	t := &target{session: s, tenant: tenant}
	if s.commitsFor(tenant) {
		if t.checkout, t.checkoutErr = s.findCheckout(tenant); t.checkoutErr != nil && s.Mode == ModeCommit {
			return nil, t.checkoutErr
		}
	}
	err := t.validateSparseCheckout(ctx)
	if err == nil {
		t.apps, err = s.listApps(tenant)
	}
	if err == nil && (s.Mode == ModeEdit || s.Mode == ModeCommit) {
		t.prefetchApps()
	}
	return t, err
}

func (s *session) findCheckout(tenant config.Tenant) (*gitrepo.Checkout, error) {
	repo, isInGit := gitrepo.Find(tenant.AppsDir)
	opened, isOpen := s.checkouts[repo]
	switch {
	case !isInGit:
		return nil, usererror.New("%s is not in a Git checkout", tenant.AppsDir).Hint("run the command in a clone of the tenant's repository, or use apply and stamp")
	case !isOpen:
		return nil, usererror.New("the commits just pulled moved %s to another checkout: %w", tenant.Name, delivery.ErrConflict).Hint("run the command again")
	case opened.err != nil:
		return nil, opened.err
	default:
		return opened.checkout, nil
	}
}
