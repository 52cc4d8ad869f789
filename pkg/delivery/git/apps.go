package git

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// listApps returns nil if the apps directory does not exist and was not named explicitly.
func (s *session) listApps(tenant config.Tenant) (map[string]appdir.App, error) {
	apps, err := discoverApps(tenant.Layout)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case isMissing && !tenant.AppsDirIsExplicit:
		return nil, nil
	case (isMissing || errors.Is(err, appdir.ErrNoMatch)) && s.operation.Lifts(operation.GuardEmpty):
		return apps, nil
	case isMissing:
		return nil, usererror.New("the apps directory %s does not exist", tenant.AppsDir).
			Hint("check --apps-dir and the working directory")
	default:
		return apps, err
	}
}

func discoverApps(layout appdir.Layout) (map[string]appdir.App, error) {
	apps, err := layout.Discover()
	appsByName := make(map[string]appdir.App, len(apps))
	for _, app := range apps {
		appsByName[app.Name] = app
	}
	return appsByName, err
}

// getPlanner returns the tenant's Planner for the tree at root.
func (o *observation) getPlanner(root string) *stamp.Planner {
	planner, _ := o.planners.Get(root, func() (*stamp.Planner, error) {
		shared, _ := o.session.planners.Get(
			root,
			func() (*stamp.Planner, error) { return stamp.NewPlanner(root, o.session.KustomizeFlags), nil },
		)
		return shared.ForTenant(), nil
	})
	return planner
}

// getRoot returns the top-level directory of the work tree.
func (o *observation) getRoot() string {
	if o.checkout != nil {
		return o.checkout.Root
	}
	return gitrepo.FindRoot(o.tenant.AppsDir)
}

// newRequests returns a request for each of specs whose app is in apps.
func (o *observation) newRequests(apps map[string]appdir.App, specs []naming.InjectionSpec) []appdir.Request {
	var requests []appdir.Request
	for _, spec := range specs {
		if app, hasFiles := apps[spec.App]; hasFiles {
			requests = append(
				requests,
				appdir.Request{App: app, Spec: spec, Adopt: o.session.operation.Lifts(operation.GuardUnmanaged)},
			)
		}
	}
	return requests
}

// tree is a directory with the repository's files, and the apps to read from it.
type tree struct {
	root     string
	requests []appdir.Request
}

// listTrees returns where the apps of specs are read. For a commit that is an export of HEAD, because uncommitted
// content is not deployed, unless the work tree is known to equal it. An app that HEAD lacks is read from the work
// tree.
func (o *observation) listTrees(ctx context.Context, specs []naming.InjectionSpec) ([]tree, error) {
	workTree := tree{o.getRoot(), o.newRequests(o.apps, specs)}
	mayDiffer := func(request appdir.Request) bool {
		return o.checkout.MayDifferFromHead(gitrepo.ResolvePath(request.App.Path))
	}
	if o.checkout == nil || !slices.ContainsFunc(workTree.requests, mayDiffer) {
		return []tree{workTree}, nil
	}
	exportedRoot, err := o.checkout.ExportHead(ctx)
	if err != nil {
		return nil, err
	}
	committedApps, err := discoverExportedApps(moveLayout(o.tenant.Layout, o.checkout.Root, exportedRoot))
	workTree.requests = slices.DeleteFunc(
		workTree.requests,
		func(request appdir.Request) bool { return committedApps[request.App.Name].Path != "" },
	)
	return []tree{{exportedRoot, o.newRequests(committedApps, specs)}, workTree}, err
}
