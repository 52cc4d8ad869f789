package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// MaxApps is the limit of one tenant. Its published ConfigMap must stay below the API server's 1 MiB.
const MaxApps = 2000

func (c *Connection) readApps(ctx context.Context, s *snapshot.Snapshot) (err error) {
	op := c.Operation
	if op.Kind == operation.Offboard || op.Kind.ReadsOnlyState() {
		return nil
	}
	s.Apps, s.AppsFrom, err = c.listApps(ctx, s)
	isListOptional := s.AppsFrom == "" && op.Kind == operation.Inspect && op.Offline
	switch {
	case err != nil:
		return err
	case len(s.Apps) > MaxApps:
		return usererror.New("%s has %d apps, and the limit is %d", c.Tenant.Name, len(s.Apps), MaxApps).
			Hint("check --apps-dir, or split the tenant")
	case len(s.Apps) > 0 || op.Lifts(operation.GuardEmpty) || isListOptional:
		return nil
	default:
		return c.newNoAppsError(ctx, s.AppsFrom)
	}
}

// listApps returns the first list that exists, and its origin: the settings, a delivery, or the tenant's Secrets.
func (c *Connection) listApps(ctx context.Context, s *snapshot.Snapshot) (apps []string, origin string, err error) {
	if c.Tenant.Apps != nil {
		return slices.Compact(slices.Sorted(slices.Values(c.Tenant.Apps))), cmp.Or(c.Tenant.AppsFile, "--apps"), nil
	}
	for _, binding := range c.Bindings {
		if apps, origin, err = binding.Observation.ListApps(ctx); origin != "" || err != nil {
			return apps, origin, err
		}
	}
	switch {
	case c.Operation.Offline:
		return nil, "", nil
	case c.Operation.Kind.Prunes() && !c.Operation.IsPreview():
		return nil, "", usererror.New("there is no directory %s, and pruning needs to know which apps remain", c.Tenant.AppsDir).
			Hint("run it in the tenant's repository, or pass --apps-dir or --apps; `prune --offboard` treats every app as removed")
	}
	// An app that has left the latest revision may still have Secrets.
	hasLeft := func(app string) bool { return slices.Contains(s.State.FormerApps, app) }
	return slices.DeleteFunc(s.Secrets.ListApps(), hasLeft), "its Secrets", nil
}

// newNoAppsError suggests a list made from the namespace's workloads, if they can be read.
func (c *Connection) newNoAppsError(ctx context.Context, origin string) error {
	names := map[string]bool{}
	if c.client != nil {
		for _, listing := range c.client.ListKinds(ctx, c.Tenant.Namespace, workloadstate.ListWorkloadKinds()) {
			for _, workload := range listing.Objects {
				names[strings.TrimPrefix(workload.Name, c.Tenant.Name+"-")] = true
			}
		}
	}
	suggestion := cmp.Or(strings.Join(slices.Sorted(maps.Keys(names)), ","), "APP,APP")
	if strings.HasSuffix(origin, "/") {
		return usererror.New("there are no apps in %s", origin).
			Hint("add a directory for each, or pass --apps %s; if the list is meant to be empty, pass --allow-empty", suggestion)
	}
	return usererror.New("found no apps of %s: there is no directory %s", c.Tenant.Name, c.Tenant.AppsDir).
		Hint("run it in the tenant's repository, or pass --apps %s", suggestion)
}
