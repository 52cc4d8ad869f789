// Package git delivers hashes by editing the apps' manifests in a Git repository.
package git

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// name is that of the delivery, followed by a colon and the branch where it commits.
const name = "git"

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
	operation operation.Operation
	// checkouts are updated to their remote branch when they are opened.
	checkouts       parallel.Memo[gitrepo.Repo, *gitrepo.Checkout]
	hasUpdatedFiles bool
	// deployed queries each remote branch once.
	deployed parallel.Memo[remoteBranch, deployedBranches]
	// tokenIndexes are by directory, so that a directory that tenants share is read once.
	tokenIndexes parallel.Memo[string, map[string]string]
	// sparseExclusions are the files that each checkout omits.
	sparseExclusions parallel.Memo[gitrepo.Repo, []string]
	// planners has a Planner for each root directory, so that tenants share its index.
	planners parallel.Memo[string, *stamp.Planner]

	mutex sync.Mutex
	// opened has every checkout that Close must close.
	opened []*gitrepo.Checkout
}

type remoteBranch struct {
	repo     gitrepo.Repo
	upstream gitrepo.RemoteBranch
}

// Open updates each repository to its remote branch if the mode commits, so that nothing is planned from outdated
// files.
func (d Delivery) Open(ctx context.Context, tenants []config.Tenant, op operation.Operation) (delivery.Session, error) {
	s := &session{Delivery: d, operation: op}
	firstTenants := map[gitrepo.Repo]config.Tenant{}
	for _, tenant := range tenants {
		repo, isInGit := gitrepo.Repo{}, false
		if s.commitsFor(tenant) {
			repo, isInGit = gitrepo.Find(tenant.AppsDir)
		}
		if other, isShared := firstTenants[repo]; isShared && other.Git != tenant.Git {
			return nil, usererror.New("%s and %s share the checkout %s but push to different branches", other.Name, tenant.Name, repo.Root).
				Hint("give each a checkout of its own with repo in the config")
		} else if isInGit && !isShared {
			firstTenants[repo] = tenant
		}
	}
	hasMoved, _ := parallel.Map(
		d.Parallelism,
		slices.Collect(maps.Values(firstTenants)),
		func(tenant config.Tenant) (bool, error) {
			checkout, err := s.getCheckout(ctx, tenant) // Read reports the error
			return err == nil && checkout.HeadMoved, nil
		},
	)
	s.hasUpdatedFiles = slices.Contains(hasMoved, true)
	return s, nil
}

// commitsFor reports whether the tenant's checkout is needed, whatever its state records.
func (s *session) commitsFor(tenant config.Tenant) bool {
	return s.Mode == ModeCommit || s.Mode == ModeCommitIfInjected && tenant.ArgoCD == nil
}

func (s *session) HasUpdatedFiles() bool { return s.hasUpdatedFiles }

func (s *session) Close() {
	for _, checkout := range s.opened {
		checkout.Close()
	}
}

// getCheckout returns the checkout that receives the tenant's commit.
func (s *session) getCheckout(ctx context.Context, tenant config.Tenant) (*gitrepo.Checkout, error) {
	repo, isInGit := gitrepo.Find(tenant.AppsDir)
	if !isInGit {
		return nil, usererror.New("%s is not in a Git checkout", tenant.AppsDir).
			Hint("run the command in a clone of the tenant's repository, or use apply and stamp")
	}
	return s.checkouts.Get(repo, func() (*gitrepo.Checkout, error) {
		checkout, err := s.openCheckout(ctx, remoteBranch{repo, gitrepo.RemoteBranch(tenant.Git)}, !s.NoPush)
		if err == nil && s.CreateBranch != "" && !s.NoPush {
			err = checkout.Propose(ctx, s.CreateBranch)
		}
		if err != nil {
			return nil, err
		}
		return checkout, nil
	})
}

func (s *session) openCheckout(ctx context.Context, branch remoteBranch, pushes bool) (*gitrepo.Checkout, error) {
	checkout, err := branch.repo.Open(ctx, branch.upstream, pushes)
	if checkout != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.opened = append(s.opened, checkout)
	}
	return checkout, err
}

// markRetryable marks the errors that the next attempt resolves by pulling.
func (s *session) markRetryable(err error) error {
	pulls := (s.Mode == ModeCommit || s.Mode == ModeCommitIfInjected) && !s.NoPush
	if errors.Is(err, gitrepo.ErrPushRejected) || errors.Is(err, gitrepo.ErrBehind) && pulls {
		return conflictError{err}
	}
	return err
}

// conflictError matches delivery.ErrConflict, and keeps its cause's message and hint.
type conflictError struct{ error }

func (e conflictError) Unwrap() error { return e.error }

func (conflictError) Is(target error) bool { return target == delivery.ErrConflict }
