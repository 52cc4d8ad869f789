package plan

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Progress is what verification and waves need to know about a tenant once its plan is applied.
type Progress struct {
	resolve.Staging

	// Own and Shared are those of state.Progress.
	Own, Shared state.Verification
	// Revision is the number of the latest revision, and Injections are its apps'.
	Revision   int
	Injections state.Injections
	// Rejected has the injections that the latest revision takes back, if it is a rollback.
	Rejected state.Injections
	// Reversible are the numbers of the revisions that a rollback can take back.
	Reversible []int
	// Rotations are those of Reversible that are only a rotation, whose automatic rollback is rejected.
	Rotations []int
	// IsProposed reports that the latest revision awaits the merge of a review branch.
	IsProposed bool
}

// describeProgress takes the state once the plan is applied.
func describeProgress(in Input, next state.State) Progress {
	latest := next.Revisions.GetLatest()
	progress := Progress{
		Staging:    in.Resolution.Staging,
		Own:        next.Progress.Own,
		Shared:     next.Progress.Shared,
		Revision:   latest.Number,
		Injections: latest.Apps,
		IsProposed: latest.IsProposed(),
	}
	if parent, hasParent := next.Revisions.Find(latest.Parent); hasParent && latest.Cause.IsReversal() {
		progress.Rejected = parent.Apps
	}
	for _, revision := range next.Revisions {
		if revision.IsReversible() {
			progress.Reversible = append(progress.Reversible, revision.Number)
		}
		if revision.IsReversible() && revision.IsRotation() {
			progress.Rotations = append(progress.Rotations, revision.Number)
		}
	}
	return progress
}

// changesProgress reports whether progress is a change of its own. Other shards wait for the shared versions, so a run
// in waves records them at once. Any other run does so only along with another change.
func changesProgress(in Input, progress state.Progress) bool {
	recorded := in.Snapshot.State.Progress
	isInWaves := in.Operation.Admission.Stage != operation.StageNone
	hasNewVersions := isInWaves && !progress.SharedVersions.Equal(recorded.SharedVersions)
	hasNewVerification := !progress.Own.Equal(recorded.Own) || !progress.Shared.Equal(recorded.Shared)
	return !in.Operation.IsPreview() && (hasNewVersions || hasNewVerification)
}
