package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func (e *execution) writeSecretsAndState(ctx context.Context) error {
	namespaceExists, err := e.ensureNamespace(ctx)
	if err != nil || !namespaceExists || !e.sendsWrites() {
		return err // the server cannot validate a write to a namespace that a dry run did not create
	}
	var user string
	tasks := []func() error{func() error { return e.writeSecrets(ctx) }}
	if e.Plan.RecordsUser(e.blockedApps) && !e.isDryRun() {
		tasks = append(tasks, func() error {
			user, _ = e.cluster.GetUserName(ctx) // a cluster that names no user is no reason to stop
			return nil
		})
	}
	if err := parallel.Do(tasks...); err != nil {
		return err
	}
	if user != "" {
		e.Plan = e.Plan.WithUser(user)
	}
	return e.recordRevision(ctx)
}

func (e *execution) ensureNamespace(ctx context.Context) (exists bool, err error) {
	if !e.Plan.EnsureNamespace {
		return true, nil
	}
	if uid, err := e.cluster.GetNamespaceUID(ctx, e.Tenant.Namespace); err != nil || uid != "" {
		return true, err
	}
	if e.sendsWrites() {
		_, err = e.cluster.CreateNamespace(ctx, e.Tenant.Namespace, e.isDryRun())
	}
	return !e.isDryRun(), e.record(plan.ChangeID{Kind: plan.KindNamespace}, err)
}

// writeSecrets returns only the errors that end the attempt. Any other failure blocks its own app and no other.
func (e *execution) writeSecrets(ctx context.Context) error {
	changes := slices.DeleteFunc(slices.Clone(e.Plan.Secrets), func(change plan.SecretChange) bool {
		return e.blockedApps[change.App] ||
			change.Write == nil && (!change.Terminating || !e.request.Operation.Kind.WritesSecrets())
	})
	errs := parallel.Each(cluster.MaxInFlight, changes, func(_ int, change plan.SecretChange) error {
		id, write := plan.ChangeID{Kind: plan.KindSecret, Name: change.Injection.Secret}, change.Write
		if change.Terminating {
			return e.record(id, usererror.New("Secret %s is terminating, so its hash is not delivered", id.Name).
				Hint("let the controller of its finalizers finish, then run the command again, which creates it anew"))
		}
		return e.record(
			id,
			e.cluster.WriteSecret(
				ctx,
				e.Tenant.Namespace,
				*write,
				e.Payloads.Existing[write.Name],
				e.Payloads.Values[write.Hash],
				e.isDryRun(),
			),
		)
	})
	e.Payloads, e.mustVerify = plan.Payloads{}, len(changes) > 0
	for index, err := range errs {
		if err != nil {
			e.blockedApps[changes[index].App] = true
		}
	}
	switch err := errors.Join(errs...); {
	case errors.Is(err, cluster.ErrNamespaceNotFound):
		return usererror.New("namespace %s does not exist in context %s", e.Tenant.Namespace, e.Plan.Subject.Context).
			Hint("check -n and --context, or pass --create-namespace")
	case errors.Is(err, cluster.ErrConflict), errors.Is(err, context.Canceled):
		return err
	default:
		e.writeErr = errors.Join(e.writeErr, err)
		return nil
	}
}

// recordRevision writes the state before any delivery. The revision is pending if a delivery follows or a write failed.
func (e *execution) recordRevision(ctx context.Context) error {
	change := e.Plan.State
	if change == nil {
		return nil
	}
	e.statePrecondition = change.Precondition
	awaitsDelivery := slices.ContainsFunc(
		e.Plan.Deliveries,
		func(planned plan.Delivery) bool { return planned.Deploys && planned.HasChanges() },
	)
	next := change.Next
	e.isStateFinal = !awaitsDelivery && e.writeErr == nil
	if !e.isStateFinal {
		var hasNewContent bool
		if next, hasNewContent = change.BuildPendingState(e.blockedApps); !hasNewContent {
			return nil
		}
	}
	err := e.writeState(ctx, next)
	if errors.Is(
		err,
		cluster.ErrQuotaExceeded,
	) { // nothing is delivered without the state, but pruning may make room for it
		for _, secretChange := range e.Plan.Secrets {
			e.blockedApps[secretChange.App] = true
		}
		e.writeErr = errors.Join(e.writeErr, err)
		return nil
	}
	return err
}

// completeRevision records that the deliveries have succeeded.
func (e *execution) completeRevision(ctx context.Context) error {
	if e.Plan.State != nil && !e.isStateFinal && e.writeErr == nil && !e.isDryRun() {
		return e.writeState(ctx, e.Plan.State.Next)
	}
	return nil
}

func (e *execution) writeState(ctx context.Context, next state.State) error {
	object, omittedCount, err := next.BuildObject(e.Tenant.Name, e.statePrecondition)
	if err != nil {
		return err
	}
	if omittedCount > 0 {
		e.log.Warn(
			fmt.Sprintf("only the last %d revisions fit into Secret %s", len(next.Revisions)-omittedCount, object.Name),
		)
	}
	e.statePrecondition, err = e.cluster.WriteState(ctx, e.Tenant.Namespace, object, e.isDryRun())
	return e.record(plan.ChangeID{Kind: plan.KindState}, err)
}
