package loop

import (
	"context"
	"log/slog"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// reportOutcomes logs and counts what is new in the outcomes.
func (l *loop) reportOutcomes(ctx context.Context, passStart time.Time, outcomes []outcome) {
	for _, outcome := range outcomes {
		if l.awaitsWave(outcome.Subject) {
			outcome.Warnings = nil // one of them tells an operator to start the waves
		}
		change := l.tracker.record(outcome, passStart)
		l.reportWrites(outcome)
		l.reportTransition(ctx, outcome, change)
	}
	l.tracker.retain(l.inventory.listTenants())
}

// reportInterruption logs only the writes of a canceled pass, whose errors say nothing about the tenants.
func (l *loop) reportInterruption(outcomes []outcome) {
	for _, outcome := range outcomes {
		l.reportWrites(outcome)
	}
}

func (l *loop) reportWrites(o outcome) {
	changedApps, attributes := o.ListChangedApps(), listWriteAttributes(o)
	switch {
	case o.HasFoundRevert():
		l.counters.rollbacks.Inc()
		l.Logger.Warn("rolled back", attributes...)
	case len(changedApps) > 0 && !o.isFailure(): // a rejected tenant still gets its rotations
		l.counters.deliveries.Inc()
		l.Logger.Info("delivered", attributes...)
	case len(changedApps) > 0:
		l.Logger.Warn("applied in part", attributes...)
	}
	if deletedCount := o.CountOrphans(plan.OutcomeDone); deletedCount > 0 {
		l.Logger.Info("pruned", "tenant", o.Tenant, "secrets", deletedCount)
	}
}

func listWriteAttributes(o outcome) []any {
	attributes := []any{
		slog.String("tenant", o.Tenant),
		slog.Int("revision", o.Revision),
		slog.String("apps", strings.Join(o.ListChangedApps(), ",")),
		slog.String("sources", plan.FormatSources(o.Sources)),
	}
	if len(o.Commits) > 0 {
		attributes = append(attributes, slog.String("commit", o.Commits[len(o.Commits)-1].ID))
	}
	return attributes
}

func (l *loop) reportTransition(ctx context.Context, o outcome, change transition) {
	for _, warning := range change.newWarnings {
		l.Logger.Warn("warning", "tenant", o.Tenant, "detail", warning)
	}
	if change.hasNewHolds {
		l.Logger.Info("the holds changed", "tenant", o.Tenant, "holds", plan.FormatHolds(o.Holds))
	}
	if change.hasNewFreeze {
		l.reportFreeze(o)
	}
	switch {
	case change.hasRecovered:
		l.Logger.Info("recovered", "tenant", o.Tenant)
	case change.hasNewError && o.IsRejected:
		l.Logger.With("tenant", o.Tenant, "sources", plan.FormatSources(o.Sources)).
			Error("rejected", listErrorAttributes(o.Err)...)
		l.publisher.Publish(ctx, notify.DescribeNewRejection(o.Summary))
	case change.hasNewError:
		l.Logger.With("tenant", o.Tenant).Error("failed", listErrorAttributes(o.Err)...)
	}
}

func (l *loop) reportFreeze(o outcome) {
	if o.Freeze == nil {
		l.Logger.Info("no longer frozen", "tenant", o.Tenant)
		return
	}
	l.Logger.Info("frozen", "tenant", o.Tenant, "freeze", o.Freeze.Describe(),
		"waitingApps", strings.Join(o.Freeze.WaitingApps, ","),
		"waitingKeys", wording.FormatList(o.Freeze.WaitingKeys))
}
