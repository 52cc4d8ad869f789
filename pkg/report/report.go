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
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/rollout"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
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
	Restore  Command = "restore"
	Render   Command = "render"
	Status   Command = "status"
	Explain  Command = "explain"
	Validate Command = "validate"
	History  Command = "history"
)

// Report is the output of a finished command.
type Report struct {
	Command Command
	// ReadOnly reports that nothing was to be written, and DryRun that the reason is --dry-run.
	ReadOnly, DryRun bool
	// Offline reports that no cluster was read.
	Offline bool
	// Key is the path that status --key asks about.
	Key     string
	Tenants []TenantReport
	// Err stopped the whole run.
	Err error
}

// TenantReport is one tenant's part of a report. Its JSON form is part of the command-line interface.
type TenantReport struct {
	plan.Subject

	CreateNamespace plan.Outcome `json:"createNamespace,omitempty"`
	Apps            []SecretRow  `json:"apps,omitempty"`
	Orphans         []SecretRow  `json:"orphans,omitempty"`
	Entries         []EntryRow   `json:"entries,omitempty"`
	Edits           []EditRow    `json:"edits,omitempty"`
	Commits         []Commit     `json:"commits,omitempty"`
	State           *StateRow    `json:"state,omitempty"`
	Rollout         *RolloutRow  `json:"rollout,omitempty"`

	inspect.Details

	Warnings []string `json:"warnings,omitempty"`
	Err      error    `json:"-"`
}

// Summary counts over all tenants.
type Summary struct {
	Tenants int `json:"tenants"`
	// Differing tenants had something to change or to fix, and did not fail.
	Differing int `json:"differing"`
	Failed    int `json:"failed"`
	Rolling   int `json:"rolling"`
	// RolledBack tenants are also counted as failed or as differing.
	RolledBack int `json:"rolledBack,omitempty"`
	NotStarted int `json:"notStarted,omitempty"`
}

// AddInspections appends a TenantReport for each result.
func (r *Report) AddInspections(results []inspect.Result) {
	for _, result := range results {
		r.Tenants = append(r.Tenants, TenantReport{Subject: result.Subject, Details: result.Details, Warnings: result.Warnings, Err: describeInterrupt(result.Err)})
	}
}

// describeInterrupt replaces the cancellation errors in err with one that has a hint.
func describeInterrupt(err error) error {
	if !errors.Is(err, context.Canceled) {
		return err
	}
	others := slices.DeleteFunc(usererror.Split(err), func(part error) bool { return errors.Is(part, context.Canceled) })
	return errors.Join(append(others, usererror.New("interrupted").Hint("running the command again completes it"))...)
}

// Summarize counts the report.
func (r Report) Summarize() Summary {
	summary := Summary{Tenants: len(r.Tenants)}
	for _, tenant := range r.Tenants {
		summary.Rolling += r.countRollouts(tenant)
		if tenant.getRolloutOutcome() == rollout.OutcomeRolledBack {
			summary.RolledBack++
		}
		switch outcome := tenant.getRolloutOutcome(); {
		case tenant.Err != nil:
			summary.Failed++
		case outcome == rollout.OutcomeNotStarted:
			summary.NotStarted++
		case tenant.hasDifference(), tenant.hasOutcome(plan.OutcomeDone), tenant.hasOutcome(plan.OutcomeUnknown), outcome != "" && outcome != rollout.OutcomeUnchanged:
			summary.Differing++
		}
	}
	return summary
}

// HasKeptOrphan reports whether any tenant has an orphan that was not deleted.
func (r Report) HasKeptOrphan() bool {
	return slices.ContainsFunc(r.Tenants, func(tenant TenantReport) bool {
		return slices.ContainsFunc(tenant.Orphans, func(row SecretRow) bool { return row.Outcome == plan.OutcomeKept })
	})
}

// countRollouts counts, in a run that writes, only the apps whose changes were made.
func (r Report) countRollouts(tenant TenantReport) int {
	if outcome := tenant.getRolloutOutcome(); outcome == rollout.OutcomeRolledBack || outcome == rollout.OutcomeFailed {
		return 0
	}
	counts := func(outcome plan.Outcome) bool { return r.ReadOnly || outcome == "" || outcome == plan.OutcomeDone }
	apps := map[string]bool{}
	for _, row := range tenant.Apps {
		apps[row.App] = apps[row.App] || row.TriggersRollout && counts(row.Outcome)
	}
	for _, row := range tenant.Edits {
		if len(row.Files) > 0 {
			apps[row.App] = counts(row.Outcome) || len(tenant.Entries) > 0 && apps[row.App]
		}
	}
	count := 0
	for _, rollsOut := range apps {
		if rollsOut {
			count++
		}
	}
	return count
}

// hasDifference reports whether a read-only run found something to change or to fix.
func (t TenantReport) hasDifference() bool {
	return t.hasOutcome(plan.OutcomePlanned) ||
		slices.ContainsFunc(t.Apps, func(row SecretRow) bool { return row.Undelivered || row.Terminating }) ||
		slices.ContainsFunc(t.Status, func(app status.App) bool { return app.FirstFailedCondition != nil }) ||
		slices.ContainsFunc(t.Key, inspect.KeyStatus.IsOutdated) ||
		len(t.Findings.FilterBySeverity(document.Error)) > 0
}

// listSecretRows does not copy the rows, of which a tenant has one for each retained Secret.
func (t TenantReport) listSecretRows() iter.Seq[SecretRow] {
	return func(yield func(SecretRow) bool) {
		for _, rows := range [][]SecretRow{t.Apps, t.Orphans} {
			for _, row := range rows {
				if !yield(row) {
					return
				}
			}
		}
	}
}

func (t TenantReport) hasOutcome(outcome plan.Outcome) bool {
	isSecretOutcome := func(row SecretRow) bool { return row.Outcome == outcome }
	return slices.ContainsFunc(t.Apps, isSecretOutcome) || slices.ContainsFunc(t.Orphans, isSecretOutcome) ||
		slices.ContainsFunc(t.Edits, func(row EditRow) bool { return row.Outcome == outcome }) ||
		slices.ContainsFunc(t.Entries, func(row EntryRow) bool { return row.Outcome == outcome || row.Refreshed == outcome }) ||
		t.State != nil && t.State.Outcome == outcome
}
