package report

import (
	"cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// printFreeze prints the freeze that applies to the run, and what it withholds.
func printFreeze(w *textWriter, freeze *plan.Freeze) {
	if freeze == nil {
		return
	}
	w.writeLine("%s", freeze.Describe())
	if freeze.HasWaitingChange() {
		keys := cmp.Or(wording.FormatList(freeze.WaitingKeys), "a new value")
		w.writeLine("! waiting for the freeze to end: %s in %s", keys, wording.FormatList(freeze.WaitingApps))
	}
}

// printFreezeChange prints the body of freeze and unfreeze.
func (r Report) printFreezeChange(w *textWriter, tenant TenantReport) {
	row := tenant.State
	switch {
	case row == nil && tenant.Freeze == nil:
		w.writeLine("not frozen")
	case row == nil:
		w.writeLine("already %s", tenant.Freeze.Describe())
	case r.Command == Freeze:
		w.writeLine("%s: %s", r.describeOutcome(row.Outcome, verb{"record", "recorded"}), row.Freeze.Describe())
	default:
		w.writeLine("%s: %s", r.describeOutcome(row.Outcome, verb{"end", "ended"}), tenant.Freeze.Describe())
	}
}
