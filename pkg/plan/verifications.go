package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// verificationPlanner updates what later runs must verify. state is the tenant's with the plan's revision.
type verificationPlanner struct {
	planner

	state state.State
	// changedApps get another injection. redeliveredApps keep theirs, and it has yet to reach their workloads.
	changedApps, redeliveredApps state.AppList
	// uncheckedApps are those for which listFailingChecks had no result.
	uncheckedApps state.AppList
}

// planVerifications returns next with the plan's changes as unverified, if the run monitors them or they are a rollback.
// It also returns StateChange.UncheckedApps.
func planVerifications(p planner, next state.State, changes []SecretChange) (state.State, state.AppList) {
	v := verificationPlanner{planner: p, state: next}
	for _, change := range changes {
		switch {
		case change.SkipReason == "" && change.Injection != p.getLatest().Apps[change.App]:
			v.changedApps = append(v.changedApps, change.App)
		case change.TriggersRollout && !change.Undelivered:
			v.redeliveredApps = append(v.redeliveredApps, change.App)
		}
	}
	progress := &v.state.Progress
	progress.Own, progress.Shared = v.omitObsolete(progress.Own), v.omitObsolete(progress.Shared)
	if !next.Config.UsesWaves { // no run would conclude it
		progress.Shared = state.Verification{}
	}
	if len(v.changedApps)+len(v.redeliveredApps) == 0 {
		return v.state, nil
	}
	switch {
	case !isDeployed(p.deliveries):
		v.addUnmonitoredChange()
	case p.Operation.Kind == operation.Rollback:
		v.addRollback()
	case p.Operation.Verification == operation.VerificationNone:
		v.addUnmonitoredChange()
	case v.isWave():
		v.addWave()
	default:
		v.addOwnChange()
	}
	return v.state, v.uncheckedApps
}

// omitObsolete removes the revisions that have been rolled back, and the apps that have left.
func (v *verificationPlanner) omitObsolete(verification state.Verification) state.Verification {
	revisions := v.state.Revisions
	isObsolete := func(app string, number int) bool {
		return revisions.IsRolledBack(number) || !revisions.GetLatest().HasApp(app)
	}
	remaining := verification.Revisions.Filter(func(app string, number int) bool { return !isObsolete(app, number) })
	if remaining.Equal(verification.Revisions) {
		return verification
	}
	verification.Revisions = remaining
	return verification.Filter(func(string) bool { return true })
}

// isWave is also true for the first delivery of a tenant that was left to its wave.
func (v *verificationPlanner) isWave() bool {
	return v.Operation.Admission.Stage == operation.StageShared && !v.state.Revisions.GetLatest().IsRotation()
}

func (v *verificationPlanner) isUnchanged(app string) bool { return !v.changedApps.Contains(app) }

// addRollback has no baseline: the apps are known to fail, and the earlier value is to end that.
func (v *verificationPlanner) addRollback() {
	progress, apps := &v.state.Progress, v.changedApps.Merge(v.redeliveredApps)
	others := progress.Own.Filter(func(app string) bool { return !apps.Contains(app) })
	progress.Own = others.Merge(v.newVerification(apps))
	v.releaseWave()
}

// addUnmonitoredChange ends the verification of its apps. A wave still needs its evidence, but is no longer blamed.
func (v *verificationPlanner) addUnmonitoredChange() {
	progress := &v.state.Progress
	progress.Own = progress.Own.Filter(v.isUnchanged)
	v.releaseWave()
	affected := progress.Shared.Filter(v.changedApps.Contains).ListApps()
	progress.Shared.UnhealthyApps = progress.Shared.UnhealthyApps.Merge(affected)
}

// releaseWave makes later waves ignore the apps that change after their own wave has passed.
func (v *verificationPlanner) releaseWave() {
	if shared := &v.state.Progress.Shared; !shared.IsPending() {
		*shared = shared.Filter(v.isUnchanged)
	}
}

func (v *verificationPlanner) addWave() {
	progress := &v.state.Progress
	if !progress.Shared.IsPending() {
		progress.Shared = state.Verification{}
	}
	progress.Own = progress.Own.Filter(v.isUnchanged)
	progress.Shared = v.extend(progress.Shared, v.changedApps.Merge(v.redeliveredApps), v.readApps())
}

// addOwnChange replaces the verification of an app that is seen to be healthy, so that a failure takes back no more
// than it must. A rotation replaces none, because it is never taken back.
func (v *verificationPlanner) addOwnChange() {
	v.releaseWave()
	progress, apps := &v.state.Progress, v.readApps()
	isRotation := v.state.Revisions.GetLatest().IsRotation()
	earlier := progress.Own.Filter(func(app string) bool {
		isHealthy := apps.byName[app].GetDecisiveCondition().Health <= status.HealthReady
		return v.isUnchanged(app) || isRotation || !isHealthy || len(v.listFailingChecks(app)) > 0
	})
	ownApps := v.changedApps
	for _, app := range v.redeliveredApps {
		hasValue := func(workload status.Workload) bool { return workload.Injection == v.getLatest().Apps[app] }
		switch {
		case slices.ContainsFunc(apps.byName[app].Workloads, hasValue): // only its entry was left pending
		case progress.Shared.IsPending() && progress.Shared.ListApps().Contains(app):
			progress.Shared.Verdict = ""
		default:
			ownApps = ownApps.Merge(state.AppList{app})
		}
	}
	if len(ownApps) > 0 {
		progress.Own = v.extend(earlier, ownApps, apps)
	}
}

// extend adds the latest revision for each of names. An app that earlier has keeps its baseline, because its pods may
// fail from that change. It gets a new one if a run has seen that change fail and left it, or if its workload has never
// appeared.
func (v *verificationPlanner) extend(
	earlier state.Verification,
	names state.AppList,
	apps appStatuses,
) state.Verification {
	names = slices.DeleteFunc(slices.Clone(names), func(app string) bool {
		return len(apps.byName[app].Workloads) == 0 && v.Snapshot.HasNoPods(app)
	})
	added := v.newVerification(names)
	isKnownFailure := earlier.Verdict == state.VerdictFailed && !v.state.Revisions.GetLatest().IsRotation()
	added.Baseline = apps.buildBaseline(slices.DeleteFunc(names, func(app string) bool {
		hasBaseline := len(earlier.Images.List(app)) > 0 || earlier.NewApps.Contains(app)
		isUndeployed := len(apps.byName[app].Workloads) == 0 && earlier.Verdict == state.VerdictUnverified
		return hasBaseline && !isUndeployed && !isKnownFailure
	}))
	added.FailingChecks = v.groupFailingChecks(added.Baseline)
	return earlier.Merge(added)
}

// newVerification also marks the latest revision as unverified, which it stays if no run concludes.
func (v *verificationPlanner) newVerification(apps state.AppList) state.Verification {
	latest, numbers := v.state.Revisions.GetLatest(), map[string][]int{}
	for _, app := range apps {
		numbers[app] = []int{latest.Number}
	}
	if latest.Verdict == "" && len(apps) > 0 {
		latest.Verdict = state.VerdictUnverified
		v.state = v.state.ReplaceRevision(latest)
	}
	return state.Verification{Revisions: state.GroupByApp(numbers)}
}
