package loop

import (
	"context"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// rollbackRetryDelay precedes the pass that repeats a rollback which has failed, since the interval can be long.
const rollbackRetryDelay = 10 * time.Second

// newRunner returns a Runner whose writes and verdicts the loop reports as they happen.
func (l *loop) newRunner(ctx context.Context, clients *Clients) *orchestrate.Runner {
	return &orchestrate.Runner{
		Reconciler: reportingReconciler{l.newReconciler(clients), l},
		Verifier:   clients.Verifier,
		ReportResults: func(results []orchestrate.Result) {
			if ctx.Err() != nil {
				return
			}
			l.publisher.PublishVerdicts(ctx, results)
			for _, result := range results {
				l.reportVerdict(result)
			}
		},
	}
}

// useClients makes later passes and verifications use clients.
func (l *loop) useClients(ctx context.Context, clients *Clients) {
	l.clients.Store(clients)
	l.supervisor.Store(l.newRunner(ctx, clients).NewSupervisor(l.Orchestration))
}

// startVerifications verifies the tenants' own changes in the background, whichever run has delivered them.
func (l *loop) startVerifications(ctx context.Context, results []reconcile.Result) {
	tenants, request := l.inventory.listTenants(), l.newRequest(l.clients.Load(), func(string) bool { return true })
	for _, result := range results {
		attempt := result.GetLastAttempt()
		progress := attempt.Plan.Progress
		tenant, isConfigured := findTenant(tenants, result.Tenant)
		if isConfigured && orchestrate.IsVerifiable(attempt) && progress.Own.IsPending() && !progress.IsProposed {
			change := orchestrate.Change{Tenant: tenant, Request: request, Delivery: result, Progress: progress}
			l.supervisor.Load().Start(ctx, &l.verifications, change)
		}
	}
}

// reportVerdict logs and counts a result, unless the tenant's revision has had the same outcome.
func (l *loop) reportVerdict(result orchestrate.Result) {
	if result.IsReplaced() {
		return
	}
	if result.Outcome == orchestrate.OutcomeFailed && len(result.Rollback.Attempts) > 0 {
		l.Logger.With("tenant", result.Tenant).Error("cannot roll back", listErrorAttributes(result.Err)...)
		l.followUps.keys.AddAfter(result.Tenant, rollbackRetryDelay)
	}
	if !l.tracker.recordVerdict(result) {
		return
	}
	logger := l.Logger.With("tenant", result.Tenant, "revision", result.Revision)
	switch result.Outcome {
	case orchestrate.OutcomeFailed:
		l.counters.verdicts.WithLabelValues(string(state.VerdictFailed)).Inc()
		logger.Error("the change failed", listErrorAttributes(result.Err)...)
	case orchestrate.OutcomeUnverified:
		l.counters.verdicts.WithLabelValues(string(state.VerdictUnverified)).Inc()
		detail, hint := result.DescribeProblems()
		logger.Warn("unverified", "detail", detail, "hint", hint)
	case orchestrate.OutcomeRolledBack:
		rollback := newOutcome(result.Rollback, operation.Operation{Kind: operation.Rollback}, nil)
		l.Logger.Warn("rolled back", listWriteAttributes(rollback)...)
	case orchestrate.OutcomeRollingBack:
		detail, hint := result.DescribeProblems()
		logger.Error("not rolled back yet", "detail", detail, "hint", hint)
	case orchestrate.OutcomePassed:
		l.counters.verdicts.WithLabelValues(string(state.VerdictPassed)).Inc()
		logger.Info("passed")
	default:
	}
}

// reportingReconciler reports the writes of a verification or a run in waves as they happen, because those can take
// hours.
type reportingReconciler struct {
	orchestrate.Reconciler

	loop *loop
}

func (r reportingReconciler) Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error) {
	results, err := r.Reconciler.Reconcile(ctx, request)
	var writtenTenants []string
	for _, result := range results {
		o := newOutcome(result, request.Operation, err)
		switch {
		case request.Operation.Kind != operation.Rollback:
			r.loop.reportWrites(o)
		case o.HasWrittenState() && o.Err == nil: // it has rolled back only once the pods follow
			r.loop.counters.rollbacks.Inc()
			r.loop.Logger.Warn("rolling back", listWriteAttributes(o)...)
		}
		if o.HasWrittenState() && o.Err == nil {
			writtenTenants = append(writtenTenants, o.Tenant)
		}
	}
	if len(writtenTenants) > 0 {
		r.loop.followUps.add(writtenTenants...) // a pass updates their gauges
	}
	return results, err
}
