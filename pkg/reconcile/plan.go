package reconcile

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// maxConfigReloads bounds how often sessions are reopened because a pull changed the configuration.
const maxConfigReloads = 3

// Batch has the plans of one pass, and what applying them needs. It can be applied once, and must be closed.
type Batch struct {
	Tenants []*TenantPlan

	request  Request
	sessions []delivery.Session
}

// Close releases the deliveries' resources.
func (b *Batch) Close() { observe.CloseSessions(b.sessions) }

// SelectTenants returns the request's tenants after its deliveries have updated the local files.
func (*Reconciler) SelectTenants(ctx context.Context, request Request) ([]config.Tenant, error) {
	batch := &Batch{request: request}
	defer batch.Close()
	return batch.openSessions(ctx, nil)
}

// planPass plans the tenants that earlier has no final result for, and writes nothing to the cluster or a remote.
// A tenant's own error is in its TenantPlan. The returned error rejects the whole batch, which is still valid for
// reporting.
func (r *Reconciler) planPass(ctx context.Context, request Request, earlier history) (*Batch, error) {
	batch := &Batch{request: request}
	tenants, err := batch.openSessions(ctx, earlier)
	if err == nil && request.ValidateTenants != nil && request.Operation.Kind.FollowsSources() {
		err = request.ValidateTenants(tenants)
	}
	if err != nil {
		return batch, err
	}
	for _, tenant := range tenants {
		subject := plan.Subject{Tenant: tenant.Name, Context: tenant.Context, Namespace: tenant.Namespace}
		batch.Tenants = append(batch.Tenants, &TenantPlan{Tenant: tenant, Plan: plan.Plan{Subject: subject}})
	}
	loader, fleet := r.Planner.NewLoader(), &observe.Fleet{Tenants: request.Tenants}
	errs := parallel.EachWithProgress(
		ctx,
		r.Parallelism,
		batch.Tenants,
		r.newProgress("planned"),
		func(_ int, planned *TenantPlan) error {
			tenant := planned.Tenant
			options, op := request.TenantOptions[tenant.Name], request.Operation
			op.Versions.Saved = options.SavedVersions
			op.Versions.SavedRevision = options.SavedRevision
			op.Changes.Revisions = options.Revisions
			op.Changes.OnlyShared = options.OnlyShared
			op.Conclusion = options.Conclusion
			op.Notified = options.Notified
			op.Reason = cmp.Or(options.Reason, op.Reason)
			op.FailingChecks = options.failingChecks
			op.Retry = earlier.describeRetry(tenant.Name)
			*planned = r.Planner.PlanTenant(ctx, observe.Request{
				Tenant:      tenant,
				Operation:   op,
				Sessions:    batch.sessions,
				Loader:      loader,
				Fleet:       fleet,
				KnownValues: options.KnownValues,
			}, request.Review)
			return planned.Err
		},
	)
	for index, err := range errs {
		batch.Tenants[index].Err = err
	}
	return batch, batch.validate(earlier)
}

// openSessions returns the tenants to plan. Opening a delivery can pull a newer config file, and planning
// with the older one would undo that change, so the tenants are selected until they no longer change.
func (b *Batch) openSessions(ctx context.Context, earlier history) ([]config.Tenant, error) {
	selector := config.FilteredSelector{
		TenantSelector: b.request.Tenants,
		IsSelected:     func(tenant string) bool { return !earlier.isFinished(tenant) },
	}
	tenants, err := selector.ListSelected()
	for reloadCount := 0; err == nil; reloadCount++ {
		b.Close()
		if b.sessions, err = observe.OpenSessions(ctx, b.request.Deliveries, tenants, b.request.Operation); err != nil {
			break
		}
		if !slices.ContainsFunc(b.sessions, delivery.Session.HasUpdatedFiles) {
			return tenants, nil
		}
		openedTenants := tenants
		tenants, err = selector.ListSelected()
		if err == nil && (reflect.DeepEqual(tenants, openedTenants) || reloadCount == maxConfigReloads) {
			return tenants, nil
		}
	}
	return nil, err
}

// newProgress returns the callback of a stage, or nil for a stage without a name.
func (r *Reconciler) newProgress(stage string) func(doneCount, totalCount int) {
	if stage == "" || r.ReportProgress == nil {
		return nil
	}
	return func(doneCount, totalCount int) { r.ReportProgress(stage, doneCount, totalCount) }
}
