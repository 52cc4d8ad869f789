package loop

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// outcome is a tenant's Summary in one pass. Its Revision is the latest one after the pass.
type outcome struct{ summary.Summary }

// newOutcome summarizes result. passErr is the error of the whole pass, which rejects each plan that it kept from being
// applied.
func newOutcome(result reconcile.Result, op operation.Operation, passErr error) outcome {
	o := outcome{summary.Summarize(result, op).AddRunError(passErr)}
	o.Revision = o.GetResultingRevision()
	return o
}

func (o outcome) isFailure() bool { return o.Err != nil && !o.IsRejected }

// compact keeps what the gauges and the next comparison need, because the loop retains an outcome for every tenant.
func (o outcome) compact() outcome {
	o.Apps, o.Orphans, o.Edits = nil, nil, nil
	o.Latest = state.Revision{}
	o.Entries = slices.DeleteFunc(
		slices.Clone(o.Entries),
		func(row summary.EntryRow) bool { return row.Refreshed != plan.OutcomeUnknown },
	)
	return o
}
