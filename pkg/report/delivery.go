package report

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// commitIDLength is how much of a commit's ID is printed.
const commitIDLength = 8

func (r Report) printEntries(w *textWriter, entries []summary.EntryRow) {
	var appsByLabel orderedGroups[string]
	for _, entry := range entries {
		switch entry.Action {
		case plan.EntryRebind:
			w.writeLine(
				"~ published ConfigMap  %s to this namespace",
				r.describeOutcome(entry.Outcome, verb{"assign", "assigned"}),
			)
			continue
		case plan.EntryRemove:
			appsByLabel.add(r.describeOutcome(entry.Outcome, verb{"unpublish", "unpublished"}), entry.App)
			continue
		case plan.EntryPublish:
			appsByLabel.add(r.describeOutcome(entry.Outcome, verb{"publish", "published"}), entry.App)
		}
		if len(entry.Applications) == 0 &&
			(r.isReadOnly() || entry.Refreshed == plan.OutcomeDone || entry.Refreshed == plan.OutcomeUnknown) {
			appsByLabel.add("no Application uses the plugin for", entry.App)
			continue
		}
		appsByLabel.add(r.describeOutcome(entry.Refreshed, verb{"refresh", "refreshed"}), entry.App)
		if entry.ManualSync {
			appsByLabel.add("will wait for a manual sync in Argo CD", entry.App)
		}
	}
	for _, label := range appsByLabel.keys {
		w.writeList(label+":", appsByLabel.names[label], "")
	}
}

func (r Report) printEdits(w *textWriter, tenant TenantReport) {
	showsLines := r.Command == Stamp && r.isReadOnly()
	var rows [][]string
	var files []plan.FileEdit
	var appsByNote orderedGroups[string]
	for _, edit := range tenant.Edits {
		if edit.Note != "" {
			appsByNote.add(edit.Note, edit.App)
		}
		for _, file := range edit.Files {
			if w.omitsTenantNames && !showsLines {
				file.Path = ""
			}
			symbol, action := describeEditAction(stamp.Action(edit.Action))
			rows = append(rows, []string{symbol + " " + edit.App, file.Path, r.describeOutcome(edit.Outcome, action)})
			files = append(files, file)
		}
	}
	w.writeChangeTable(rows, func(int) bool { return showsLines }, func(rowIndex int) {
		for _, line := range files[rowIndex].Lines {
			if symbol := map[bool]string{true: "+", false: "-"}[line.Added]; showsLines {
				w.writeLine("    %s %4d  %s", symbol, line.Number, line.Text)
			}
		}
	})
	for _, note := range appsByNote.keys {
		w.writeList("note:", appsByNote.names[note], ": "+note)
	}
	w.needsBlankLine = true
	printCommits(w, tenant.Commits)
}

func printCommits(w *textWriter, commits []summary.Commit) {
	for _, commit := range commits {
		switch {
		case commit.Pushed && commit.Branch != "":
			w.writeLine(
				"pushed commit %.*s to branch %s; merging it deploys the change",
				commitIDLength,
				commit.ID,
				commit.Branch,
			)
		case commit.Pushed:
			w.writeLine("pushed commit %.*s", commitIDLength, commit.ID)
		default:
			w.writeLine("made commit %.*s, and did not push it", commitIDLength, commit.ID)
		}
	}
}

func describeEditAction(action stamp.Action) (symbol string, phrase verb) {
	switch action {
	case stamp.ActionInject:
		return "+", verb{"inject", "injected"}
	case stamp.ActionRemove:
		return "-", verb{"remove the injection", "injection removed"}
	default:
		return "~", verb{"stamp", "stamped"}
	}
}

// printState omits what a preview's other rows imply, and the revision numbers of a fleet, which differ between
// tenants.
func (r Report) printState(w *textWriter, tenant TenantReport) {
	row := tenant.State
	if row == nil || row.Deletes {
		return
	}
	record := r.describeOutcome(row.Outcome, verb{"record", "recorded"})
	if row.ChangesConfig {
		w.writeLine("%s: a changed configuration", record)
	}
	if row.ClearsHolds {
		w.writeLine("%s: the holds", r.describeOutcome(row.Outcome, verb{"clear", "cleared"}))
	}
	withoutState := tenant
	withoutState.State = nil
	switch {
	case len(tenant.Reverts) > 0 && row.Revision > 0:
		w.writeLine("%s: revision %d, %s", record, row.Revision, describeRollback("a rollback", tenant.Subject))
	case r.isReadOnly() && withoutState.hasDifference(),
		w.omitsTenantNames && withoutState.HasOutcome(plan.OutcomeDone):
	case row.Revision > 0:
		w.writeLine("%s: revision %d", record, row.Revision)
	case !row.ChangesConfig && !row.ClearsHolds && !withoutState.HasOutcome(plan.OutcomeDone):
		w.writeLine("%s: the tenant's state", r.describeOutcome(row.Outcome, verb{"update", "updated"}))
	}
}
