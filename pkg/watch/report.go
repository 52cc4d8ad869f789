package watch

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// The reasons of Kubernetes Events.
const (
	reasonDelivered  = "Delivered"
	reasonRejected   = "Rejected"
	reasonFailed     = "Failed"
	reasonUnverified = "Unverified"
	reasonRolledBack = "RolledBack"
)

// reportOutcomes logs and counts what is new in the outcomes, and creates their Kubernetes Events.
func (l *loop) reportOutcomes(ctx context.Context, clients *Clients, passStart time.Time, outcomes []outcome) {
	var events []cluster.Event
	for _, outcome := range outcomes {
		if l.awaitsWave(outcome.Subject) {
			outcome.Warnings = nil // one of them tells an operator to start the waves
		}
		change := l.tracker.record(outcome, passStart)
		events = append(append(events, l.reportWrites(outcome)...), l.reportTransition(outcome, change)...)
	}
	l.tracker.retain(l.inventory.listTenants())
	l.createEvents(ctx, clients, events)
}

// createEvents logs only the first failure for each tenant, because the permission to create Events is optional.
func (l *loop) createEvents(ctx context.Context, clients *Clients, events []cluster.Event) {
	tenants := l.inventory.listTenants()
	errs := parallel.Each(cluster.MaxInFlight, events, func(_ int, event cluster.Event) error {
		if tenant, found := findTenant(tenants, event.Tenant); found {
			return clients.CreateEvent(ctx, tenant.Context, event)
		}
		return nil
	})
	for index, err := range errs {
		if err != nil && ctx.Err() == nil && l.tracker.markEventFailure(events[index].Tenant) {
			l.Logger.With("tenant", events[index].Tenant).
				Warn("cannot create Kubernetes Events", listErrorAttributes(err)...)
		}
	}
}

func newEvent(o outcome, reason, format string, args ...any) cluster.Event {
	return cluster.Event{
		Namespace: o.Namespace,
		Tenant:    o.Tenant,
		IsWarning: reason != reasonDelivered,
		Reason:    reason,
		Message:   fmt.Sprintf(format, args...),
	}
}

// reportInterruption logs only the writes of a canceled pass, whose errors say nothing about the tenants.
func (l *loop) reportInterruption(outcomes []outcome) {
	for _, outcome := range outcomes {
		l.reportWrites(outcome)
	}
}

func (l *loop) reportWrites(o outcome) (events []cluster.Event) {
	changedApps, attributes := o.ListChangedApps(), listWriteAttributes(o)
	switch {
	case o.HasWrittenState() && o.State.IsRollback && o.Err == nil: // it has found a git revert
		l.counters.rollbacks.Inc()
		l.Logger.Warn("rolled back", attributes...)
		events = append(events, newRollbackEvent(o))
	case len(changedApps) > 0 && !o.isFailure(): // a rejected tenant still gets its rotations
		l.counters.deliveries.Inc()
		l.Logger.Info("delivered", attributes...)
		sources, apps := formatSources(o.Sources), strings.Join(changedApps, ", ")
		events = append(
			events,
			newEvent(o, reasonDelivered, "Revision %d from %s changed %s", o.Revision, sources, apps),
		)
	case len(changedApps) > 0:
		l.Logger.Warn("applied in part", attributes...)
	}
	if deletedCount := o.CountOrphans(plan.OutcomeDone); deletedCount > 0 {
		l.Logger.Info("pruned", "tenant", o.Tenant, "secrets", deletedCount)
	}
	return events
}

func listWriteAttributes(o outcome) []any {
	attributes := []any{
		slog.String("tenant", o.Tenant),
		slog.Int("revision", o.Revision),
		slog.String("apps", strings.Join(o.ListChangedApps(), ",")),
		slog.String("sources", formatSources(o.Sources)),
	}
	if len(o.Commits) > 0 {
		attributes = append(attributes, slog.String("commit", o.Commits[len(o.Commits)-1].ID))
	}
	return attributes
}

func newRollbackEvent(o outcome) cluster.Event {
	return newEvent(o, reasonRolledBack, "Revision %d is a rollback, which holds %s", o.Revision, formatHolds(o.Holds))
}

func (l *loop) reportTransition(o outcome, change transition) (events []cluster.Event) {
	for _, warning := range change.newWarnings {
		l.Logger.Warn("warning", "tenant", o.Tenant, "detail", warning)
	}
	if change.hasNewHolds {
		l.Logger.Info("the holds changed", "tenant", o.Tenant, "holds", formatHolds(o.Holds))
	}
	switch {
	case change.hasRecovered:
		l.Logger.Info("recovered", "tenant", o.Tenant)
	case change.hasNewError && o.IsRejected:
		l.Logger.With("tenant", o.Tenant, "sources", formatSources(o.Sources)).
			Error("rejected", listErrorAttributes(o.Err)...)
		events = append(
			events,
			newEvent(o, reasonRejected, "Rejected %s: %s", formatSources(o.Sources), formatError(o.Err)),
		)
	case change.hasNewError:
		l.Logger.With("tenant", o.Tenant).Error("failed", listErrorAttributes(o.Err)...)
	}
	return events
}

func formatSources(sources []plan.Source) string {
	var texts []string
	for _, tier := range sources {
		switch tier.Version {
		case "": // an optional source that does not exist
		case source.LocalURL:
			texts = append(texts, tier.URL)
		default:
			texts = append(texts, tier.URL+"@"+source.ShortenVersion(tier.Version))
		}
	}
	return strings.Join(texts, ",")
}

func formatHolds(holds []plan.Hold) string {
	if len(holds) == 0 {
		return ""
	}
	texts := make([]string, len(holds))
	for index, hold := range holds {
		texts[index] = hold.Describe()
	}
	return strings.Join(texts, " and ") + ", " + plan.HoldEnd
}
