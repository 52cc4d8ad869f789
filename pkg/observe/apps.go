package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// MaxApps is the limit of one tenant. Its published ConfigMap must stay below the API server's 1 MiB.
const MaxApps = 2000

func (o *observation) loadApps(ctx context.Context) error {
	if o.Policy.Goal == plan.GoalOffboard {
		return nil
	}
	apps, origin, err := o.listApps(ctx)
	subject := &o.Input.Subject
	o.Input.Desired.Apps, subject.AppCount, subject.AppsFrom = apps, len(apps), origin
	switch {
	case err != nil:
		return err
	case len(apps) > MaxApps:
		return usererror.New("%s has %d apps, and the limit is %d", o.Tenant.Name, len(apps), MaxApps).Hint("check --apps-dir, or split the tenant")
	case len(apps) > 0 || o.Policy.AllowEmpty || origin == "" && o.Policy.Inspect && o.Policy.Offline:
		return nil
	default:
		return o.newNoAppsError(ctx)
	}
}

// listApps returns the first list that exists, and its origin: the settings, a delivery, or the tenant's Secrets.
func (o *observation) listApps(ctx context.Context) (apps []string, origin string, err error) {
	if o.Tenant.Apps != nil {
		return slices.Compact(slices.Sorted(slices.Values(o.Tenant.Apps))), cmp.Or(o.Tenant.AppsFile, "--apps"), nil
	}
	for _, binding := range o.Bindings {
		if apps, origin, err = binding.Target.ListApps(ctx); origin != "" || err != nil {
			return apps, origin, err
		}
	}
	switch {
	case o.Policy.Offline:
		return nil, "", nil
	case o.Policy.Prune && !o.Policy.Preview:
		return nil, "", usererror.New("there is no directory %s, and pruning needs to know which apps remain", o.Tenant.AppsDir).
			Hint("run it in the tenant's repository, or pass --apps-dir or --apps; `prune --offboard` treats every app as removed")
	}
	// An app that has left the latest revision may still have Secrets.
	return slices.DeleteFunc(o.Input.Secrets.ListApps(), func(app string) bool { return slices.Contains(o.Input.State.FormerApps, app) }), "its Secrets", nil
}

// newNoAppsError suggests a list made from the namespace's workloads, if they can be read.
func (o *observation) newNoAppsError(ctx context.Context) error {
	names := map[string]bool{}
	if o.client != nil {
		for _, listing := range o.client.ListKinds(ctx, o.Tenant.Namespace, workloadstate.ListWorkloadKinds()) {
			for _, workload := range listing.Objects {
				names[strings.TrimPrefix(workload.Name, o.Tenant.Name+"-")] = true
			}
		}
	}
	suggestion := cmp.Or(strings.Join(slices.Sorted(maps.Keys(names)), ","), "APP,APP")
	if origin := o.Input.Subject.AppsFrom; strings.HasSuffix(origin, "/") {
		return usererror.New("there are no apps in %s", origin).
			Hint("add a directory for each, or pass --apps %s; if the list is meant to be empty, pass --allow-empty", suggestion)
	}
	return usererror.New("found no apps of %s: there is no directory %s", o.Tenant.Name, o.Tenant.AppsDir).
		Hint("run it in the tenant's repository, or pass --apps %s", suggestion)
}

func (o *observation) validateAppNames(context.Context) error {
	if o.Policy.Inspect {
		return nil
	}
	return plan.ValidateAppNames(&o.Input)
}
