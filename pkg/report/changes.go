package report

import (
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// printChanges prints the body of every command that plans changes.
func (r Report) printChanges(w *textWriter, tenant TenantReport) {
	if tenant.CreateNamespace != "" {
		w.writeLine("+ namespace  %s", r.describeOutcome(tenant.CreateNamespace, verb{"create", "created"}))
	}
	var rows [][]string
	var differences []inspect.AppDifference
	for row := range tenant.listSecretRows() {
		if r.isHidden(row) {
			continue
		}
		if w.omitsTenantNames {
			row.Secret = ""
		}
		if row.Action == plan.ActionCreate && !row.ReplacesSecret && (!r.isReadOnly() || r.Command == Restore) {
			row.Changes = nil // every key is new
		}
		row.TriggersRollout = row.TriggersRollout &&
			(tenant.Verification == nil || row.Outcome == "") // the verification's outcome follows
		rows = append(rows, []string{getSymbol(row) + " " + row.App, row.Secret, r.describeSecret(row)})
		differences = append(differences, inspect.AppDifference{App: row.App, Difference: row.Difference})
	}
	printRowsWithKeys(w, rows, differences)
	w.needsBlankLine = true
	r.printEntries(w, tenant.Entries)
	w.needsBlankLine = true
	r.printEdits(w, tenant)
	r.printState(w, tenant)
	w.needsBlankLine = true
	w.writeLine("%s", r.formatSummary(tenant))
}

// isHidden reports whether the text omits a row. Where edits are printed, they say which apps roll out.
func (r Report) isHidden(row summary.SecretRow) bool {
	showsRollout := row.TriggersRollout && r.Command != Sync
	switch {
	case isRetainedRevision(row):
		return true
	case row.Reason == plan.ReasonReservation:
		return (row.Outcome == plan.OutcomePlanned || row.Outcome == plan.OutcomeDone) && !showsRollout
	default:
		return row.Outcome == "" && row.Action != plan.ActionOrphan && !row.Terminating && !showsRollout
	}
}

// isRetainedRevision reports whether the row is an earlier value that stays, which is routine and only counted.
func isRetainedRevision(row summary.SecretRow) bool {
	return row.Superseded && (row.Outcome == "" || row.Outcome == plan.OutcomeKept)
}

func getSymbol(row summary.SecretRow) string {
	switch {
	case row.Outcome == plan.OutcomeFailed || row.Outcome == plan.OutcomeUnknown || row.Terminating:
		return "!"
	case row.Outcome == plan.OutcomeKept:
		return "="
	case row.Action == plan.ActionCreate && !row.ReplacesSecret:
		return "+"
	case row.Action == plan.ActionOrphan || row.Action == plan.ActionNoConfig:
		return "-"
	default:
		return "~"
	}
}

// verb is an operation in the two forms that outcomes need.
type verb struct{ infinitive, participle string }

func getVerb(row summary.SecretRow) verb {
	switch {
	case row.Reason == plan.ReasonAdoption:
		return verb{"adopt", "adopted"}
	case row.Reason == plan.ReasonDriftCorrection:
		return verb{"restore", "restored"}
	case row.Reason == plan.ReasonMetadata || row.Reason == plan.ReasonReservation:
		return verb{"annotate", "annotated"}
	case row.Action == plan.ActionCreate && !row.ReplacesSecret:
		return verb{"create", "created"}
	case row.Action == plan.ActionOrphan:
		return verb{"delete", "deleted"}
	default:
		return verb{"update", "updated"}
	}
}

func (r Report) describeOutcome(outcome plan.Outcome, operation verb) string {
	switch {
	case outcome == plan.OutcomeDone:
		return operation.participle
	case outcome == plan.OutcomeFailed:
		return "failed to " + operation.infinitive
	case outcome == plan.OutcomeUnknown:
		return "perhaps " + operation.participle
	case r.isReadOnly():
		return "to " + operation.infinitive
	default:
		return "not " + operation.participle
	}
}

func (r Report) describeSecret(row summary.SecretRow) string {
	if description := r.describeUnwritten(row); description != "" {
		return description
	}
	var parts []string
	switch {
	case row.Action == plan.ActionNoConfig:
		parts = append(parts, "no config")
	case row.Undelivered:
		parts = append(parts, "not delivered yet")
	case row.Reason == plan.ReasonReservation && row.Outcome == plan.OutcomePlanned:
	case row.Outcome != "" && (r.Command != Diff || row.Reason != "" || !row.TriggersRollout):
		parts = append(parts, r.describeOutcome(row.Outcome, getVerb(row)))
	}
	if row.Reason == plan.ReasonDriftCorrection {
		parts = append(parts, "as someone edited it")
	}
	if row.TriggersRollout &&
		(r.isReadOnly() && row.Outcome == plan.OutcomePlanned || row.Outcome == plan.OutcomeDone || row.Outcome == "") {
		parts = append(parts, "will roll out")
	}
	return strings.Join(parts, ", ")
}

// describeUnwritten returns "" unless the row is a Secret that this run leaves as it is for a reason of its own.
func (r Report) describeUnwritten(row summary.SecretRow) string {
	switch {
	case row.Terminating:
		return "terminating"
	case row.Outcome == plan.OutcomeKept:
		return "kept: " + row.SkipReason
	case row.Action == plan.ActionOrphan && row.Outcome == "":
		return "orphan, left for prune"
	case row.Action == plan.ActionOrphan && r.Command == Diff:
		return "orphan"
	default:
		return ""
	}
}
