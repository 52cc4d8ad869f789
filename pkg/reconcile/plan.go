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

// TenantPlan is one tenant's plan, or the reason why it has none.
type TenantPlan struct {
	Tenant config.Tenant
	Plan   plan.Plan
	Err    error

	payloads  plan.Payloads
	bindings  []observe.Binding
	server    string
	knownApps []string
}

// Close releases the deliveries' resources.
func (b *Batch) Close() { observe.CloseSessions(b.sessions) }

// Plan reads and plans every tenant, and writes nothing to the cluster or a remote. A tenant's own error is in its
// TenantPlan. The returned error rejects the whole batch; the Batch is then still valid for reporting.
func (r *Reconciler) Plan(ctx context.Context, request Request) (*Batch, error) {
	return r.planPass(ctx, request, nil)
}

// SelectTenants returns the request's tenants after its deliveries have updated the local files.
func (*Reconciler) SelectTenants(ctx context.Context, request Request) ([]config.Tenant, error) {
	batch := &Batch{request: request}
	defer batch.Close()
	return batch.openSessions(ctx, nil)
}

// planPass plans the tenants that earlier has no final result for.
func (r *Reconciler) planPass(ctx context.Context, request Request, earlier history) (*Batch, error) {
	batch := &Batch{request: request}
	tenants, err := batch.openSessions(ctx, earlier)
	if err != nil {
		return batch, err
	}
	for _, tenant := range tenants {
		subject := plan.Subject{Tenant: tenant.Name, Context: tenant.Context, Namespace: tenant.Namespace}
		batch.Tenants = append(batch.Tenants, &TenantPlan{Tenant: tenant, Plan: plan.Plan{Subject: subject}})
	}
	loader := r.Observer.NewLoader()
	errs := parallel.EachWithProgress(ctx, r.Parallelism, batch.Tenants, r.newProgress("planned"), func(tenant *TenantPlan) error {
		policy := earlier.adjustPolicy(request.Policy, tenant.Tenant.Name)
		policy.ToRevision = cmp.Or(request.Revisions[tenant.Tenant.Name], policy.ToRevision)
		// The additional round trip is free only while other tenants wait for their turn.
		policy.OmitSuperseded = policy.OmitSuperseded && len(tenants) > r.Parallelism
		observeRequest := observe.Request{Tenant: tenant.Tenant, Policy: policy, Sessions: batch.sessions, Loader: loader, Versions: request.Versions}
		return r.planTenant(ctx, tenant, observeRequest, request.Review)
	})
	for index, err := range errs {
		batch.Tenants[index].Err = err
	}
	return batch, batch.validate(earlier)
}

// openSessions returns the tenants to plan. Opening a delivery can pull a newer config file, and planning
// with the older one would undo that change, so the tenants are selected until they no longer change.
func (b *Batch) openSessions(ctx context.Context, earlier history) ([]config.Tenant, error) {
	selectTenants := func() ([]config.Tenant, error) {
		tenants, err := b.request.SelectTenants()
		return slices.DeleteFunc(tenants, func(tenant config.Tenant) bool { return earlier.isFinished(tenant.Name) }), err
	}
	tenants, err := selectTenants()
	for reloadCount := 0; err == nil; reloadCount++ {
		b.Close()
		if b.sessions, err = observe.OpenSessions(ctx, b.request.Deliveries, tenants, b.request.Policy); err != nil {
			break
		}
		if !slices.ContainsFunc(b.sessions, delivery.Session.HasUpdatedFiles) {
			return tenants, nil
		}
		openedTenants := tenants
		if tenants, err = selectTenants(); err == nil && (reflect.DeepEqual(tenants, openedTenants) || reloadCount == maxConfigReloads) {
			return tenants, nil
		}
	}
	return nil, err
}

func (r *Reconciler) planTenant(ctx context.Context, tenant *TenantPlan, request observe.Request, review func(*plan.Input, *plan.Plan) error) error {
	snapshot, err := r.Observer.Observe(ctx, request)
	input := &snapshot.Input
	tenant.Plan, tenant.knownApps = plan.Plan{Subject: input.Subject, Warnings: input.Warnings}, input.ListKnownApps()
	if err != nil {
		return err
	}
	computed, err := plan.Compute(input)
	if err == nil && review != nil {
		err = review(input, &computed)
	}
	if err == nil {
		err = plan.Validate(input, computed)
	}
	if err == nil {
		tenant.Plan, tenant.payloads, tenant.bindings, tenant.server = computed, input.CollectPayloads(computed), snapshot.Bindings, snapshot.Server
	}
	return err
}

// newProgress returns the callback of a stage, or nil for a stage without a name.
func (r *Reconciler) newProgress(stage string) func(doneCount, totalCount int) {
	if stage == "" || r.ReportProgress == nil {
		return nil
	}
	return func(doneCount, totalCount int) { r.ReportProgress(stage, doneCount, totalCount) }
}
