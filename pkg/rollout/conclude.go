package rollout

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
)

// finishRollout records that the changes have passed.
func (r *run) finishRollout(ctx context.Context, changes []change) error {
	results, err := r.reconcileChanges(ctx, operation.FinishRollout, changes, func(c change) reconcile.TenantOptions {
		return reconcile.TenantOptions{Revisions: []int{c.plan.GetResultingRevision()}}
	})
	for _, result := range results {
		r.results[result.Tenant].Err = result.GetLastAttempt().Err
	}
	return err
}

// rollBack takes back the change of every tenant of a wave or, without waves, those of the failed tenants.
func (r *run) rollBack(ctx context.Context, w wave, changes []change, verdicts []verdict) error {
	var rejected, passed []change
	for index, verdict := range verdicts {
		switch {
		case w.number == 0 && verdict.outcome == OutcomePassed:
			passed = append(passed, changes[index])
		case len(changes[index].plan.Progress.Revisions) == 0: // a new tenant has nothing to return to
		case w.number > 0 || verdict.isCausedByChange && r.options.RollbackOnFailure:
			rejected = append(rejected, changes[index])
		}
	}
	if len(rejected) > 0 {
		r.report(w.newProgress(StageRollingBack, 0, len(rejected)))
	}
	results, err := r.reconcileChanges(ctx, operation.Rollback, rejected, r.selectRollback)
	for _, rollback := range results {
		r.results[rollback.Tenant].recordRollback(rollback)
	}
	return errors.Join(err, r.finishRollout(ctx, passed))
}

// selectRollback also takes back what the run's earlier attempts delivered, because the pods saw it as one change.
func (r *run) selectRollback(c change) reconcile.TenantOptions {
	options := reconcile.TenantOptions{
		Revisions:   slices.Clone(c.plan.Progress.Revisions),
		KnownValues: map[string]payload.Payload{},
	}
	for _, attempt := range r.results[c.tenant.Name].Delivery.Attempts {
		maps.Copy(options.KnownValues, attempt.Overwritten)
		isRecorded := slices.ContainsFunc(attempt.Events, func(event plan.Event) bool {
			return event.Change.Kind == plan.KindState && event.Outcome == plan.OutcomeDone
		})
		if isRecorded {
			options.Revisions = append(options.Revisions, attempt.Plan.Progress.Revisions...)
		}
	}
	return options
}

func (r *Result) recordRollback(rollback reconcile.Result) {
	switch err := rollback.GetLastAttempt().Err; {
	case err == nil:
		r.Rollback, r.Outcome = rollback, OutcomeRolledBack
	case !errors.Is(err, resolve.ErrOnlyRotation):
		r.Rollback, r.Outcome = rollback, OutcomeFailed
		r.Err = errors.Join(r.Err, usererror.New("the rollback failed: %w", err))
	case r.Err != nil:
		r.Err = errors.Join(r.Err, usererror.New("nothing is rolled back: %w", err))
	}
}

func (r *run) reconcileChanges(
	ctx context.Context,
	kind operation.Kind,
	changes []change,
	getOptions func(change) reconcile.TenantOptions,
) ([]reconcile.Result, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	request := reconcile.Request{
		Operation: operation.Operation{
			Kind:         kind,
			LiftedGuards: []operation.Guard{operation.GuardEmpty},
			HintFlags:    r.request.Operation.HintFlags,
		},
		TenantOptions: map[string]reconcile.TenantOptions{},
	}
	if !kind.UpdatesOnlyState() {
		request.Deliveries = r.request.Deliveries
	}
	var tenants []config.Tenant
	for _, c := range changes {
		tenants = append(tenants, c.tenant)
		request.TenantOptions[c.tenant.Name] = getOptions(c)
	}
	request.Tenants = r.selectOnly(tenants)
	return r.Reconciler.Reconcile(ctx, request)
}

// selectOnly returns a selection of those of the request's tenants that are named in tenants.
func (r *run) selectOnly(tenants []config.Tenant) config.TenantSelector {
	isSelected := make(map[string]bool, len(tenants))
	for _, tenant := range tenants {
		isSelected[tenant.Name] = true
	}
	return config.FilteredSelector{
		TenantSelector: r.request.Tenants,
		IsSelected:     func(tenant string) bool { return isSelected[tenant] },
	}
}
