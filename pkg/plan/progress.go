package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// planProgress returns the progress of next, which has the plan's revision.
//
// A newer change replaces the verification of an older one, so that a failure takes back no more than it must.
// The older one stays if it is a wave's, which later waves wait for, or if its apps are seen to fail.
func planProgress(p planner, next state.State, changes []SecretChange) (state.Progress, error) {
	var changedApps []string
	for _, change := range changes {
		isNew := change.SkipReason == "" && change.Injection != p.getLatest().Apps[change.App]
		if isNew || change.TriggersRollout && !change.Undelivered {
			changedApps = append(changedApps, change.App)
		}
	}
	progress, isWatched := next.Progress, p.Operation.AwaitsRollout && p.Operation.Kind.FollowsSources()
	if len(changedApps) == 0 {
		return progress, nil
	}
	var failingApps []string
	if isWatched {
		var err error
		if failingApps, err = listFailingApps(p.Input); err != nil {
			return state.Progress{}, err
		}
	}
	isFailing := slices.ContainsFunc(progress.Apps, func(app string) bool {
		return slices.Contains(failingApps, app) && !slices.Contains(progress.FailingApps, app)
	})
	progress.Revisions = slices.DeleteFunc(slices.Clone(progress.Revisions), func(number int) bool {
		return next.Revisions.IsRolledBack(number) || !isFailing && !isSharedChange(next, number)
	})
	isFirstWave := next.Config.UsesWaves && len(next.Progress.Revisions) == 0 && p.Operation.Kind != operation.Rollback
	if len(progress.Revisions) == 0 && !isFirstWave {
		progress = progress.Finish()
	}
	if !isWatched {
		return progress, nil
	}
	progress = progress.AddChange(changedApps, failingApps)
	if latest := next.Revisions.GetLatest(); latest.Parent > 0 && !latest.Cause.IsReversal() {
		progress = progress.AddRevision(latest.Number)
	}
	return progress, nil
}

// isSharedChange reports whether the revision has a change of a source that uses waves.
func isSharedChange(s state.State, number int) bool {
	revision, _ := s.Revisions.Find(number)
	return slices.ContainsFunc(s.Revisions.ListChangedSources(revision), func(name string) bool {
		_, isShared := s.Progress.SharedVersions.FindByName(name)
		return isShared
	})
}

// changesProgress reports whether progress is a change of its own. A run without waves records the shared versions only
// along with another change.
func changesProgress(in Input, progress state.Progress) bool {
	recorded := in.Snapshot.State.Progress
	if in.Operation.Versions.Admitted == nil || in.Operation.IsPreview() {
		recorded.SharedVersions = progress.SharedVersions
	}
	return !progress.Equal(recorded)
}

// listFailingApps returns the apps whose failure a watched change cannot have caused: those that fail already, and
// those that are not deployed.
func listFailingApps(in Input) ([]string, error) {
	listing := in.Snapshot.ListObjects(
		append(workloadstate.ListWorkloadKinds(), workloadstate.KindPod, workloadstate.KindJob)...)
	if listing.Err != nil {
		return nil, usererror.New("cannot tell which apps fail before the change: %w", listing.Err)
	}
	input := status.Input{
		Tenant:        in.Snapshot.Tenant.Name,
		Names:         in.Snapshot.Tenant.Names,
		Objects:       append(listing.Objects, in.Snapshot.ListObjects(snapshot.CustomWorkloads).Objects...),
		FormatCommand: func(string) string { return "" },
	}
	delivered, _ := in.Resolution.Baseline.Revisions.FindLast(state.Revision.IsDelivered)
	var apps []string
	for _, app := range in.Snapshot.Apps {
		if injection := delivered.Apps[app]; injection.Secret == "" {
			apps = append(apps, app)
		} else {
			input.Apps = append(
				input.Apps,
				status.AppInput{Name: app, Injection: injection, Secret: in.getSecrets().Get(injection.Secret)},
			)
		}
	}
	for _, app := range status.Evaluate(input) {
		// A workload with another hash is still leaving an earlier change, whose failure is not the app's own.
		if app.IsTerminal() || app.HasState(status.StateMissing) {
			apps = append(apps, app.App)
		}
	}
	return apps, nil
}
