package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/rollout"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// rollbackRetryDelay precedes the pass that repeats a rollback which has failed, since the interval can be long.
const rollbackRetryDelay = 10 * time.Second

// newRunner returns a Runner whose writes and verdicts the loop reports as they happen.
func (l *loop) newRunner(ctx context.Context, clients *Clients) *rollout.Runner {
	return &rollout.Runner{
		Reconciler:   reportingReconciler{clients.Reconciler, l, clients},
		Verifier:     clients.Verifier,
		ReportResult: func(result rollout.Result) { l.reportVerdict(ctx, clients, result) },
	}
}

// useClients makes later passes and verifications use clients.
func (l *loop) useClients(ctx context.Context, clients *Clients) {
	l.clients.Store(clients)
	l.supervisor.Store(l.newRunner(ctx, clients).NewSupervisor(l.Rollout))
}

// startVerifications verifies the tenants' own changes in the background, whichever run has delivered them.
func (l *loop) startVerifications(ctx context.Context, results []reconcile.Result) {
	tenants, request := l.inventory.listTenants(), l.newRequest(l.clients.Load(), func(string) bool { return true })
	for _, result := range results {
		attempt := result.GetLastAttempt()
		progress := attempt.Plan.Progress
		tenant, isConfigured := findTenant(tenants, result.Tenant)
		if isConfigured && rollout.IsVerifiable(attempt) && progress.Own.IsPending() && !progress.IsProposed {
			change := rollout.Change{Tenant: tenant, Request: request, Delivery: result, Progress: progress}
			l.supervisor.Load().Start(ctx, &l.verifications, change)
		}
	}
}

// reportVerdict logs and counts a result, and creates its Event, unless the tenant's revision has had the same outcome.
func (l *loop) reportVerdict(ctx context.Context, clients *Clients, result rollout.Result) {
	isReplaced := result.Apps.HasCause(verify.CauseReplaced) && !result.Apps.HasFailed()
	if ctx.Err() != nil || isReplaced {
		return
	}
	if result.Outcome == rollout.OutcomeFailed && len(result.Rollback.Attempts) > 0 {
		l.Logger.With("tenant", result.Tenant).Error("cannot roll back", listErrorAttributes(result.Err)...)
		l.followUps.keys.AddAfter(result.Tenant, rollbackRetryDelay)
	}
	if !l.tracker.recordVerdict(result) {
		return
	}
	tenant, _ := findTenant(l.inventory.listTenants(), result.Tenant)
	subject := outcome{Tenant: tenant.Name, Namespace: tenant.Namespace}
	logger := l.Logger.With("tenant", result.Tenant, "revision", result.Revision)
	var event cluster.Event
	switch result.Outcome {
	case rollout.OutcomeFailed:
		l.counters.verdicts.WithLabelValues(string(state.VerdictFailed)).Inc()
		logger.Error("the change failed", listErrorAttributes(result.Err)...)
		event = newEvent(subject, reasonFailed, "Revision %d failed: %s", result.Revision, formatError(result.Err))
	case rollout.OutcomeUnverified:
		l.counters.verdicts.WithLabelValues(string(state.VerdictUnverified)).Inc()
		detail, hint := describeProblems(result.Apps, result.Err)
		logger.Warn("unverified", "detail", detail, "hint", hint)
		event = newEvent(subject, reasonUnverified, "Revision %d is unverified: %s", result.Revision, detail)
	case rollout.OutcomeRolledBack:
		rollback := newOutcome(result.Rollback, operation.Operation{Kind: operation.Rollback}, nil)
		l.Logger.Warn("rolled back", listWriteAttributes(rollback)...)
		event = newRollbackEvent(rollback)
	case rollout.OutcomeRollingBack:
		detail, hint := describeProblems(result.RollbackApps, nil)
		logger.Error("not rolled back yet", "detail", detail, "hint", hint)
		event = newEvent(subject, reasonUnverified, "Revision %d is not rolled back yet: %s", result.Revision, detail)
	case rollout.OutcomePassed:
		l.counters.verdicts.WithLabelValues(string(state.VerdictPassed)).Inc()
		logger.Info("passed")
		return
	default:
		return
	}
	// A failure is reported before its rollback, which must not wait for this request.
	l.verifications.Go(func() { l.createEvents(ctx, clients, []cluster.Event{event}) })
}

// describeProblems returns the first few apps that have not passed on one line, and the first one's hint.
func describeProblems(apps verify.Result, err error) (detail, hint string) {
	var errs []error
	for _, app := range apps {
		if app.IsUnverified() || app.HasFailed() {
			errs, hint = append(errs, fmt.Errorf("%s: %s", app.App, app.Detail)), cmp.Or(hint, app.Hint)
		}
	}
	return formatError(errors.Join(append(errs, err)...)), hint
}

// reportingReconciler reports the writes of a verification or a run in waves as they happen, because those can take
// hours.
type reportingReconciler struct {
	rollout.Reconciler

	loop    *loop
	clients *Clients
}

func (r reportingReconciler) Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error) {
	results, err := r.Reconciler.Reconcile(ctx, request)
	var events []cluster.Event
	var writtenTenants []string
	for _, result := range results {
		o := newOutcome(result, request.Operation, err)
		switch {
		case request.Operation.Kind != operation.Rollback:
			events = append(events, r.loop.reportWrites(o)...)
		case o.HasWrittenState() && o.Err == nil: // it has rolled back only once the pods follow
			r.loop.counters.rollbacks.Inc()
			r.loop.Logger.Warn("rolling back", listWriteAttributes(o)...)
		}
		if o.HasWrittenState() && o.Err == nil {
			writtenTenants = append(writtenTenants, o.Tenant)
		}
	}
	r.loop.createEvents(ctx, r.clients, events)
	if len(writtenTenants) > 0 {
		r.loop.followUps.add(writtenTenants...) // a pass updates their gauges
	}
	return results, err
}
