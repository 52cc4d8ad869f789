package reconcile

import (
	"context"
	"maps"

	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// planWithChecks is planPass for plans that may need the results of health checks from before their change.
// It closes the sessions while those run, because a rollback may be waiting for the checkout, and then plans again.
func (r *Reconciler) planWithChecks(ctx context.Context, request *Request, earlier history) (*Batch, error) {
	for {
		batch, err := r.planPass(ctx, *request, earlier)
		apps := batch.listUncheckedApps()
		if err != nil || len(apps) == 0 {
			return batch, err
		}
		batch.Close()
		batch.sessions = nil
		names, err := verify.ListFailingChecks(ctx, r.Checker, apps[0].Tenant.Verification.Checks, apps)
		if err != nil {
			return batch, err
		}
		request.addFailingChecks(apps, names)
	}
}

func (b *Batch) listUncheckedApps() []verify.TenantApp {
	var apps []verify.TenantApp
	for _, planned := range b.Tenants {
		if planned.Err != nil || planned.Plan.State == nil {
			continue
		}
		for _, app := range planned.Plan.State.UncheckedApps {
			apps = append(apps, verify.TenantApp{Tenant: &planned.Tenant, App: app})
		}
	}
	return apps
}

// addFailingChecks does not modify the maps of r, which belong to the caller of Reconcile.
func (r *Request) addFailingChecks(apps []verify.TenantApp, names [][]string) {
	optionsByTenant := map[string]TenantOptions{}
	maps.Copy(optionsByTenant, r.TenantOptions)
	for index, app := range apps {
		options := optionsByTenant[app.Tenant.Name]
		if options.failingChecks == nil {
			options.failingChecks = map[string][]string{}
		}
		options.failingChecks[app.App] = names[index]
		optionsByTenant[app.Tenant.Name] = options
	}
	r.TenantOptions = optionsByTenant
}
