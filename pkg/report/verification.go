package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// VerificationRow is how a monitored change ended.
type VerificationRow struct {
	Outcome orchestrate.Outcome `json:"outcome"`
	// Verdict is that of Apps together. It is empty if no app was monitored.
	Verdict state.Verdict `json:"verdict,omitempty"`
	Apps    verify.Result `json:"apps,omitempty"`
	// Notes have the text of each app that did not simply pass or fail, and why the tenant's wave did not start.
	Notes []string `json:"notes,omitempty"`
	// Rollback has the changes that undid the tenant's, and their own verdicts.
	Rollback *TenantReport `json:"rollback,omitempty"`

	stopReason string
}

// AddVerifications appends a TenantReport for each result.
func (r *Report) AddVerifications(results []orchestrate.Result) {
	for _, result := range results {
		tenant := newTenantReport(result.Delivery, r.Operation)
		tenant.Tenant = result.Tenant
		tenant.Wave = cmp.Or(result.Wave, tenant.Wave)
		tenant.Err = errors.Join(tenant.Err, describeInterrupt(result.Err))
		if result.Outcome != "" {
			tenant.Verification = newVerificationRow(result.Outcome, result.Apps, result.StopReason)
		}
		if len(result.Rollback.Attempts) > 0 {
			rollback := newTenantReport(result.Rollback, operation.Operation{Kind: operation.Rollback})
			if apps := result.RollbackApps; len(apps) > 0 {
				rollback.Verification = newVerificationRow(orchestrate.GetOutcome(apps), apps, "")
			}
			tenant.Verification.Rollback = &rollback
		}
		r.Tenants = append(r.Tenants, tenant)
	}
}

func newVerificationRow(outcome orchestrate.Outcome, apps verify.Result, stopReason string) *VerificationRow {
	row := &VerificationRow{Outcome: outcome, Apps: apps, stopReason: stopReason}
	if len(apps) > 0 {
		row.Verdict = apps.GetVerdict()
	}
	for _, app := range apps {
		if text := cmp.Or(app.Note, app.Detail); text != "" && !app.HasFailed() {
			row.Notes = append(row.Notes, app.App+": "+text)
		}
	}
	if stopReason != "" {
		row.Notes = append(row.Notes, stopReason)
	}
	return row
}

// getVerificationOutcome returns "" unless the run waited.
func (t TenantReport) getVerificationOutcome() orchestrate.Outcome {
	if t.Verification == nil {
		return ""
	}
	return t.Verification.Outcome
}

// isVerified reports whether the changed apps were seen to roll out.
func (t TenantReport) isVerified() bool {
	return t.getVerificationOutcome() == orchestrate.OutcomePassed
}

// isUnfinished reports whether a later run must continue the tenant's change.
func (t TenantReport) isUnfinished() bool {
	outcome := t.getVerificationOutcome()
	return outcome == orchestrate.OutcomeUnverified || outcome == orchestrate.OutcomeRollingBack ||
		t.Verification != nil && t.Verification.stopReason != ""
}

// hasRollback reports whether the run has taken the tenant's change back, whether or not its pods have followed.
func (t TenantReport) hasRollback() bool {
	outcome := t.getVerificationOutcome()
	return outcome == orchestrate.OutcomeRolledBack || outcome == orchestrate.OutcomeRollingBack
}

func (r Report) printVerification(w *textWriter, tenant TenantReport) {
	row := tenant.Verification
	if row == nil {
		return
	}
	if !tenant.hasRollback() {
		printVerdicts(w, row.Apps, verify.AppResult.IsUnverified)
	}
	switch {
	case tenant.hasRollback():
		printRollback(w, tenant)
	case row.Outcome == orchestrate.OutcomePassed:
		w.writeLine("the rollout passed")
	case row.Outcome == orchestrate.OutcomeUnverified && r.Command == Rollback:
		w.writeLine("! not rolled back yet; run the command again with --wait to see it finish")
	case row.Outcome == orchestrate.OutcomeUnverified:
		w.writeLine("! the rollout is unverified; the next run that waits looks again")
	case row.Outcome == orchestrate.OutcomeNotStarted:
		printNotStarted(w, tenant)
	}
}

func printNotStarted(w *textWriter, tenant TenantReport) {
	if tenant.Verification.stopReason == "" {
		w.writeLine("not started")
	} else {
		w.writeLine("! not started: %s", tenant.Verification.stopReason)
	}
}

// printVerdicts prints the apps that isProblem accepts with their hints, and then the notes. Equal ones are grouped.
func printVerdicts(w *textWriter, apps verify.Result, isProblem func(verify.AppResult) bool) {
	type problem struct{ verdict, detail, hint string }
	var appsByProblem orderedGroups[problem]
	var appsByNote orderedGroups[string]
	for _, app := range apps {
		switch note := cmp.Or(app.Note, app.Detail); {
		case isProblem(app) && app.Detail != "":
			appsByProblem.add(problem{string(app.Verdict), app.Detail, app.Hint}, app.App)
		case note != "" && !app.HasFailed():
			appsByNote.add(note, app.App)
		}
	}
	for _, key := range appsByProblem.keys {
		w.writeLine("! %s: %s: %s", key.verdict, wording.FormatList(appsByProblem.names[key]), key.detail)
		if key.hint != "" {
			w.writeLine("    fix: %s", key.hint)
		}
	}
	for _, note := range appsByNote.keys {
		w.writeLine("note: %s: %s", wording.FormatList(appsByNote.names[note]), note)
	}
}

func printRollback(w *textWriter, tenant TenantReport) {
	rollback := tenant.Verification.Rollback
	if tenant.Verification.Outcome == orchestrate.OutcomeRolledBack {
		w.writeLine("! %s", describeRollback("rolled back", rollback.Subject))
	} else {
		subject := describeRollback("the rollback", rollback.Subject)
		w.writeLine("! not rolled back yet: %s has not reached the pods", subject)
	}
	if rollback.Verification != nil && tenant.Verification.Outcome == orchestrate.OutcomeRollingBack {
		problems := slices.DeleteFunc(slices.Clone(rollback.Verification.Apps), func(app verify.AppResult) bool {
			return !app.IsUnverified() && !app.HasFailed()
		})
		printVerdicts(w, problems, func(verify.AppResult) bool { return true })
	}
	printCommits(w, rollback.Commits)
	printHolds(w, slices.DeleteFunc(slices.Clone(rollback.Holds), func(hold plan.Hold) bool {
		return slices.ContainsFunc(tenant.Holds, func(earlier plan.Hold) bool {
			return earlier.Source == hold.Source && slices.Equal(earlier.Keys, hold.Keys)
		})
	}))
}

// describeRollback completes phrase with the revision that a rollback returns to, or else with those that it takes
// back.
func describeRollback(phrase string, subject plan.Subject) string {
	if subject.RollbackTo > 0 {
		return fmt.Sprintf("%s to revision %d", phrase, subject.RollbackTo)
	}
	numbers := make([]string, len(subject.Reverts))
	for index, number := range subject.Reverts {
		numbers[index] = strconv.Itoa(number)
	}
	return fmt.Sprintf("%s (the change of revision %s)", phrase, strings.Join(numbers, " and "))
}
