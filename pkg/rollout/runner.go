// Package rollout delivers a change wave by wave: it waits for each wave's pods, lets them bake, and rolls the wave
// back if they fail. It only calls the Reconciler, and keeps its progress in the tenants' state.
package rollout

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
)

// Runner has no mutable state.
type Runner struct {
	Reconciler Reconciler
	Inspector  *inspect.Inspector
	// ReportProgress is called from one goroutine at a time. It may be nil.
	ReportProgress func(Progress)
}

// Reconciler is implemented by *reconcile.Reconciler.
type Reconciler interface {
	SelectTenants(ctx context.Context, request reconcile.Request) ([]config.Tenant, error)
	Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error)
}

// Options control a run.
type Options struct {
	// UsesWaves makes the run go wave by wave and roll back on failure, if the tenants have waves.
	// Otherwise the request's tenants are one wave that does not bake.
	UsesWaves bool
	// NoWait makes a run without waves end with its delivery.
	NoWait            bool
	RollbackOnFailure bool
	// Timeout overrides the configured one, unless it is zero.
	Timeout time.Duration
}

// Outcome is how a tenant's rollout ended.
type Outcome string

// The outcomes. OutcomeWaiting means that no changed app could be verified, because each awaits a sync in Argo CD.
const (
	OutcomeNotStarted Outcome = "not-started"
	OutcomeUnchanged  Outcome = "unchanged"
	OutcomePassed     Outcome = "passed"
	OutcomeWaiting    Outcome = "waiting"
	OutcomeFailed     Outcome = "failed"
	OutcomeRolledBack Outcome = "rolled-back"
)

// Result is one tenant's part of a run.
type Result struct {
	Tenant string
	// Wave is 0 in a run without waves.
	Wave int
	// Outcome is empty if the run did not wait.
	Outcome Outcome
	// Delivery has no attempts if the tenant's wave did not start, and Rollback none unless it was rolled back.
	Delivery, Rollback reconcile.Result
	// Notes describe the changed apps that did not become healthy, and did not count as failures.
	Notes []string
	// Err is why the rollout failed, or could not be watched or recorded.
	Err error
}

// run is the state of one call of Run.
type run struct {
	*Runner

	request reconcile.Request
	options Options
	// gate is nil in a run without waves.
	gate    *gate
	tenants []config.Tenant
	results map[string]*Result
}

// Run returns a result for each of the request's tenants, sorted by name. They are valid even if the error stopped the
// run. For a preview or a dry run it plans all waves at once, and waits for nothing.
func (r *Runner) Run(ctx context.Context, request reconcile.Request, options Options) ([]Result, error) {
	current := &run{Runner: r, request: request, options: options, results: map[string]*Result{}}
	var err error
	if options.NoWait && !current.hasLocalWaves() {
		err = current.reconcileUnwatched(ctx, request)
	} else if err = current.selectTenants(ctx); err == nil {
		err = current.runWaves(ctx)
	}
	results := make([]Result, 0, len(current.results))
	for _, tenant := range slices.Sorted(maps.Keys(current.results)) {
		results = append(results, *current.results[tenant])
	}
	return results, err
}

// hasLocalWaves does not pull. If a pull brings the first waves, shared sources stay at their recorded versions until
// the next run.
func (r *run) hasLocalWaves() bool {
	return r.options.UsesWaves && r.request.Tenants.HasWaves()
}

// selectTenants lets the deliveries pull first, because that can change the waves.
func (r *run) selectTenants(ctx context.Context) (err error) {
	if r.tenants, err = r.Reconciler.SelectTenants(ctx, r.request); err != nil {
		return err
	}
	hasWaves := r.options.UsesWaves && len(r.tenants) > 0 && r.tenants[0].Rollout != nil
	for _, tenant := range r.tenants {
		r.results[tenant.Name] = &Result{Tenant: tenant.Name, Outcome: OutcomeNotStarted}
		if hasWaves {
			r.results[tenant.Name].Wave = tenant.Rollout.Wave
		}
	}
	if !hasWaves {
		return nil
	}
	fleet, err := r.request.Tenants.ListAll()
	if err == nil {
		r.gate, err = newGate(ctx, r.Inspector, fleet, r.tenants, r.request.TenantOptions)
	}
	return err
}

func (r *run) runWaves(ctx context.Context) error {
	request := r.request
	if r.gate != nil {
		request.Operation.Versions.Admitted = r.gate.listCandidates()
	}
	if request.Operation.Mode != operation.ModeApply || r.gate == nil && r.options.NoWait {
		return r.reconcileUnwatched(ctx, request)
	}
	if r.gate == nil {
		_, err := r.runWave(ctx, r.newWave(0, r.tenants), request)
		return err
	}
	if request.Operation.MaxRollouts != nil ||
		request.Review != nil { // both apply to the whole run, before its first write
		request.Operation.Mode = operation.ModeDryRun
		if request.Operation.Kind == operation.Sync {
			request.Operation.Kind = operation.Apply
		}
		if results, err := r.Reconciler.Reconcile(ctx, request); err != nil {
			r.storeDeliveries(results)
			return err
		}
	}
	for number := 1; number <= r.tenants[0].Rollout.WaveCount; number++ {
		wave := r.newWave(
			number,
			slices.DeleteFunc(
				slices.Clone(r.tenants),
				func(tenant config.Tenant) bool { return tenant.Rollout.Wave != number },
			),
		)
		if len(wave.tenants) == 0 {
			continue
		}
		request := r.request
		var err error
		if request.Operation.Versions.Admitted, err = r.gate.admit(ctx, wave, r.report); err != nil {
			return err
		}
		if mayContinue, err := r.runWave(ctx, wave, request); !mayContinue || err != nil {
			return err
		}
	}
	return nil
}

func (r *run) reconcileUnwatched(ctx context.Context, request reconcile.Request) error {
	results, err := r.Reconciler.Reconcile(ctx, request)
	r.storeDeliveries(results)
	for _, result := range r.results {
		result.Outcome = ""
	}
	return err
}

// storeDeliveries also adds the tenants that a pull has brought in.
func (r *run) storeDeliveries(results []reconcile.Result) {
	for _, result := range results {
		r.results[result.Tenant] = cmp.Or(
			r.results[result.Tenant],
			&Result{Tenant: result.Tenant, Outcome: OutcomeNotStarted},
		)
		r.results[result.Tenant].Delivery = result
	}
}

func (r *run) report(progress Progress) {
	if r.ReportProgress != nil {
		r.ReportProgress(progress)
	}
}
