package inspect

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Liveness says whether the pods run a revision's change.
type Liveness string

// The degrees of liveness.
const (
	// LivenessYes means that the ready pods have the content that the revision gave at least one of its keys.
	LivenessYes Liveness = "yes"
	// LivenessNo means that they run an earlier revision, or one that has taken the change back.
	LivenessNo Liveness = "no"
	// LivenessReplaced means that they run later changes of all of its keys.
	LivenessReplaced Liveness = "replaced"
	// LivenessPartly means that the ready pods differ.
	LivenessPartly Liveness = "partly"
	// LivenessUnknown means that no pod of its apps is ready, or that the pods cannot be read.
	LivenessUnknown Liveness = "unknown"
)

// runningHashes has the distinct hashes of each app's ready pods.
type runningHashes map[string][]string

// computeLiveness combines the liveness in the ready pods of changedApps.
func (r runningHashes) computeLiveness(revisions state.Revisions, number int, changedApps []string) Liveness {
	isFound := map[Liveness]bool{}
	for _, app := range changedApps {
		for _, hash := range r[app] {
			isFound[computeAppLiveness(revisions, number, app, hash)] = true
		}
	}
	switch {
	case isFound[LivenessYes] && isFound[LivenessNo]:
		return LivenessPartly
	case isFound[LivenessYes]:
		return LivenessYes
	case isFound[LivenessNo]:
		return LivenessNo
	case isFound[LivenessReplaced]:
		return LivenessReplaced
	default:
		return LivenessUnknown
	}
}

// computeAppLiveness follows the app's keys from the revision with the number to the newest one that has the hash.
func computeAppLiveness(revisions state.Revisions, number int, app, hash string) Liveness {
	running, isRecorded := revisions.FindLast(func(revision state.Revision) bool {
		return naming.IsSameHash(revision.Apps[app].Hash, hash)
	})
	if !isRecorded {
		return LivenessUnknown
	}
	lineage := revisions.ListLineage(running.Number)
	index := slices.IndexFunc(lineage, func(revision state.Revision) bool { return revision.Number == number })
	if index < 0 {
		return LivenessNo
	}
	changes, isReverted := lineage[index].Changes.List(app), false
	remaining := slices.Clone(changes)
	for _, later := range lineage[:index] {
		if later.Cause.IsUpdate() && slices.ContainsFunc(lineage, isRollbackOf(later)) {
			continue // its rollback has brought the earlier content back
		}
		if slices.Contains(later.Reverts, number) {
			isReverted = true
		} else if len(later.Reverts) > 0 {
			continue
		}
		remaining = slices.DeleteFunc(remaining, func(change state.Change) bool {
			isSameKey := func(other state.Change) bool { return other.Key.Covers(change.Key) }
			return slices.ContainsFunc(later.Changes.List(app), isSameKey)
		})
	}
	switch {
	case len(remaining) > 0, len(changes) == 0 && !isReverted:
		return LivenessYes
	case isReverted:
		return LivenessNo
	default:
		return LivenessReplaced
	}
}

func isRollbackOf(revision state.Revision) func(state.Revision) bool {
	return func(other state.Revision) bool { return slices.Contains(other.Reverts, revision.Number) }
}

// findRunningRevision returns the newest revision whose hashes are those of all ready pods, or 0.
func (r runningHashes) findRunningRevision(revisions state.Revisions) int {
	revision, _ := revisions.FindLast(func(revision state.Revision) bool {
		for app, hashes := range r {
			isOther := func(hash string) bool { return !naming.IsSameHash(revision.Apps[app].Hash, hash) }
			if slices.ContainsFunc(hashes, isOther) {
				return false
			}
		}
		return len(r) > 0
	})
	return revision.Number
}
