package git

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// listApps returns nil if the apps directory does not exist and was not named explicitly.
func (s *session) listApps(tenant config.Tenant) (map[string]appdir.App, error) {
	apps, err := discoverApps(tenant.Layout)
	isMissing := errors.Is(err, fs.ErrNotExist)
	switch {
	case isMissing && !tenant.AppsDirIsExplicit:
		return nil, nil
	case (isMissing || errors.Is(err, appdir.ErrNoMatch)) && s.policy.AllowEmpty:
		return apps, nil
	case isMissing:
		return nil, usererror.New("the apps directory %s does not exist", tenant.AppsDir).Hint("check --apps-dir and the working directory")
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

func (s *session) getPlanner(root string) *stamp.Planner {
	planner, _ := s.planners.Get(root, func() (*stamp.Planner, error) { return stamp.NewPlanner(root, s.KustomizeFlags), nil })
	return planner
}

// getRoot returns the top-level directory of the work tree.
func (t *target) getRoot() string {
	if t.checkout != nil {
		return t.checkout.Root
	}
	return gitrepo.FindRoot(t.tenant.AppsDir)
}

// prefetchApps parses as many apps as take about one round trip. More would only delay the rejection of a run.
func (t *target) prefetchApps() {
	const maxAppCount = 50
	apps := slices.DeleteFunc(slices.Collect(maps.Values(t.apps)), func(app appdir.App) bool {
		return !t.policy.Selects(app.Name) || t.tenant.Apps != nil && !slices.Contains(t.tenant.Apps, app.Name)
	})
	t.prefetched = t.getPlanner(t.getRoot()).Prefetch(apps[:min(len(apps), maxAppCount)])
}

// newRequests returns a request for each of specs whose app is in apps.
func (t *target) newRequests(apps map[string]appdir.App, specs []naming.InjectionSpec) []appdir.Request {
	var requests []appdir.Request
	for _, spec := range specs {
		if app, hasFiles := apps[spec.App]; hasFiles {
			requests = append(requests, appdir.Request{App: app, Spec: spec, Adopt: t.policy.Adopt})
		}
	}
	return requests
}

// ListOptedOut implements delivery.OptOutLister.
func (t *target) ListOptedOut(specs []naming.InjectionSpec) []string {
	requests := t.newRequests(t.apps, specs)
	if len(requests) == 0 {
		return nil
	}
	return t.getPlanner(t.getRoot()).ListOptedOut(requests)
}

// CheckConflicts implements delivery.ConflictChecker. A run that edits the files finds the conflicts when it plans.
func (t *target) CheckConflicts(specs []naming.InjectionSpec) error {
	requests := t.newRequests(t.apps, specs)
	if len(requests) == 0 || t.Mode != ModeRead {
		return nil
	}
	return t.getPlanner(t.getRoot()).CheckConflicts(requests)
}
