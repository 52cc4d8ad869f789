// Package report derives output from plans, result logs and inspections: text for people and JSON for programs.
// It never sees a secret value, and nothing depends on what it prints.
package report

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// Command is the name of a command, which selects the wording and the layout.
type Command string

// The commands that have a report.
const (
	Diff     Command = "diff"
	Apply    Command = "apply"
	Prune    Command = "prune"
	Stamp    Command = "stamp"
	Sync     Command = "sync"
	Rollback Command = "rollback"
	Resume   Command = "resume"
	Freeze   Command = "freeze"
	Unfreeze Command = "unfreeze"
	Restore  Command = "restore"
	Render   Command = "render"
	Status   Command = "status"
	Explain  Command = "explain"
	Validate Command = "validate"
	History  Command = "history"
	Compare  Command = "compare"
	Schema   Command = "schema"
)

// Report is the output of a finished command.
type Report struct {
	Command   Command
	Operation operation.Operation
	// IsFleet reports that the run is for all tenants, and names none.
	IsFleet bool
	// Key is the path that status --key asks about.
	Key     string
	Tenants []TenantReport
	// Comparison is the result of compare.
	Comparison *profile.Comparison
	// Err stopped the whole run.
	Err error
}

// TenantReport is one tenant's part of a report. Its JSON form is part of the command-line interface.
type TenantReport struct {
	summary.Summary
	Verification *VerificationRow `json:"rollout,omitempty"`
	inspect.Details
}

// Totals counts over all tenants.
type Totals struct {
	Tenants int `json:"tenants"`
	// Differing tenants had something to change or to fix, and did not fail.
	Differing int `json:"differing"`
	Failed    int `json:"failed"`
	Rolling   int `json:"rolling"`
	// RolledBack and Unverified tenants are also counted as failed or as differing.
	RolledBack int `json:"rolledBack,omitempty"`
	Unverified int `json:"unverified,omitempty"`
	NotStarted int `json:"notStarted,omitempty"`
	// Frozen tenants were so before the run. They are also counted by what the run did.
	Frozen int `json:"frozen,omitempty"`
	// LackingKey counts the tenants in which no app has the key of status --key.
	LackingKey int `json:"lackingKey,omitzero"`
}

// AddResults appends a TenantReport for each result.
func (r *Report) AddResults(results []reconcile.Result) {
	for _, result := range results {
		r.Tenants = append(r.Tenants, newTenantReport(result, r.Operation))
	}
}

func newTenantReport(result reconcile.Result, op operation.Operation) TenantReport {
	tenant := TenantReport{Summary: summary.Summarize(result, op)}
	tenant.Err = describeInterrupt(tenant.Err)
	return tenant
}

// AddInspections appends a TenantReport for each result.
func (r *Report) AddInspections(results []inspect.Result) {
	for _, result := range results {
		r.Tenants = append(r.Tenants, TenantReport{
			Subject:  result.Subject,
			Warnings: result.Warnings,
			Details:  result.Details,
			Err:      describeInterrupt(result.Err),
		})
	}
}

// describeInterrupt replaces the cancellation errors in err with one that has a hint.
func describeInterrupt(err error) error {
	if !errors.Is(err, context.Canceled) {
		return err
	}
	others := slices.DeleteFunc(
		usererror.Split(err),
		func(part error) bool { return errors.Is(part, context.Canceled) },
	)
	return errors.Join(append(others, usererror.New("interrupted").Hint("running the command again completes it"))...)
}

// CountTotals counts the report.
func (r Report) CountTotals() Totals {
	totals := Totals{Tenants: len(r.Tenants)}
	for _, tenant := range r.Tenants {
		outcome := tenant.getVerificationOutcome()
		totals.Rolling += r.countRollouts(tenant)
		if outcome == orchestrate.OutcomeRolledBack {
			totals.RolledBack++
		}
		if outcome == orchestrate.OutcomeUnverified || outcome == orchestrate.OutcomeRollingBack {
			totals.Unverified++
		}
		if tenant.Freeze != nil {
			totals.Frozen++
		}
		wasMonitored := outcome != "" && outcome != orchestrate.OutcomeUnchanged
		switch {
		case tenant.Err != nil:
			totals.Failed++
		case outcome == orchestrate.OutcomeNotStarted:
			totals.NotStarted++
		case tenant.hasDifference(), tenant.HasActed(), wasMonitored:
			totals.Differing++
		case tenant.LacksKey:
			totals.LackingKey++
		}
	}
	return totals
}

// HasFailed reports whether the run, or any tenant, has an error.
func (r Report) HasFailed() bool {
	return r.Err != nil || slices.ContainsFunc(r.Tenants, func(tenant TenantReport) bool { return tenant.Err != nil })
}

// IsIncomplete reports whether a preview found a difference, or a run left part of its work undone.
func (r Report) IsIncomplete() bool {
	isOffboarding := r.Operation.Kind == operation.Offboard && r.Operation.Mode == operation.ModeApply
	return r.Comparison.HasDifference() || slices.ContainsFunc(r.Tenants, func(tenant TenantReport) bool {
		return r.Operation.IsPreview() && tenant.hasDifference() ||
			tenant.isUnfinished() ||
			r.isWithheldByFreeze(tenant) ||
			len(tenant.UnrevertedApps) > 0 ||
			isOffboarding && tenant.CountOrphans(plan.OutcomeKept) > 0
	})
}

// isWithheldByFreeze is false in a run for all tenants, which would otherwise fail for as long as one is frozen.
func (r Report) isWithheldByFreeze(tenant TenantReport) bool {
	isAskedForChange := slices.Contains([]Command{Diff, Apply, Sync, Status}, r.Command) && r.Key == ""
	return isAskedForChange && !r.IsFleet && tenant.Freeze.HasWaitingChange()
}

// isReadOnly reports that nothing was to be written.
func (r Report) isReadOnly() bool { return r.Operation.Mode != operation.ModeApply }

func (r Report) countRollouts(tenant TenantReport) int {
	if tenant.hasRollback() || tenant.getVerificationOutcome() == orchestrate.OutcomeFailed {
		return 0
	}
	return tenant.CountRollouts(r.isReadOnly())
}

// hasDifference reports whether a read-only run found something to change or to fix.
func (t TenantReport) hasDifference() bool {
	return t.HasDifference() ||
		slices.ContainsFunc(t.Status, func(app status.App) bool { return app.FirstFailedCondition != nil }) ||
		slices.ContainsFunc(t.Key, inspect.KeyStatus.IsOutdated) ||
		len(t.Findings.FilterBySeverity(document.Error)) > 0
}

// listSecretRows does not copy the rows, of which a tenant has one for each retained Secret.
func (t TenantReport) listSecretRows() iter.Seq[summary.SecretRow] {
	return func(yield func(summary.SecretRow) bool) {
		for _, rows := range [][]summary.SecretRow{t.Apps, t.Orphans} {
			for _, row := range rows {
				if !yield(row) {
					return
				}
			}
		}
	}
}
