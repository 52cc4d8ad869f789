package notify

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// Reconciler publishes the writes and problems of each call as it returns, because a run in waves can take hours.
type Reconciler struct {
	orchestrate.Reconciler
	Publisher *Publisher
}

// SelectTenants implements orchestrate.Reconciler.
func (r Reconciler) SelectTenants(ctx context.Context, request reconcile.Request) ([]config.Tenant, error) {
	tenants, err := r.Reconciler.SelectTenants(ctx, request)
	if err != nil {
		r.publish(ctx, request, nil, err)
	}
	return tenants, err
}

// Reconcile implements orchestrate.Reconciler.
func (r Reconciler) Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error) {
	results, err := r.Reconciler.Reconcile(ctx, request)
	r.publish(ctx, request, results, err)
	return results, err
}

func (r Reconciler) publish(ctx context.Context, request reconcile.Request, results []reconcile.Result, err error) {
	op := request.Operation
	if op.Mode != operation.ModeApply {
		return
	}
	var notices []Notice
	for _, result := range results {
		s := summary.Summarize(result, op).AddRunError(err)
		notices = append(notices, DescribeWrites(s, op)...)
		notices = append(notices, DescribeProblems(s, op)...)
	}
	if len(results) == 0 && err != nil { // a delivery could not be opened
		tenants, _ := request.Tenants.ListSelected()
		for _, tenant := range tenants {
			notices = append(notices, DescribeProblems(summary.Summary{Tenant: tenant.Name, Err: err}, op)...)
		}
	}
	r.Publisher.Publish(ctx, notices...)
}

// PublishVerdicts publishes the results that a orchestrate.Runner reports.
func (p *Publisher) PublishVerdicts(ctx context.Context, results []orchestrate.Result) {
	var notices []Notice
	for _, result := range results {
		notices = append(notices, DescribeVerdict(result)...)
	}
	p.Publish(ctx, notices...)
}

// RecordNotified implements Options.RecordNotified for tenants.
func RecordNotified(
	ctx context.Context,
	reconciler orchestrate.Reconciler,
	tenants config.TenantSelector,
	updates map[string]state.Notified,
) map[string]state.Notified {
	isUpdated := func(tenant string) bool { return updates[tenant] != nil }
	request := reconcile.Request{
		Tenants:       config.FilteredSelector{TenantSelector: tenants, IsSelected: isUpdated},
		Operation:     operation.Operation{Kind: operation.RecordNotified},
		TenantOptions: map[string]reconcile.TenantOptions{},
	}
	for tenant, update := range updates {
		request.TenantOptions[tenant] = reconcile.TenantOptions{Notified: update}
	}
	results, _ := reconciler.Reconcile(ctx, request) // each tenant has its own error
	earlier := map[string]state.Notified{}
	for _, result := range results {
		if attempt := result.GetLastAttempt(); attempt.Err == nil {
			earlier[result.Tenant] = attempt.Plan.Subject.Notified
		}
	}
	return earlier
}
