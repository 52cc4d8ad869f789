package rollout

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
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

// runWave delivers, waits and records the verdict. A tenant that cannot be delivered stops neither the others nor the
// next wave.
func (r *run) runWave(ctx context.Context, w wave, request reconcile.Request) (mayContinue bool, err error) {
	r.report(w.newProgress(StageDelivering, 0, len(w.tenants)))
	request.Operation.AwaitsRollout = true
	if w.number > 0 {
		request.Tenants, request.Operation.MaxRollouts = r.selectOnly(w.tenants), nil
	}
	results, err := r.Reconciler.Reconcile(ctx, request)
	r.storeDeliveries(results)
	if err != nil {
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
	return true, r.finishRollout(ctx, passed)
}

func (r *run) listChanges(w wave) []change {
	var changes []change
	for _, tenant := range w.tenants {
		result := r.results[tenant.Name]
		if len(result.Delivery.Attempts) == 0 { // a pull has removed it
			continue
		}
		attempt := result.Delivery.GetLastAttempt()
		if r.request.Operation.Kind == operation.Rollback { // it is watched, but not recorded as a change to undo
			attempt.Plan.Progress.Apps = listRollingApps(result.Delivery)
		}
		deliversOnlyRotation := attempt.IsRejected && attempt.Plan.State != nil
		switch {
		case attempt.Err != nil && !deliversOnlyRotation:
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
