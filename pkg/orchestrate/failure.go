package orchestrate

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// rollBackWaves takes the shared change back from the first wave that has a failure, from the later ones, and from the
// tenants in which no pod is ready with it. A failure of a tenant that passed in an earlier run only stops the waves,
// because too much else can have happened to it since.
func (w *waves) rollBackWaves(ctx context.Context, label Progress, changes []Change, results []verify.Result) {
	firstWave := math.MaxInt
	for index, change := range changes {
		if results[index].HasFailed() && w.wasMonitored[change.Tenant.Name] {
			firstWave = min(firstWave, change.Tenant.Wave.Number)
		}
	}
	isRejected, rejectedCount := make([]bool, len(changes)), 0
	for index, change := range changes {
		isUnproven := firstWave < math.MaxInt && len(results[index]) > 0 && !hasReadyApp(results[index])
		isAffected := change.Tenant.Wave.Number >= firstWave || isUnproven
		isRejected[index] = isAffected && len(change.listSharedRevisions()) > 0
		if isRejected[index] && change.hasEdit(change.listSharedRevisions()) {
			rejectedCount++
		}
	}
	if rejectedCount > 0 {
		w.report(label.at(StageRollingBack, 0, rejectedCount))
	}
	outcomes := make([]Result, len(changes))
	errs := parallel.Each(len(changes), changes, func(index int, change Change) error {
		outcomes[index] = newResult(change, results[index].Abandon(), isRejected[index])
		if isRejected[index] {
			w.rollBackTenant(ctx, change, &outcomes[index])
		}
		return nil
	})
	var concluded []Result
	for index, change := range changes {
		isUnfinished := change.Progress.Shared.IsPending() && w.wasMonitored[change.Tenant.Name]
		if isRejected[index] || results[index].HasFailed() || isUnfinished {
			outcomes[index].Err = errors.Join(outcomes[index].Err, errs[index])
			concluded = append(concluded, outcomes[index])
		}
	}
	w.addResults(concluded)
}

func hasReadyApp(apps verify.Result) bool {
	return slices.ContainsFunc(apps, func(app verify.AppResult) bool {
		return app.Verdict == state.VerdictPassed || app.Health == status.HealthReady
	})
}

// rollBackTenant takes back all that is unverified if the tenant's own pods have failed. Otherwise it takes back only the
// shared keys of its latest wave.
func (w *waves) rollBackTenant(ctx context.Context, change Change, result *Result) {
	selection := reconcile.TenantOptions{Revisions: change.listSharedRevisions()}
	if result.Apps.HasFailed() {
		w.reportFailure(change, result.Apps)
	} else {
		selection.Revisions, selection.OnlyShared = selection.Revisions[len(selection.Revisions)-1:], true
	}
	w.rollBack(ctx, change, selection, buildSharedConclusion(change, result.Apps), result)
}
