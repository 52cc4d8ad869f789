package orchestrate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// waves is a run that delivers shared changes.
//
// It first delivers the tenants' own changes. Those plans also list the shared changes, and only these are admitted to
// the waves: whatever is saved later has other fingerprints, and waits for a run that starts at the first wave.
type waves struct {
	*run

	// admitted has the fingerprints of the shared edits that the run delivers.
	admitted map[string]bool
	// isDeferred has the tenants that get nothing before their wave, because their own changes cannot go separately.
	isDeferred map[string]bool
	// wasMonitored has the tenants whose shared change this run has verified. Only those are rolled back by it.
	wasMonitored map[string]bool
	// hasWaited reports that time has passed since the tenants were last planned.
	hasWaited bool
	// isInconclusive reports that a tenant which should have given evidence has given none.
	isInconclusive bool
}

// errStopped ends the waves. The tenants' results say why.
var errStopped = errors.New("the waves stopped")

func newWaves(r *run) *waves {
	r.options.RollbackOnFailure = cmp.Or(r.options.RollbackOnFailure, new(true))
	return &waves{run: r, admitted: map[string]bool{}, isDeferred: map[string]bool{}, wasMonitored: map[string]bool{}}
}

func (w *waves) execute(ctx context.Context) error {
	for _, tenant := range w.tenants {
		w.getResult(tenant.Name).Wave = tenant.Wave.Number
	}
	if err := w.validateWholeRun(ctx); err != nil {
		return err
	}
	err := w.deliverOwnChanges(ctx)
	for number := 1; err == nil && number <= w.tenants[0].Wave.Count; number++ {
		err = w.runWave(ctx, number)
	}
	w.markUnreached()
	if errors.Is(err, errStopped) {
		return nil
	}
	return err
}

// validateWholeRun applies --max-rollouts and a saved plan to all waves, before the first write.
func (w *waves) validateWholeRun(ctx context.Context) error {
	request := w.request
	if request.Operation.MaxRollouts == nil && request.Review == nil {
		return nil
	}
	request.Operation.Mode, request.Operation.Admission.Stage = operation.ModeDryRun, operation.StageShared
	if request.Operation.Kind == operation.Sync {
		request.Operation.Kind = operation.Apply
	}
	if err := w.deliver(ctx, request); err != nil {
		return err
	}
	for _, tenant := range w.tenants {
		// A saved plan has no value between the current and the reviewed one.
		w.isDeferred[tenant.Name] = request.Review != nil && len(w.progress[tenant.Name].SharedChanges) > 0
		w.results[tenant.Name].Delivery = reconcile.Result{}
	}
	return nil
}

// deliverOwnChanges also delivers the shared rotations, which must not wait for a bake.
func (w *waves) deliverOwnChanges(ctx context.Context) error {
	for index, recorded := range w.readRecords(ctx, w.tenants) {
		// Without a record there are no keys to compare, and new names change every pod template but no key.
		tenant := w.tenants[index]
		if !recorded.hasRevisions || recorded.names != tenant.Names {
			w.isDeferred[tenant.Name] = true
		}
	}
	tenants := w.selectTenants(func(tenant config.Tenant) bool { return !w.isDeferred[tenant.Name] })
	if err := w.deliverStage(ctx, tenants, operation.StageOwn); err != nil {
		return err
	}
	for _, progress := range w.progress {
		for _, change := range progress.SharedChanges {
			if change.IsPendingEdit() {
				w.admitted[change.Fingerprint] = true
			}
		}
	}
	hasOwnChange := func(tenant config.Tenant) bool { return w.progress[tenant.Name].Own.IsPending() }
	editedTenants := w.selectTenants(hasOwnChange)
	rotatedTenants, err := w.deliverRotations(ctx, tenants)
	w.superviseOwnChanges(ctx, editedTenants, w.options)
	w.superviseOwnChanges(ctx, slices.DeleteFunc(rotatedTenants, func(tenant config.Tenant) bool {
		return slices.ContainsFunc(editedTenants, func(edited config.Tenant) bool { return edited.Name == tenant.Name })
	}), w.omitBake())
	return cmp.Or(ctx.Err(), err)
}

// deliverRotations gives a shared rotation to the first wave and, once those pods are ready, to everyone.
// It returns the tenants whose rotation is still to be verified.
func (w *waves) deliverRotations(ctx context.Context, tenants []config.Tenant) ([]config.Tenant, error) {
	isRotation := func(change resolve.SharedChange) bool { return change.IsRotation }
	pending := slices.DeleteFunc(slices.Clone(tenants), func(tenant config.Tenant) bool {
		return !slices.ContainsFunc(w.progress[tenant.Name].SharedChanges, isRotation)
	})
	if len(pending) == 0 {
		return nil, nil
	}
	firstWave, isFrozen := math.MaxInt, map[string]bool{}
	for _, tenant := range tenants {
		isFrozen[tenant.Name] = w.progress[tenant.Name].IsFrozen
		if !isFrozen[tenant.Name] {
			firstWave = min(firstWave, tenant.Wave.Number)
		}
	}
	isLater := func(tenant config.Tenant) bool { return tenant.Wave.Number > firstWave || isFrozen[tenant.Name] }
	canaries := slices.DeleteFunc(slices.Clone(tenants), isLater)
	if err := w.deliverStage(ctx, canaries, operation.StageRotations); err != nil {
		return nil, err
	}
	failedTenant := w.awaitReadiness(ctx, canaries)
	if failedTenant != "" {
		w.stop("a shared rotation has failed in " + failedTenant + "; a run that names this tenant delivers it")
		return canaries, errStopped
	}
	pending = slices.DeleteFunc(pending, func(tenant config.Tenant) bool { return !isLater(tenant) })
	return slices.Concat(canaries, pending), w.deliverStage(ctx, pending, operation.StageRotations)
}

// awaitReadiness returns a tenant whose latest change is a rotation that has failed, or "". It records nothing.
func (w *waves) awaitReadiness(ctx context.Context, tenants []config.Tenant) string {
	changes := make([]Change, len(tenants))
	for index, tenant := range tenants {
		changes[index] = w.newChange(tenant)
	}
	failedTenants, _ := parallel.Map(len(changes), changes, func(change Change) (string, error) {
		own := change.Progress.Own
		if !own.IsPending() || change.Progress.IsProposed {
			return "", nil
		}
		untilReady := verify.Options{Timeout: w.options.getDurations(change.Tenant).Timeout}
		apps := w.await(ctx, change.describe(own), untilReady, nil)
		// An edit that is unverified too is the more likely cause, and is rolled back by itself.
		if apps.HasFailed() && slices.Equal(own.Revisions.ListAll(), []int{change.Progress.Revision}) {
			return change.Tenant.Name, nil
		}
		return "", nil
	})
	return cmp.Or(failedTenants...)
}

func (w *waves) omitBake() Options {
	options := w.options
	options.BakeTime = new(time.Duration(0))
	return options
}

// superviseOwnChanges does nothing for changes that only a merge will deploy.
func (w *waves) superviseOwnChanges(ctx context.Context, tenants []config.Tenant, options Options) {
	if w.options.Proposes {
		return
	}
	w.hasWaited = w.hasWaited || slices.ContainsFunc(tenants, func(tenant config.Tenant) bool {
		return w.progress[tenant.Name].Own.IsPending()
	})
	w.superviseAll(ctx, tenants, options)
}

func (w *waves) deliverStage(ctx context.Context, tenants []config.Tenant, stage operation.Stage) error {
	if len(tenants) == 0 {
		return nil
	}
	request := w.request
	request.Tenants = selectOnly(request, tenants)
	request.Operation.MaxRollouts = nil
	request.Operation.Verification = operation.VerificationRequired
	if w.options.Proposes && stage != operation.StageShared {
		request.Operation.Verification = operation.VerificationNone
	}
	request.Operation.Admission = operation.Admission{Stage: stage, Fingerprints: w.admitted}
	err := w.deliver(ctx, request)
	for _, tenant := range tenants {
		w.results[tenant.Name].markMonitored()
		if err == nil {
			w.markDelivered(tenant.Name, stage)
		}
	}
	return cmp.Or(err, ctx.Err())
}

// markDelivered keeps only the shared changes that the stage has not brought to the tenant.
func (w *waves) markDelivered(tenant string, stage operation.Stage) {
	delete(w.isDeferred, tenant)
	progress, isPlanned := w.progress[tenant]
	if !isPlanned || stage == operation.StageOwn {
		return
	}
	progress.SharedChanges = slices.DeleteFunc(slices.Clone(progress.SharedChanges), func(c resolve.SharedChange) bool {
		return c.IsRotation || progress.IsAdmitted && c.IsPendingEdit()
	})
	w.progress[tenant] = progress
}

func (w *waves) selectTenants(isSelected func(config.Tenant) bool) []config.Tenant {
	return slices.DeleteFunc(slices.Clone(w.tenants), func(tenant config.Tenant) bool { return !isSelected(tenant) })
}

func (w *waves) readRecords(ctx context.Context, tenants []config.Tenant) []record {
	records, _ := observe.ReadStates(ctx, w.Verifier.Clusters, tenants, newRecord)
	return records
}

// awaitsEdit reports whether the tenant has yet to get something that its wave brings.
func (w *waves) awaitsEdit(tenant config.Tenant) bool {
	return w.isDeferred[tenant.Name] || slices.ContainsFunc(w.progress[tenant.Name].SharedChanges, w.isUndelivered)
}

// awaitsOnlyVerdict reports whether the tenant has all that its wave brings, and has yet to pass with it.
func (w *waves) awaitsOnlyVerdict(tenant config.Tenant) bool {
	return w.progress[tenant.Name].Shared.IsPending() && !w.awaitsEdit(tenant)
}

func (w *waves) isUndelivered(change resolve.SharedChange) bool {
	return change.RejectedBy == "" || w.admitted[change.Fingerprint]
}

// stop gives the reason to each tenant that the waves have not reached.
func (w *waves) stop(reason string) {
	for _, tenant := range w.selectTenants(w.awaitsEdit) {
		w.results[tenant.Name].StopReason = reason
	}
}

func (w *waves) markUnreached() {
	for _, tenant := range w.selectTenants(w.awaitsEdit) {
		result := w.results[tenant.Name]
		if !hasActed(result.Delivery) && result.Outcome.merge(OutcomeUnchanged) == OutcomeUnchanged {
			result.Delivery = reconcile.Result{}
		}
		result.Outcome = result.Outcome.merge(OutcomeNotStarted)
	}
}
