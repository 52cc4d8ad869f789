package orchestrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Outcome is how a tenant's change ended.
type Outcome string

// The outcomes.
const (
	OutcomeUnchanged Outcome = "unchanged"
	// OutcomeNoPods means that no changed app is meant to have pods now.
	OutcomeNoPods Outcome = "no-pods"
	OutcomePassed Outcome = "passed"
	// OutcomeNotStarted means that a shared change has yet to reach the tenant.
	OutcomeNotStarted Outcome = "not-started"
	OutcomeUnverified Outcome = "unverified"
	OutcomeFailed     Outcome = "failed"
	// OutcomeRolledBack means that the pods run the earlier value, and OutcomeRollingBack that it is only delivered.
	OutcomeRolledBack  Outcome = "rolled-back"
	OutcomeRollingBack Outcome = "not-rolled-back-yet"
)

// merge returns the outcome that matters more to an operator.
func (o Outcome) merge(other Outcome) Outcome {
	order := []Outcome{
		OutcomeUnchanged, OutcomeNoPods, OutcomePassed, OutcomeNotStarted, OutcomeUnverified, OutcomeFailed,
		OutcomeRolledBack, OutcomeRollingBack,
	}
	if slices.Index(order, other) > slices.Index(order, o) {
		return other
	}
	return o
}

// Result is one tenant's part of a run.
type Result struct {
	Tenant string
	// Wave is 0 in a run without waves.
	Wave int
	// Revision is the tenant's latest when Apps were monitored.
	Revision int
	// Outcome is empty if the run did not wait.
	Outcome Outcome
	// Delivery has no attempts if nothing was delivered before the tenant's wave, and that did not start.
	// Rollback has none unless the run rolled the tenant back.
	Delivery, Rollback reconcile.Result
	// Apps has the verdicts about the change, and RollbackApps those about its rollback.
	Apps, RollbackApps verify.Result
	// AwaitsRollback marks a failure that is reported just before its rollback.
	AwaitsRollback bool
	// StopReason says why the tenant's wave did not start, if no error or verdict of the run does.
	StopReason string
	// Err is why the change failed, or could not be rolled back or recorded.
	Err error
}

// GetOutcome returns the outcome of a verification that is followed by no rollback.
func GetOutcome(apps verify.Result) Outcome {
	switch {
	case apps.HasFailed():
		return OutcomeFailed
	case slices.ContainsFunc(apps, verify.AppResult.IsUnverified):
		return OutcomeUnverified
	case apps.GetVerdict() == state.VerdictPassed:
		return OutcomePassed
	default:
		return OutcomeNoPods
	}
}

// newResult returns the result of a verification. willRollBack selects the hint of a failure.
func newResult(change Change, apps verify.Result, willRollBack bool) Result {
	return Result{
		Tenant:   change.Tenant.Name,
		Revision: change.Progress.Revision,
		Outcome:  GetOutcome(apps),
		Delivery: change.Delivery,
		Apps:     apps,
		Err:      describeFailures(change, apps, willRollBack),
	}
}

func describeFailures(change Change, apps verify.Result, willRollBack bool) error {
	var errs []error
	for _, app := range apps {
		if !app.HasFailed() {
			continue
		}
		hint := app.Hint
		if willRollBack { // the pod is about to be deleted
			hint = fmt.Sprintf("correct the held keys in the source; to try the same values again, run `%s`",
				change.formatCommand("resume"))
		}
		if app.HasTimedOut {
			hint += "; if the app needs longer to start, raise --timeout"
		}
		errs = append(errs, usererror.New("%s failed after the change: %s", app.App, app.Detail).Hint("%s", hint))
	}
	return errors.Join(errs...)
}

// IsReplaced reports whether a newer change has ended the verification, which then says nothing.
func (r *Result) IsReplaced() bool {
	return r.Apps.HasCause(verify.CauseReplaced) && !r.Apps.HasFailed()
}

// DescribeProblems returns, on one line, the first few apps that have not passed with the change or, if it has one, with
// its rollback. The hint is the first app's.
func (r *Result) DescribeProblems() (detail, hint string) {
	apps, err := r.Apps, r.Err
	if r.Outcome == OutcomeRollingBack {
		apps, err = r.RollbackApps, nil
	}
	var errs []error
	for _, app := range apps {
		if app.IsUnverified() || app.HasFailed() {
			errs, hint = append(errs, fmt.Errorf("%s: %s", app.App, app.Detail)), cmp.Or(hint, app.Hint)
		}
	}
	return usererror.FormatLine(errors.Join(append(errs, err)...)), hint
}

// addDelivery keeps the attempts that acted, because a report merges their changes into the last one's.
func (r *Result) addDelivery(delivery reconcile.Result) {
	hadActed := hasActed(r.Delivery)
	switch {
	case !hadActed:
		r.Delivery = delivery
	case hasActed(delivery), delivery.GetLastAttempt().Err != nil:
		r.Delivery.Attempts = slices.Concat(r.Delivery.Attempts, delivery.Attempts)
	}
}

func hasActed(delivery reconcile.Result) bool {
	isWrite := func(event plan.Event) bool {
		return event.Outcome == plan.OutcomeDone || event.Outcome == plan.OutcomeUnknown
	}
	return slices.ContainsFunc(delivery.Attempts, func(attempt reconcile.Attempt) bool {
		return slices.ContainsFunc(attempt.Events, isWrite)
	})
}

// markMonitored gives the result the outcome that it has if nothing is left to verify.
func (r *Result) markMonitored() {
	switch {
	case len(r.Delivery.Attempts) == 0:
	case !IsVerifiable(r.Delivery.GetLastAttempt()):
		r.Outcome = r.Outcome.merge(OutcomeFailed)
	case !r.Delivery.GetLastAttempt().Plan.Progress.IsProposed:
		r.Outcome = r.Outcome.merge(OutcomeUnchanged)
	}
}

// merge adds a later verification of the same tenant. An app keeps its earlier verdict only if that is failed.
func (r *Result) merge(later Result) {
	r.Outcome, r.Err = r.Outcome.merge(later.Outcome), errors.Join(r.Err, later.Err)
	r.Revision = max(r.Revision, later.Revision)
	r.Apps, r.RollbackApps = r.Apps.Merge(later.Apps), r.RollbackApps.Merge(later.RollbackApps)
	r.Delivery = recordRefreshes(r.Delivery, later.Apps)
	r.Rollback = reconcile.Result{
		Tenant:   r.Tenant,
		Attempts: slices.Concat(r.Rollback.Attempts, recordRefreshes(later.Rollback, later.RollbackApps).Attempts),
	}
	if r.Outcome == OutcomeUnverified && r.Apps.GetVerdict() == state.VerdictPassed {
		r.Outcome = OutcomePassed
	}
}
