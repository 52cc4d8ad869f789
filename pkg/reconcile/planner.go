package reconcile

import (
	"cmp"
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// Planner reads and plans tenants, and finds what refers to their Secrets.
type Planner interface {
	NewLoader() *observe.Loader
	// PlanTenant returns a TenantPlan with the error, if there is one.
	PlanTenant(ctx context.Context, request observe.Request, review pipeline.Review) TenantPlan
	ListReferences(
		ctx context.Context, tenant config.Tenant, jobs []observe.SessionJob, secretNames []string, warn func(string),
	) (snapshot.References, error)
}

// TenantPlan is one tenant's plan with what applying it needs, or the reason why it has none.
type TenantPlan struct {
	Tenant config.Tenant
	Plan   plan.Plan
	Err    error
	// Rejection is pipeline.Decision.Rejection.
	Rejection error
	// IsRejected reports that Err or Rejection is an invalid document or a guard, which no retry resolves.
	IsRejected bool

	Payloads plan.Payloads
	// Sessions correspond to Plan.Deliveries by index.
	Sessions  []delivery.Session
	Server    string
	KnownApps []string
}

// pipelinePlanner implements Planner.
type pipelinePlanner struct{ *observe.Observer }

// PlanTenant retains nothing of the Snapshot that the plan does not need, because a fleet's would not fit in memory.
func (p pipelinePlanner) PlanTenant(ctx context.Context, request observe.Request, review pipeline.Review) TenantPlan {
	run, err := pipeline.Start(ctx, p.Observer, request)
	if err != nil {
		subject := plan.NewSubject(run.Snapshot, request.Operation, resolve.Resolution{})
		return TenantPlan{
			Tenant:    request.Tenant,
			Plan:      plan.Plan{Subject: subject},
			Err:       err,
			KnownApps: plan.ListKnownApps(run.Snapshot),
		}
	}
	decision, err := run.Decide(ctx, review)
	cause := cmp.Or(err, decision.Rejection)
	planned := TenantPlan{
		Tenant:     request.Tenant,
		Plan:       decision.Plan,
		Err:        err,
		Rejection:  decision.Rejection,
		IsRejected: cause != nil && !pipeline.IsReadError(cause) && !run.Snapshot.HasSourceError(cause),
		Payloads:   plan.CollectPayloads(run.Snapshot, decision.Resolution, decision.Plan),
		Server:     run.Snapshot.Server,
		KnownApps:  plan.ListKnownApps(run.Snapshot),
	}
	for _, binding := range run.Connection.Bindings[:len(decision.Plan.Deliveries)] {
		planned.Sessions = append(planned.Sessions, binding.Session)
	}
	return planned
}
