package orchestrate

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// runStep delivers to the step's tenants, and verifies them while it monitors the tenants that have the change already.
// A tenant that cannot be delivered stops neither the others nor the next wave.
func (w *waves) runStep(ctx context.Context, current step) error {
	earlier := w.listEarlierChanges(ctx, current)
	receivers := slices.DeleteFunc(slices.Clone(current.tenants), w.awaitsOnlyVerdict)
	if slices.ContainsFunc(receivers, w.awaitsEdit) {
		if err := w.concludeStep(ctx, current.label, nil, earlier); err != nil {
			return err
		}
		w.report(current.label.at(StageDelivering, 0, len(receivers)))
	}
	err := w.deliverStage(ctx, receivers, operation.StageShared)
	var changes []Change
	isProposed := false
	for _, tenant := range current.tenants {
		change := w.newChange(tenant)
		if change.Progress.Shared.IsPending() {
			changes, isProposed = append(changes, change), isProposed || change.Progress.IsProposed
		}
	}
	switch {
	case err != nil || len(changes) == 0:
		return err
	case isProposed:
		return errStopped
	default:
		return w.concludeStep(ctx, current.label, changes, earlier)
	}
}

// listEarlierChanges returns the tenants outside of the step that run an admitted change.
func (w *waves) listEarlierChanges(ctx context.Context, current step) []Change {
	candidates := w.selectTenants(func(tenant config.Tenant) bool {
		hasWave := len(w.progress[tenant.Name].Shared.Revisions) > 0
		return hasWave && len(w.admitted) > 0 && tenant.Wave.Number <= current.label.Wave && !current.contains(tenant)
	})
	var changes []Change
	for index, recorded := range w.readRecords(ctx, candidates) {
		if recorded.hasReceived(w.admitted) {
			changes = append(changes, w.newChange(candidates[index]))
		}
	}
	return changes
}

// concludeStep verifies changes, and acts on the verdicts. Of earlier only a failure matters.
func (w *waves) concludeStep(ctx context.Context, label Progress, changes, earlier []Change) error {
	all := slices.Concat(changes, earlier)
	results, err := w.verifyStep(ctx, label, all, len(changes))
	w.hasWaited = w.hasWaited || len(changes) > 0
	for _, change := range changes {
		w.wasMonitored[change.Tenant.Name] = true
	}
	switch {
	case ctx.Err() != nil && len(changes) == 0: // no tenant's result would report the interruption
		return ctx.Err()
	case ctx.Err() != nil:
		for _, change := range changes {
			w.results[change.Tenant.Name].merge(Result{Outcome: OutcomeUnverified, Err: ctx.Err()})
		}
		return errStopped
	case slices.ContainsFunc(results, verify.Result.HasFailed):
		w.rollBackWaves(ctx, label, all, results)
		return cmp.Or(err, errStopped)
	case err != nil, len(changes) == 0:
		return err
	default:
		return w.recordStep(ctx, label, changes, results[:len(changes)])
	}
}

// recordStep records verdicts without a failure, and decides whether the waves go on.
func (w *waves) recordStep(ctx context.Context, label Progress, changes []Change, results []verify.Result) error {
	passedCount, mustStop := 0, false
	errs := parallel.Each(len(changes), changes, func(index int, change Change) error {
		return w.record(ctx, change, buildSharedConclusion(change, results[index]))
	})
	var concluded []Result
	for index, apps := range results {
		result := newResult(changes[index], apps, false)
		result.Err = errs[index]
		concluded = append(concluded, result)
		if result.Outcome == OutcomePassed {
			passedCount++
		}
		isBlocked := apps.HasCause(verify.CauseBlocked, verify.CauseNewImage, verify.CauseUnreadable)
		w.isInconclusive = w.isInconclusive || isBlocked || label.IsExtraCanary && !hasAnyPassed(apps)
		mustStop = mustStop || result.Err != nil || apps.HasCause(verify.CauseAwaitsOperator, verify.CauseReplaced)
	}
	w.addResults(concluded)
	w.report(label.at(StagePassed, passedCount, len(changes)))
	if mustStop {
		return errStopped
	}
	return nil
}

func hasAnyPassed(apps verify.Result) bool {
	return slices.ContainsFunc(apps, func(app verify.AppResult) bool { return app.Verdict == state.VerdictPassed })
}

func buildSharedConclusion(change Change, apps verify.Result) state.Conclusion {
	conclusion := apps.BuildConclusion(change.Progress.Shared.Revisions)
	conclusion.IsShared = true
	return conclusion
}

func (w *waves) addResults(results []Result) {
	for index, result := range results {
		w.results[result.Tenant].merge(result)
		results[index].Wave = w.results[result.Tenant].Wave
	}
	w.reportResults(results...)
}
