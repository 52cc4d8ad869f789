package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// deployedBranches are those that may differ from the checkout's work tree.
type deployedBranches struct {
	checkout *gitrepo.Checkout
	branches []gitrepo.DeployedBranch
}

// getDeployedBranches rejects a checkout that lacks commits of its remote branch, because its app list may be outdated.
// It opens the checkout again, because this run's commit may have moved HEAD.
func (s *session) getDeployedBranches(
	ctx context.Context,
	tenant config.Tenant,
	apps map[string]appdir.App,
) (deployedBranches, error) {
	listPath := tenant.AppsDir
	if apps == nil {
		listPath = tenant.AppsFile
	}
	repo, isInGit := gitrepo.Find(gitrepo.ResolvePath(listPath))
	if listPath == "" || !isInGit {
		return deployedBranches{}, nil
	}
	key := remoteBranch{repo, gitrepo.RemoteBranch(tenant.Git)}
	deployed, err := s.deployed.Get(key, func() (deployedBranches, error) {
		checkout, err := s.openCheckout(ctx, key, false)
		if errors.Is(err, gitrepo.ErrNoCommit) {
			return deployedBranches{}, nil
		}
		if err != nil {
			return deployedBranches{}, err
		}
		branches, err := checkout.ListDeployedBranches(ctx)
		return deployedBranches{checkout, branches}, err
	})
	return deployed, s.markRetryable(err)
}

func (s *session) ListReferences(_ context.Context, job delivery.Job, secretNames []string) (map[string]string, error) {
	apps, err := s.listApps(job.Tenant)
	if err != nil || len(apps) == 0 {
		return nil, err
	}
	filesByToken, err := s.indexTokens(job.Tenant.Layout.FindCommonDirectory())
	users := map[string]string{}
	for _, name := range secretNames {
		if file := filesByToken[name]; file != "" {
			users[name] = file
		}
	}
	isPushed := job.Plan.Branch == "" &&
		slices.ContainsFunc(job.Log.ListEvents(), func(event plan.Event) bool { return event.Pushed })
	for _, edit := range job.Plan.Changes {
		if name := edit.Removed.Secret; len(edit.Files) > 0 && !isPushed && users[name] == "" {
			users[name] = "the remote branch, as the commit that replaces it is not pushed"
		}
	}
	return users, err
}

func (s *session) ListDeployedReferences(
	ctx context.Context,
	job delivery.Job,
	orphans []plan.Orphan,
) (map[string]string, error) {
	apps, err := s.listApps(job.Tenant)
	if err != nil {
		return nil, err
	}
	deployed, err := s.getDeployedBranches(ctx, job.Tenant, apps)
	if err != nil || apps == nil || len(orphans) == 0 {
		return nil, err
	}
	users := map[string]string{}
	for _, branch := range deployed.branches {
		root, err := deployed.checkout.ExportBranch(ctx, branch)
		if err != nil {
			return nil, err
		}
		paths, err := s.findDeployedPaths(moveLayout(job.Tenant.Layout, deployed.checkout.Root, root), apps, orphans)
		if err != nil {
			return nil, err
		}
		for name, path := range paths {
			users[name] = cmp.Or(users[name], appdir.FormatRelative(root, path)+" in "+branch.Name)
		}
	}
	return users, nil
}

// findDeployedPaths returns, for each orphan that an exported branch needs, the file or the app that needs it.
func (s *session) findDeployedPaths(
	layout appdir.Layout,
	localApps map[string]appdir.App,
	orphans []plan.Orphan,
) (map[string]string, error) {
	filesByToken, err := s.indexTokens(layout.FindCommonDirectory())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	deployedApps, listErr := discoverExportedApps(layout)
	paths := map[string]string{}
	for _, orphan := range orphans {
		path := filesByToken[orphan.Secret]
		// The manifests of an app that render or the plugin injects do not name its Secret.
		if _, isLocal := localApps[orphan.App]; path == "" && !isLocal {
			path = deployedApps[orphan.App].Path
		}
		if path != "" {
			paths[orphan.Secret] = path
		}
	}
	return paths, errors.Join(err, listErr)
}

func (s *session) indexTokens(directory string) (map[string]string, error) {
	return s.tokenIndexes.Get(directory, func() (map[string]string, error) { return appdir.IndexTokens(directory) })
}
