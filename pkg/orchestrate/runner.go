// Package orchestrate delivers changes, has them verified, and rolls back those that fail. A tenant's own change goes by
// itself, and a shared one wave by wave. It writes only through the Reconciler, and keeps its progress in the tenants'
// state.
package orchestrate

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Runner has no mutable state.
type Runner struct {
	Reconciler Reconciler
	Verifier   verify.Verifier
	// ReportProgress may be nil. ReportResults may be too. It gets a tenant's result at a failure, before the
	// rollback, and at each conclusion, where a wave's come together. Both are called concurrently.
	ReportProgress func(Progress)
	ReportResults  func([]Result)
}

// Reconciler is implemented by *reconcile.Reconciler.
type Reconciler interface {
	SelectTenants(ctx context.Context, request reconcile.Request) ([]config.Tenant, error)
	Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error)
}

// Options control a run.
type Options struct {
	// UsesWaves makes the run deliver shared changes, if the tenants have waves. It then also waits.
	UsesWaves bool
	// Proposes means that the commits go to a review branch, so that a run takes one step and cannot wait for it.
	Proposes bool
	Waits    bool
	// RollbackOnFailure applies to a tenant's own change. If it is nil, only a run in waves rolls back and bakes.
	RollbackOnFailure *bool
	// Timeout and BakeTime override the configured ones, unless they are nil.
	Timeout, BakeTime *time.Duration
}

func (o Options) rollsBack() bool { return o.RollbackOnFailure != nil && *o.RollbackOnFailure }

// getDurations returns those of a change of the tenant, and its health checks.
func (o Options) getDurations(tenant config.Tenant) verify.Options {
	configured := tenant.Verification
	durations := verify.Options{Timeout: configured.Timeout, BakeTime: configured.BakeTime, Checks: configured.Checks}
	if o.RollbackOnFailure == nil {
		durations.BakeTime = 0
	}
	durations.Timeout = *cmp.Or(o.Timeout, &durations.Timeout)
	durations.BakeTime = *cmp.Or(o.BakeTime, &durations.BakeTime)
	return durations
}

// run is the state of one call of Run.
type run struct {
	*Supervisor

	request reconcile.Request
	// tenants are the selected ones, sorted by name.
	tenants []config.Tenant
	results map[string]*Result
	// progress has that of each tenant's latest plan, unless it could not be planned or delivered.
	progress map[string]plan.Progress
}

// Run returns a result for each of the request's tenants, sorted by name. They are valid even if the error stopped the
// run. For a preview or a dry run it plans all waves at once, and waits for nothing.
func (r *Runner) Run(ctx context.Context, request reconcile.Request, options Options) ([]Result, error) {
	current := &run{
		Supervisor: r.NewSupervisor(options),
		request:    request,
		results:    map[string]*Result{},
		progress:   map[string]plan.Progress{},
	}
	err := current.execute(ctx)
	results := make([]Result, 0, len(current.results))
	for _, tenant := range slices.Sorted(maps.Keys(current.results)) {
		results = append(results, *current.results[tenant])
	}
	return results, err
}

func (r *run) execute(ctx context.Context) error {
	// This does not pull. If a pull brings the first waves, shared changes wait for the next run.
	hasWaves := r.options.UsesWaves && r.request.Tenants.HasWaves()
	if hasWaves {
		var err error
		if r.tenants, err = r.Reconciler.SelectTenants(ctx, r.request); err != nil {
			return err
		}
		hasWaves = len(r.tenants) > 0 && r.tenants[0].Wave != nil
	}
	request := r.request
	switch isApplied := request.Operation.Mode == operation.ModeApply; {
	case hasWaves && isApplied:
		return newWaves(r).execute(ctx)
	case hasWaves:
		request.Operation.Admission.Stage = operation.StageShared
		return r.deliver(ctx, request)
	case isApplied && (r.options.Waits || request.Operation.Kind == operation.Rollback):
		return r.deliverAndSupervise(ctx)
	default:
		return r.deliver(ctx, request)
	}
}

func (r *run) deliverAndSupervise(ctx context.Context) error {
	request := r.request
	if r.options.Waits {
		request.Operation.Verification = operation.VerificationRequired
	}
	err := r.deliver(ctx, request)
	if err == nil {
		r.tenants, err = r.request.Tenants.ListSelected()
	}
	switch {
	case err != nil:
	case r.options.Waits:
		r.superviseAll(ctx, r.tenants, r.options)
	default:
		r.unblockRollbacks(ctx)
	}
	return err
}

// deliver reconciles, and adds the attempts to the tenants' results.
func (r *run) deliver(ctx context.Context, request reconcile.Request) error {
	deliveries, err := r.Reconciler.Reconcile(ctx, request)
	for _, delivery := range deliveries {
		r.getResult(delivery.Tenant).addDelivery(delivery)
		delete(r.progress, delivery.Tenant)
		if attempt := delivery.GetLastAttempt(); IsVerifiable(attempt) {
			r.progress[delivery.Tenant] = attempt.Plan.Progress
		}
	}
	return err
}

// IsVerifiable reports whether the attempt delivered all that it planned. A rejected tenant still gets its rotations,
// and a rejected app does not keep the others from being verified.
func IsVerifiable(attempt reconcile.Attempt) bool {
	return attempt.Err == nil || attempt.IsRejected && (attempt.Plan.State != nil || attempt.Plan.HasRejectedApps())
}

// getResult also adds a tenant that a pull has brought in.
func (r *run) getResult(tenant string) *Result {
	r.results[tenant] = cmp.Or(r.results[tenant], &Result{Tenant: tenant})
	return r.results[tenant]
}

// newChange returns the tenant's delivered state.
func (r *run) newChange(tenant config.Tenant) Change {
	return Change{
		Tenant:   tenant,
		Request:  r.request,
		Delivery: r.getResult(tenant.Name).Delivery,
		Progress: r.progress[tenant.Name],
	}
}

// superviseAll concludes the tenants' own changes, each by itself.
func (r *run) superviseAll(ctx context.Context, tenants []config.Tenant, options Options) {
	var changes []Change
	for _, tenant := range tenants {
		change := r.newChange(tenant)
		if change.Progress.Own.IsPending() && !change.Progress.IsProposed {
			changes = append(changes, change)
		}
		r.getResult(tenant.Name).markMonitored()
	}
	counter := newProgressCounter(r.report, Progress{TotalCount: len(changes)})
	results := make([]Result, len(changes))
	errs := parallel.Each(len(changes), changes, func(index int, change Change) error {
		results[index] = r.supervise(ctx, change, options.getDurations(change.Tenant), counter)
		return nil
	})
	for index, result := range results {
		result.Err = cmp.Or(errs[index], result.Err)
		r.results[changes[index].Tenant.Name].merge(result)
	}
}

// unblockRollbacks looks once at the rollbacks that the run does not wait for, which terminates the syncs that would
// keep them from being deployed.
func (r *run) unblockRollbacks(ctx context.Context) {
	var changes []Change
	for _, tenant := range r.tenants {
		if change := r.newChange(tenant); change.isDeployedRollback() {
			changes = append(changes, change)
		}
	}
	parallel.Each(cluster.MaxInFlight, changes, func(_ int, change Change) error {
		apps := r.Verifier.Look(ctx, change.describe(change.selectRollback()), config.DefaultRolloutTimeout)
		result := r.results[change.Tenant.Name]
		result.Delivery = recordRefreshes(result.Delivery, apps)
		if slices.ContainsFunc(apps, func(app verify.AppResult) bool { return app.IsBehindRejectedSync }) {
			apps = slices.DeleteFunc(apps, func(app verify.AppResult) bool { return !app.IsBehindRejectedSync })
			result.merge(Result{Outcome: OutcomeUnverified, Apps: apps.Abandon()})
		}
		return nil
	})
}

// selectOnly returns a selection of those of the request's tenants that are named in tenants.
func selectOnly(request reconcile.Request, tenants []config.Tenant) config.TenantSelector {
	isSelected := make(map[string]bool, len(tenants))
	for _, tenant := range tenants {
		isSelected[tenant.Name] = true
	}
	return config.FilteredSelector{
		TenantSelector: request.Tenants,
		IsSelected:     func(tenant string) bool { return isSelected[tenant] },
	}
}
