package watch

import (
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// outcome summarizes a tenant's attempts in one pass.
type outcome struct {
	// Subject.Revision is the latest revision after the pass.
	plan.Subject

	err error
	// isRejected reports that err is an invalid document or a guard, which no retry resolves.
	isRejected bool
	// isDeferred reports that Argo CD has not accepted the sync of a published entry, which the next pass requests again.
	isDeferred bool
	warnings   []string

	// changedApps are the apps whose Secret was written or whose hash was delivered, sorted.
	changedApps     []string
	commit          string
	deletedCount    int
	hasWrittenState bool
	// isRollback reports that the pass recorded a rollback, or a revert in Git.
	isRollback bool
}

// newOutcome summarizes result. passErr is the error of the whole pass, which rejects each plan that it kept from being applied.
func newOutcome(result reconcile.Result, passErr error) outcome {
	last := result.GetLastAttempt()
	o := outcome{Subject: last.Plan.Subject, err: last.Err, isRejected: isRejection(last), warnings: slices.Clone(last.Plan.Warnings)}
	if passErr != nil && last.Err == nil && len(last.Events) == 0 && hasChanges(last.Plan) {
		o.err, o.isRejected = passErr, true
	}
	o.isDeferred = slices.ContainsFunc(last.Events, func(event plan.Event) bool {
		return event.Change.Kind == plan.KindRefresh && event.Outcome == plan.OutcomeUnknown
	})
	for _, attempt := range result.Attempts {
		for _, event := range attempt.Events {
			o.addEvent(attempt.Plan, event)
		}
	}
	o.changedApps = slices.Compact(slices.Sorted(slices.Values(o.changedApps)))
	return o
}

func (o outcome) isFailure() bool { return o.err != nil && !o.isRejected }

func (o *outcome) addEvent(p plan.Plan, event plan.Event) {
	switch kind, name := event.Change.Kind, event.Change.Name; {
	case kind == plan.KindWarning:
		o.warnings = append(o.warnings, event.Detail)
	case event.Outcome != plan.OutcomeDone:
	case kind == plan.KindSecret:
		if index := slices.IndexFunc(p.Secrets, func(change plan.SecretChange) bool { return change.Injection.Secret == name }); index >= 0 {
			o.changedApps = append(o.changedApps, p.Secrets[index].App)
		}
	case name != "" && (kind == plan.KindEdit || kind == plan.KindEntry || kind == plan.KindRefresh):
		o.changedApps = append(o.changedApps, name)
	case kind == plan.KindCommit:
		o.commit = name
	case kind == plan.KindDeletion:
		o.deletedCount++
	case kind == plan.KindState:
		revision := p.State.Next.Revisions.GetLatest()
		o.Revision, o.hasWrittenState = max(o.Revision, revision.Number), true
		o.isRollback = o.isRollback || (p.State.AddsRevision || hasChanges(p)) && (revision.Cause == state.CauseRevert || revision.Cause == state.CauseRollback)
	}
}

// isRejection reports whether planning failed after the sources, the Secrets and the deliveries had been read, and not in a further read.
func isRejection(attempt reconcile.Attempt) bool {
	isReadError := slices.ContainsFunc([]error{cluster.ErrUnavailable, cluster.ErrForbidden, cluster.ErrConflict, delivery.ErrConflict},
		func(class error) bool { return errors.Is(attempt.Err, class) })
	return attempt.Err != nil && len(attempt.Plan.Subject.Sources) > 0 && len(attempt.Plan.Secrets) == 0 && !isReadError
}

func hasChanges(p plan.Plan) bool {
	return slices.ContainsFunc(p.Secrets, func(change plan.SecretChange) bool { return change.Write != nil }) ||
		slices.ContainsFunc(p.Deliveries, plan.Delivery.HasChanges)
}
