package rollout

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
)

// Stage is what a wave is doing.
type Stage string

// The stages, in their order. StageQueued waits for the earlier waves of other shards.
const (
	StageQueued      Stage = "waiting for other shards"
	StageDelivering  Stage = "delivering"
	StageRollingOut  Stage = "rolling out"
	StageBaking      Stage = "baking"
	StageRollingBack Stage = "rolling back"
	StagePassed      Stage = "passed"
)

// Progress describes a wave while it runs. Wave and WaveCount are 0 in a run without waves.
type Progress struct {
	Wave, WaveCount int
	Stage           Stage
	// DoneCount of TotalCount tenants have completed the stage.
	DoneCount, TotalCount int
	// Deadline is when a bake ends.
	Deadline time.Time
}

// wave is this run's part of one wave.
type wave struct {
	number, count     int
	tenants           []config.Tenant
	timeout, bakeTime time.Duration
}

func (r *run) newWave(number int, tenants []config.Tenant) wave {
	w := wave{number: number, tenants: tenants, timeout: config.DefaultRolloutTimeout}
	if len(tenants) > 0 && tenants[0].Rollout != nil {
		if w.timeout = tenants[0].Rollout.Timeout; number > 0 {
			w.count, w.bakeTime = tenants[0].Rollout.WaveCount, tenants[0].Rollout.BakeTime
		}
	}
	w.timeout = cmp.Or(r.options.Timeout, w.timeout)
	return w
}

func (w wave) newProgress(stage Stage, doneCount, totalCount int) Progress {
	return Progress{Wave: w.number, WaveCount: w.count, Stage: stage, DoneCount: doneCount, TotalCount: totalCount}
}

// change is a tenant's delivered and unverified change.
type change struct {
	tenant config.Tenant
	plan   plan.Plan
}

// runWave delivers, waits and records the verdict. A tenant that cannot be delivered stops neither the others nor the next wave.
func (r *run) runWave(ctx context.Context, w wave, request reconcile.Request) (mayContinue bool, err error) {
	r.report(w.newProgress(StageDelivering, 0, len(w.tenants)))
	if request.Policy.TrackRollout = true; w.number > 0 {
		request.SelectTenants, request.MaxRollouts = r.selectOnly(w.tenants), nil
	}
	results, err := r.Reconciler.Reconcile(ctx, request)
	if r.storeDeliveries(results); err != nil {
		return false, err
	}
	changes := r.listChanges(w)
	if len(changes) == 0 {
		return ctx.Err() == nil, nil
	}
	verdicts := r.watch(ctx, w, changes)
	for index, verdict := range verdicts {
		result := r.results[changes[index].tenant.Name]
		result.Outcome, result.Notes, result.Err = verdict.outcome, verdict.notes, verdict.err
	}
	if slices.ContainsFunc(verdicts, func(v verdict) bool { return v.isCausedByChange }) && ctx.Err() == nil {
		return false, r.rollBack(ctx, w, changes, verdicts)
	}
	var passed []change
	for index, verdict := range verdicts {
		if verdict.outcome == OutcomePassed {
			passed = append(passed, changes[index])
		}
	}
	if len(passed) == 0 || slices.ContainsFunc(verdicts, func(v verdict) bool { return v.err != nil }) {
		return false, nil
	}
	r.report(w.newProgress(StagePassed, len(passed), len(changes)))
	return true, r.finish(ctx, passed)
}

func (r *run) listChanges(w wave) []change {
	var changes []change
	for _, tenant := range w.tenants {
		result := r.results[tenant.Name]
		if len(result.Delivery.Attempts) == 0 { // a pull has removed it
			continue
		}
		attempt := result.Delivery.GetLastAttempt()
		if r.request.Policy.Goal == plan.GoalRollback { // it is watched, but not recorded as a change to undo
			attempt.Plan.Progress.Apps = listRollingApps(result.Delivery)
		}
		switch {
		case attempt.Err != nil:
			result.Outcome = OutcomeFailed
		case attempt.Plan.Progress.IsDeploying():
			changes = append(changes, change{tenant, attempt.Plan})
		default:
			result.Outcome = OutcomeUnchanged
		}
	}
	return changes
}

func listRollingApps(result reconcile.Result) []string {
	var apps []string
	for _, attempt := range result.Attempts {
		apps = append(apps, attempt.Plan.ListRollingApps()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(apps)))
}

// finish records that the changes have passed.
func (r *run) finish(ctx context.Context, changes []change) error {
	results, err := r.reconcileGoal(ctx, plan.GoalFinishRollout, changes, func(p plan.Plan) int { return p.GetResultingRevision() })
	for _, result := range results {
		r.results[result.Tenant].Err = result.GetLastAttempt().Err
	}
	return err
}

// rollBack returns every changed tenant of a wave to its base revision, or without waves only the failed ones.
func (r *run) rollBack(ctx context.Context, w wave, changes []change, verdicts []verdict) error {
	var rejected, passed []change
	for index, verdict := range verdicts {
		switch {
		case w.number == 0 && verdict.outcome == OutcomePassed:
			passed = append(passed, changes[index])
		case changes[index].plan.Progress.BaseRevision == 0: // a new tenant has nothing to return to
		case w.number > 0 || verdict.isCausedByChange && r.options.RollbackOnFailure:
			rejected = append(rejected, changes[index])
		}
	}
	if len(rejected) > 0 {
		r.report(w.newProgress(StageRollingBack, 0, len(rejected)))
	}
	results, err := r.reconcileGoal(ctx, plan.GoalRollback, rejected, func(p plan.Plan) int { return p.Progress.BaseRevision })
	for _, rollback := range results {
		result := r.results[rollback.Tenant]
		if result.Rollback, result.Outcome = rollback, OutcomeRolledBack; rollback.GetLastAttempt().Err != nil {
			result.Outcome = OutcomeFailed
			result.Err = errors.Join(result.Err, usererror.New("the rollback failed: %w", rollback.GetLastAttempt().Err))
		}
	}
	return errors.Join(err, r.finish(ctx, passed))
}

func (r *run) reconcileGoal(ctx context.Context, goal plan.Goal, changes []change, getRevision func(plan.Plan) int) ([]reconcile.Result, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	tenants, revisions := make([]config.Tenant, len(changes)), make(map[string]int, len(changes))
	for index, change := range changes {
		tenants[index], revisions[change.tenant.Name] = change.tenant, getRevision(change.plan)
	}
	request := reconcile.Request{
		SelectTenants: r.selectOnly(tenants), Deliveries: r.request.Deliveries, Revisions: revisions,
		Policy: plan.Policy{Goal: goal, WriteSecrets: true, AllowEmpty: true, HintFlags: r.request.Policy.HintFlags},
	}
	if goal == plan.GoalFinishRollout {
		request.Deliveries = nil
	}
	return r.Reconciler.Reconcile(ctx, request)
}

// selectOnly returns a selection of those of the request's tenants that are named in tenants.
func (r *run) selectOnly(tenants []config.Tenant) func() ([]config.Tenant, error) {
	isSelected := make(map[string]bool, len(tenants))
	for _, tenant := range tenants {
		isSelected[tenant.Name] = true
	}
	return func() ([]config.Tenant, error) {
		all, err := r.request.SelectTenants()
		return slices.DeleteFunc(all, func(tenant config.Tenant) bool { return !isSelected[tenant.Name] }), err
	}
}
