// Package summary folds the attempts of a reconcile.Result into one Summary. Reports, exit codes, and the loop's logs,
// metrics and Events all derive from that, and none reads the event log.
package summary

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Summary is what was planned for one tenant, and what became of it. Its JSON form is part of the command-line
// interface.
type Summary struct {
	plan.Subject
	CreateNamespace plan.Outcome `json:"createNamespace,omitempty"`
	Apps            []SecretRow  `json:"apps,omitempty"`
	Orphans         []SecretRow  `json:"orphans,omitempty"`
	Entries         []EntryRow   `json:"entries,omitempty"`
	Edits           []EditRow    `json:"edits,omitempty"`
	Commits         []Commit     `json:"commits,omitempty"`
	State           *StateRow    `json:"state,omitempty"`
	Warnings        []string     `json:"warnings,omitempty"`
	Err             error        `json:"-"`
	// Latest is plan.Plan.Latest.
	Latest state.Revision `json:"-"`
	// IsRejected reports that Err is an invalid document or a guard, which no retry resolves.
	IsRejected bool `json:"-"`
}

// AddRunError returns the summary with the error of the whole run, if that has kept its plan from being applied.
func (s Summary) AddRunError(err error) Summary {
	if err != nil && s.Err == nil && s.HasDifference() {
		s.Err, s.IsRejected = err, true
	}
	return s
}

// HasFoundRevert reports whether a run that follows the sources has recorded a git revert, or completed a rollback.
func (s Summary) HasFoundRevert() bool {
	return s.HasWrittenState() && s.State.IsRollback && s.Err == nil
}

// HasOutcome reports whether any change has the outcome.
func (s Summary) HasOutcome(outcome plan.Outcome) bool {
	isSecretOutcome := func(row SecretRow) bool { return row.Outcome == outcome }
	return slices.ContainsFunc(s.Apps, isSecretOutcome) || slices.ContainsFunc(s.Orphans, isSecretOutcome) ||
		slices.ContainsFunc(s.Edits, func(row EditRow) bool { return row.Outcome == outcome }) ||
		slices.ContainsFunc(
			s.Entries,
			func(row EntryRow) bool { return row.Outcome == outcome || row.Refreshed == outcome },
		) ||
		s.State != nil && s.State.Outcome == outcome
}

// HasDifference reports whether something is left to change or to deliver.
func (s Summary) HasDifference() bool {
	return s.HasOutcome(plan.OutcomePlanned) ||
		slices.ContainsFunc(s.Apps, func(row SecretRow) bool { return row.Undelivered || row.Terminating })
}

// HasActed reports whether a change was made, or may have been.
func (s Summary) HasActed() bool {
	return s.HasOutcome(plan.OutcomeDone) || s.HasOutcome(plan.OutcomeUnknown)
}

// HasWrittenState reports whether the state Secret was updated.
func (s Summary) HasWrittenState() bool { return s.State != nil && s.State.Outcome == plan.OutcomeDone }

// GetResultingRevision returns the number of the latest revision after the run.
func (s Summary) GetResultingRevision() int {
	if !s.HasWrittenState() {
		return s.Revision
	}
	return max(s.Revision, s.State.Revision)
}

// IsDeferred reports that Argo CD has not accepted the sync of a published entry, which the next run requests again.
func (s Summary) IsDeferred() bool {
	return slices.ContainsFunc(s.Entries, func(row EntryRow) bool { return row.Refreshed == plan.OutcomeUnknown })
}

// CountOrphans returns the number of orphans with the outcome.
func (s Summary) CountOrphans(outcome plan.Outcome) int {
	count := 0
	for _, row := range s.Orphans {
		if row.Outcome == outcome {
			count++
		}
	}
	return count
}

// ListChangedApps returns the apps whose Secret was written or whose hash was delivered, sorted.
func (s Summary) ListChangedApps() []string {
	isChanged := map[string]bool{}
	for _, row := range s.Apps {
		isChanged[row.App] = isChanged[row.App] || row.Outcome == plan.OutcomeDone
	}
	for _, row := range s.Edits {
		isChanged[row.App] = isChanged[row.App] || row.Outcome == plan.OutcomeDone
	}
	for _, row := range s.Entries {
		isChanged[row.App] = isChanged[row.App] || row.Outcome == plan.OutcomeDone || row.Refreshed == plan.OutcomeDone
	}
	maps.DeleteFunc(isChanged, func(app string, isDone bool) bool { return !isDone || app == "" })
	return slices.Sorted(maps.Keys(isChanged))
}

// CountRollouts counts the apps that roll out. Unless the run was only to be displayed, their changes must have been
// made.
func (s Summary) CountRollouts(isReadOnly bool) int {
	counts := func(outcome plan.Outcome) bool { return isReadOnly || outcome == "" || outcome == plan.OutcomeDone }
	rollsOut := map[string]bool{}
	for _, row := range s.Apps {
		rollsOut[row.App] = rollsOut[row.App] || row.TriggersRollout && counts(row.Outcome)
	}
	for _, row := range s.Edits {
		if len(row.Files) > 0 {
			rollsOut[row.App] = counts(row.Outcome) && !row.KeepsBuild || len(s.Entries) > 0 && rollsOut[row.App]
		}
	}
	maps.DeleteFunc(rollsOut, func(_ string, isRolling bool) bool { return !isRolling })
	return len(rollsOut)
}
