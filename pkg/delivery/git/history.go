package git

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// FindCarried accepts the state's record only for a checkout at the remote's tip, because an outdated checkout also has
// an earlier hash. Otherwise the evidence is a commit in the checkout's history that added the hash.
func (o *observation) FindCarried(
	ctx context.Context,
	specs []naming.InjectionSpec,
	queries []snapshot.PastDelivery,
) ([]snapshot.PastDelivery, error) {
	repo, isInGit := gitrepo.Find(gitrepo.ResolvePath(o.tenant.AppsDir))
	if !isInGit || !o.carriesHashes() {
		return nil, nil
	}
	var carried []snapshot.PastDelivery
	var currentBranches parallel.Memo[string, bool]
	unrecorded := map[int64][]snapshot.PastDelivery{}
	for _, query := range queries {
		branch := findRecordedBranch(query)
		isTrusted, err := currentBranches.Get(branch, func() (bool, error) { return o.isAtTipOf(ctx, repo, branch) })
		switch {
		case err != nil:
			return nil, err
		case isTrusted:
			carried = append(carried, query)
		case query.Hash != "":
			unrecorded[query.Since] = append(unrecorded[query.Since], query)
		}
	}
	for since, group := range unrecorded {
		committed, err := o.findCommitted(ctx, repo, time.Unix(since, 0), specs, group)
		if err != nil {
			return nil, err
		}
		carried = append(carried, committed...)
	}
	return carried, nil
}

// findRecordedBranch returns "" unless the state records that the query's hash was pushed.
func findRecordedBranch(query snapshot.PastDelivery) string {
	for recorded := range strings.FieldsSeq(query.RecordedBy) {
		if branch, isGit := strings.CutPrefix(recorded, name+":"); isGit {
			return branch
		}
	}
	return ""
}

// isAtTipOf reports whether HEAD contains the remote's branch. A run that does not push asks the remote only from a
// shallow clone, which has no history to consult.
func (o *observation) isAtTipOf(ctx context.Context, repo gitrepo.Repo, branch string) (bool, error) {
	switch isPushing := o.checkout != nil && !o.session.NoPush; {
	case branch == "":
		return false, nil
	case isPushing && o.checkout.Upstream.Branch != branch:
		return false, nil
	case isPushing: // another run may have pushed, and recorded that, after this one opened the checkout
		return true, o.session.markRetryable(repo.ValidateCurrent(ctx, gitrepo.RemoteBranch(o.tenant.Git)))
	default:
		isCurrent := repo.IsShallow(ctx) &&
			repo.ValidateCurrent(ctx, gitrepo.RemoteBranch{Remote: o.tenant.Git.Remote, Branch: branch}) == nil
		return isCurrent, ctx.Err()
	}
}

// findCommitted returns the queries whose app's files received the hash. Apps share hashes, so one search of the apps
// directory only rules queries out, and each remaining app's path is searched separately.
func (o *observation) findCommitted(
	ctx context.Context,
	repo gitrepo.Repo,
	since time.Time,
	specs []naming.InjectionSpec,
	queries []snapshot.PastDelivery,
) ([]snapshot.PastDelivery, error) {
	hashes := make([]string, len(queries))
	for index, query := range queries {
		hashes[index] = query.Hash
	}
	addedAnywhere, err := repo.FindAddedText(
		ctx, gitrepo.ResolvePath(o.tenant.Layout.FindCommonDirectory()), since, hashes,
	)
	if err != nil {
		return nil, err
	}
	getObservations := sync.OnceValue(func() map[string]stamp.Observation { return o.readWorkTree(specs) })
	var committed []snapshot.PastDelivery
	for _, query := range queries {
		if !addedAnywhere[query.Hash] || o.apps[query.App].Path == "" {
			continue
		}
		path := cmp.Or(getObservations()[query.App].Path, o.apps[query.App].Path)
		added, err := repo.FindAddedText(ctx, gitrepo.ResolvePath(path), since, []string{query.Hash})
		if err != nil {
			return nil, err
		}
		if added[query.Hash] {
			committed = append(committed, query)
		}
	}
	return committed, nil
}
