package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// planProgress returns the tenant's progress after the changes.
func planProgress(in *Input, changes []SecretChange) state.Progress {
	progress := in.State.Progress
	if in.Desired.SharedVersions != nil {
		progress.SharedVersions = in.Desired.SharedVersions
	}
	var changedApps []string
	if in.State.HasPayload {
		latest := in.GetRevisions().GetLatest()
		for _, change := range changes {
			if change.TriggersRollout && !change.Undelivered || change.SkipReason == "" && change.Injection != latest.Apps[change.App] {
				changedApps = append(changedApps, change.App)
			}
		}
	}
	switch {
	case in.Policy.Goal == GoalRollback, in.Policy.Goal == GoalFinishRollout && in.State.Latest.Number == in.Policy.ToRevision:
		return progress.Finish()
	case len(changedApps) == 0:
		return progress
	case in.Policy.TrackRollout:
		return progress.AddChange(in.findBaseRevision(changes), changedApps, in.FailingApps)
	case !in.Desired.Config.UsesWaves:
		return progress.Finish() // an unwatched change supersedes it, and a later failure must not roll back past that
	default:
		return progress
	}
}

// findBaseRevision returns the newest completed revision from which the changes differ, or 0.
func (in *Input) findBaseRevision(changes []SecretChange) int {
	revisions := in.GetRevisions()
	base, _ := revisions.FindLast(func(revision state.Revision) bool {
		return (!revision.Pending || in.isDelivered(revision)) && !revisions.IsRolledBack(revision.Number) &&
			slices.ContainsFunc(changes, func(change SecretChange) bool { return revision.Apps[change.App] != change.Injection })
	})
	return base.Number
}

// NeedsFailingApps reports whether FailingApps must be determined, because a watched change is about to start.
func (in *Input) NeedsFailingApps() bool {
	return in.Policy.TrackRollout && in.Policy.Goal == GoalCurrent && in.State.HasPayload && (in.hasSecretChanges() || in.IsDeliveryOutdated())
}

func (in *Input) changesSharedVersions() bool {
	return in.Desired.RecordsSharedVersions && !in.Policy.Preview && !in.Desired.SharedVersions.Equal(in.State.Progress.SharedVersions)
}
