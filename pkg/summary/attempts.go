package summary

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
)

// Summarize merges the earlier attempts' writes into the last one's rows, in which they are unchanged.
// op is the operation that the result was planned for.
func Summarize(result reconcile.Result, op operation.Operation) Summary {
	var merged Summary
	for _, attempt := range result.Attempts {
		merged = summarizeAttempt(attempt, op).mergeCompleted(merged.filterCompleted())
	}
	return merged
}

func summarizeAttempt(attempt reconcile.Attempt, op operation.Operation) Summary {
	p, log := attempt.Plan, make(attemptLog, len(attempt.Events))
	s := Summary{
		Subject:    p.Subject,
		Latest:     p.Latest,
		Warnings:   slices.Clone(p.Warnings),
		Err:        attempt.Err,
		IsRejected: attempt.IsRejected,
	}
	for index, event := range attempt.Events {
		isStateRewritten := event.Change.Kind == plan.KindState && log[event.Change].Outcome == plan.OutcomeDone
		switch {
		case event.Change.Kind == plan.KindWarning && isRefreshedIn(attempt.Events[index:], event.Applications):
		case event.Change.Kind == plan.KindWarning:
			s.Warnings = append(s.Warnings, event.Detail)
		case event.Change.Kind == plan.KindCommit:
			s.Commits = append(s.Commits, Commit{ID: event.Change.Name, Pushed: event.Pushed, Branch: event.Detail})
		case !isStateRewritten: // the state's first write has its content
			log[event.Change] = event
		}
	}
	s.CreateNamespace, s.State = log[plan.ChangeID{Kind: plan.KindNamespace}].Outcome, log.newStateRow(p)
	if op.Kind != operation.Stamp {
		s.Apps = make([]SecretRow, len(p.Secrets))
		for index, change := range p.Secrets {
			s.Apps[index] = log.newSecretRow(change)
		}
	}
	s.Orphans = slices.Grow(s.Orphans, len(p.Orphans))
	for _, orphan := range p.Orphans {
		s.Orphans = append(s.Orphans, log.newOrphanRow(orphan, op.IsPreview()))
	}
	for _, delivery := range p.Deliveries {
		for _, change := range slices.Concat(delivery.Changes, delivery.Removals) {
			if change.ID.Kind == plan.KindEdit {
				s.Edits = append(s.Edits, log.newEditRow(change))
			} else if row := log.newEntryRow(change); row.Outcome != plan.OutcomeKept {
				s.Entries = append(s.Entries, row)
			}
		}
	}
	return s
}

// isRefreshedIn reports whether one of events is a completed refresh of one of the applications.
func isRefreshedIn(events []plan.Event, applications []string) bool {
	isSelected := func(name string) bool { return slices.Contains(applications, name) }
	return slices.ContainsFunc(events, func(event plan.Event) bool {
		return event.Outcome == plan.OutcomeDone && slices.ContainsFunc(event.Applications, isSelected)
	})
}

// filterCompleted keeps the changes that were made, or may have been.
func (s Summary) filterCompleted() Summary {
	isIncomplete := func(outcome plan.Outcome) bool { return outcome != plan.OutcomeDone && outcome != plan.OutcomeUnknown }
	completed := Summary{
		Apps:    slices.DeleteFunc(s.Apps, func(row SecretRow) bool { return isIncomplete(row.Outcome) }),
		Orphans: slices.DeleteFunc(s.Orphans, func(row SecretRow) bool { return isIncomplete(row.Outcome) }),
		Entries: slices.DeleteFunc(
			s.Entries,
			func(row EntryRow) bool { return isIncomplete(row.Outcome) && isIncomplete(row.Refreshed) },
		),
		Edits:   slices.DeleteFunc(s.Edits, func(row EditRow) bool { return isIncomplete(row.Outcome) }),
		Commits: s.Commits,
	}
	if s.CreateNamespace == plan.OutcomeDone {
		completed.CreateNamespace = plan.OutcomeDone
	}
	if s.State != nil && !isIncomplete(s.State.Outcome) {
		completed.State = s.State
	}
	return completed
}

func (s Summary) mergeCompleted(completed Summary) Summary {
	describeSecret := func(row SecretRow) (string, plan.Outcome) { return row.App + "/" + row.Secret, row.Outcome }
	s.Apps = mergeRows(completed.Apps, s.Apps, describeSecret)
	s.Orphans = mergeRows(completed.Orphans, s.Orphans, describeSecret)
	for index, row := range s.Entries { // a refresh completes an earlier attempt's publication
		isPublication := func(earlier EntryRow) bool { return earlier.App == row.App && earlier.Action == plan.EntryPublish }
		if row.Action == plan.EntryRefresh && slices.ContainsFunc(completed.Entries, isPublication) {
			s.Entries[index].Action, s.Entries[index].Outcome = plan.EntryPublish, plan.OutcomeDone
		}
	}
	s.Entries = mergeRows(completed.Entries, s.Entries, func(row EntryRow) (string, plan.Outcome) {
		return row.App, cmp.Or(row.Outcome, row.Refreshed)
	})
	s.Edits = mergeRows(
		completed.Edits,
		s.Edits,
		func(row EditRow) (string, plan.Outcome) { return row.App, row.Outcome },
	)
	s.Commits = slices.Concat(completed.Commits, s.Commits)
	s.CreateNamespace = cmp.Or(completed.CreateNamespace, s.CreateNamespace)
	if completed.State != nil && (s.State == nil || s.State.Revision == 0) {
		s.State = completed.State
	}
	return s
}

// mergeRows replaces a later row that did nothing with the earlier one, and drops an earlier row whose later one was
// done.
func mergeRows[T any](earlier, later []T, describe func(T) (key string, outcome plan.Outcome)) []T {
	if len(earlier) == 0 {
		return later
	}
	indexes := make(map[string]int, len(later))
	for index, row := range later {
		key, _ := describe(row)
		indexes[key] = index
	}
	for _, row := range earlier {
		key, _ := describe(row)
		index, found := indexes[key]
		if !found {
			later = append(later, row)
		} else if _, outcome := describe(later[index]); outcome == "" {
			later[index] = row
		} else if outcome != plan.OutcomeDone {
			later = append(later, row)
		}
	}
	return later
}
