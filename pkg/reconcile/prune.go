package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// mayPrune is false after a failed write, except that deleting orphans is the remedy for a full quota.
func (e *execution) mayPrune() bool {
	return !slices.ContainsFunc(
		usererror.Split(e.writeErr),
		func(err error) bool { return !errors.Is(err, cluster.ErrQuotaExceeded) },
	)
}

// selectDeletions reads the references of the planned deletions, and keeps every orphan that has one. A failed read
// deletes nothing.
func (e *execution) selectDeletions(ctx context.Context, planner Planner) error {
	if !e.mayPrune() {
		return nil
	}
	candidates := slices.DeleteFunc(
		slices.Clone(e.Plan.Orphans),
		func(orphan plan.Orphan) bool { return !orphan.Delete },
	)
	if len(candidates) > 0 {
		names := make([]string, len(candidates))
		for index, orphan := range candidates {
			names[index] = orphan.Secret
		}
		jobs := make([]observe.SessionJob, len(e.Sessions))
		for index, session := range e.Sessions {
			jobs[index] = observe.SessionJob{Session: session, Job: e.newJob(index)}
		}
		references, err := planner.ListReferences(ctx, e.Tenant, jobs, names, e.log.Warn)
		if err != nil {
			return err
		}
		for _, orphan := range candidates {
			event := plan.Event{
				Change:  plan.ChangeID{Kind: plan.KindDeletion, Name: orphan.Secret},
				Outcome: plan.OutcomeKept,
				Detail:  references[orphan.Secret].GetKeepReason(),
			}
			if event.Detail == "" {
				event.Outcome, e.deletions = plan.OutcomePlanned, append(e.deletions, orphan)
			}
			e.log.Append(event)
		}
	}
	if len(e.deletions) == 0 &&
		!slices.ContainsFunc(e.Plan.Deliveries, func(planned plan.Delivery) bool { return len(planned.Removals) > 0 }) {
		return nil
	}
	e.mustVerify = true
	for index := range e.Sessions {
		if err := e.keepDeployed(ctx, index); err != nil {
			return err
		}
	}
	return nil
}

// keepDeployed cancels the deletions of the Secrets that a delivery's deployed state still needs.
func (e *execution) keepDeployed(ctx context.Context, sessionIndex int) error {
	users, err := e.Sessions[sessionIndex].ListDeployedReferences(ctx, e.newJob(sessionIndex), e.deletions)
	e.deletions = slices.DeleteFunc(e.deletions, func(orphan plan.Orphan) bool {
		user, isUsed := users[orphan.Secret]
		if isUsed {
			e.log.Append(
				plan.Event{
					Change:  plan.ChangeID{Kind: plan.KindDeletion, Name: orphan.Secret},
					Outcome: plan.OutcomeKept,
					Detail:  "used by " + user,
				},
			)
		}
		return isUsed
	})
	return err
}

// prune applies the deliveries' removals first, so that no delivery ever names a Secret that is gone.
func (e *execution) prune(ctx context.Context) error {
	if !e.mayPrune() || !e.sendsWrites() {
		return nil
	}
	for index, session := range e.Sessions {
		if len(e.Plan.Deliveries[index].Removals) > 0 && !e.isDryRun() {
			e.mustVerify = true
			if err := session.ApplyRemovals(ctx, e.newJob(index)); err != nil {
				return err
			}
		}
	}
	e.mustVerify = e.mustVerify || len(e.deletions) > 0
	err := errors.Join(parallel.Each(cluster.MaxInFlight, e.deletions, func(_ int, orphan plan.Orphan) error {
		return e.record(plan.ChangeID{Kind: plan.KindDeletion, Name: orphan.Secret},
			e.cluster.DeleteSecret(ctx, e.Tenant.Namespace, orphan.Secret, orphan.Precondition, e.isDryRun()))
	})...)
	switch {
	case err != nil:
		return err
	case e.writeErr != nil && len(e.deletions) > 0 && !e.isDryRun():
		return usererror.New("the Secret quota was full, and %w", errQuotaFreed).Hint("run the command again")
	case e.Plan.StateDeletion != secret.Precondition{} && len(e.deletions) == len(e.Plan.Orphans):
		return e.record(
			plan.ChangeID{Kind: plan.KindState},
			e.cluster.DeleteSecret(
				ctx, e.Tenant.Namespace, state.FormatName(e.Tenant.Name), e.Plan.StateDeletion, e.isDryRun(),
			),
		)
	default:
		return nil
	}
}
