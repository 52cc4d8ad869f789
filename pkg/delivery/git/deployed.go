package git

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// deployedCache queries each remote branch once per session.
type deployedCache struct {
	results parallel.Memo[remoteBranch, deployedBranches]

	mutex     sync.Mutex
	checkouts []*gitrepo.Checkout
}

// deployedBranches are those that may differ from the checkout's work tree.
type deployedBranches struct {
	checkout *gitrepo.Checkout
	branches []gitrepo.DeployedBranch
}

// get opens the checkout again, because this run's commit may have moved HEAD.
func (c *deployedCache) get(ctx context.Context, key remoteBranch) (deployedBranches, error) {
	return c.results.Get(key, func() (deployedBranches, error) {
		checkout, err := key.repo.Open(ctx, key.target, false)
		if errors.Is(err, gitrepo.ErrNoCommit) {
			return deployedBranches{}, nil
		}
		if err != nil {
			return deployedBranches{}, err
		}
		c.mutex.Lock()
		c.checkouts = append(c.checkouts, checkout)
		c.mutex.Unlock()
		branches, err := checkout.ListDeployedBranches(ctx)
		return deployedBranches{checkout, branches}, err
	})
}

func (c *deployedCache) close() {
	for _, checkout := range c.checkouts {
		checkout.Close()
	}
}

func (t *target) getDeployedBranches(ctx context.Context) (deployedBranches, error) {
	listPath := t.tenant.AppsDir
	if t.apps == nil {
		listPath = t.tenant.AppsFile
	}
	repo, isInGit := gitrepo.Find(gitrepo.ResolvePath(listPath))
	if listPath == "" || !isInGit {
		return deployedBranches{}, nil
	}
	deployed, err := t.deployed.get(ctx, remoteBranch{repo, gitrepo.Target(t.tenant.Git)})
	return deployed, t.markRetryable(err)
}

// ValidateCurrent rejects a checkout that lacks commits of its remote branch, because its app list may be outdated.
func (t *target) ValidateCurrent(ctx context.Context) error {
	_, err := t.getDeployedBranches(ctx)
	return err
}

func (t *target) ListReferences(_ context.Context, secretNames []string) (map[string]string, error) {
	if len(t.apps) == 0 {
		return nil, nil
	}
	filesByToken, err := t.indexTokens(t.tenant.Layout.FindCommonDirectory())
	users := map[string]string{}
	for _, name := range secretNames {
		if file := filesByToken[name]; file != "" {
			users[name] = file
		}
	}
	for _, edit := range t.edits {
		if name := edit.Observed.Injection.Secret; len(edit.Files) > 0 && !t.isPushed && users[name] == "" {
			users[name] = "the remote branch, as the commit that replaces it is not pushed"
		}
	}
	return users, err
}

func (t *target) ListDeployedReferences(ctx context.Context, orphans []plan.Orphan) (map[string]string, error) {
	deployed, err := t.getDeployedBranches(ctx)
	if err != nil || t.apps == nil {
		return nil, err
	}
	users := map[string]string{}
	for _, branch := range deployed.branches {
		root, err := deployed.checkout.ExportBranch(ctx, branch)
		if err != nil {
			return nil, err
		}
		layout := moveLayout(t.tenant.Layout, deployed.checkout.Root, root)
		filesByToken, err := t.indexTokens(layout.FindCommonDirectory())
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		deployedApps, listErr := discoverExportedApps(layout)
		if err := errors.Join(err, listErr); err != nil {
			return nil, err
		}
		for _, orphan := range orphans {
			path := filesByToken[orphan.Secret]
			// The manifests of an app that render or the plugin injects do not name its Secret.
			if _, isLocal := t.apps[orphan.App]; path == "" && !isLocal {
				path = deployedApps[orphan.App].Path
			}
			if path != "" && users[orphan.Secret] == "" {
				users[orphan.Secret] = appdir.FormatRelative(root, path) + " in " + branch.Name
			}
		}
	}
	return users, nil
}

func (s *session) indexTokens(directory string) (map[string]string, error) {
	return s.tokenIndexes.Get(directory, func() (map[string]string, error) { return appdir.IndexTokens(directory) })
}
