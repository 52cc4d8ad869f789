package plan

import (
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// appStatuses has the state of a tenant's pods before a change.
type appStatuses struct {
	byName map[string]status.App
	// delivered has the injections that the pods should run.
	delivered state.Injections
	now       time.Time
	// isKnown is false if the workloads or the pods could not be listed.
	isKnown bool
}

// readApps evaluates every app against the latest delivered revision.
func (p planner) readApps() appStatuses {
	listing := p.Snapshot.ListObjects(listBaselineKinds()...)
	input := status.Input{
		Tenant:        p.Snapshot.Tenant.Name,
		Names:         p.Snapshot.Tenant.Names,
		Now:           p.Snapshot.Now,
		Objects:       append(listing.Objects, p.Snapshot.ListObjects(snapshot.CustomWorkloads).Objects...),
		FormatCommand: func(string) string { return "" },
	}
	input.WorkloadsListFailed = listing.Err != nil
	delivered, _ := p.Resolution.Baseline.Revisions.FindLast(func(revision state.Revision) bool {
		return revision.IsDelivered() || p.Snapshot.IsCarried(revision)
	})
	for _, app := range p.Snapshot.Apps {
		injection := delivered.Apps[app]
		secret := p.getSecrets().Get(injection.Secret)
		input.Apps = append(input.Apps, status.AppInput{Name: app, Injection: injection, Secret: secret})
	}
	apps := appStatuses{byName: map[string]status.App{}, delivered: delivered.Apps, now: input.Now}
	apps.isKnown = listing.Err == nil
	for _, app := range status.Evaluate(input) {
		apps.byName[app.App] = app
	}
	return apps
}

// validateBaseline rejects a monitored change while the pods cannot be read, because no later run could tell whether it has
// caused a failure. A missing permission would last, so it only leaves the change unverified.
func validateBaseline(in Input, p Plan) error {
	isMonitored := in.Operation.Verification != operation.VerificationNone && in.Operation.Kind.FollowsSources()
	if !isMonitored || p.State == nil || !p.State.AddsRevision || !isDeployed(p.Deliveries) {
		return nil
	}
	if listing := in.Snapshot.ListObjects(listBaselineKinds()...); listing.Err != nil && !listing.IsForbidden {
		return usererror.New("cannot tell which apps fail before the change: %w", listing.Err)
	}
	return nil
}

func listBaselineKinds() []string {
	return append(workloadstate.ListWorkloadKinds(), workloadstate.KindPod, workloadstate.KindJob)
}

// listFailingChecks returns the health checks that the app does not pass before the change. If they have not run, it
// notes that. A reversal does not wait for them.
func (v *verificationPlanner) listFailingChecks(app string) []string {
	names, hasRun := v.Operation.FailingChecks[app]
	isNeeded := len(v.Snapshot.Tenant.Verification.Checks) > 0 && v.Operation.Mode == operation.ModeApply &&
		!v.state.Revisions.GetLatest().Cause.IsReversal()
	if isNeeded && !hasRun {
		v.uncheckedApps = v.uncheckedApps.Merge(state.AppList{app})
	}
	return names
}

// groupFailingChecks covers the baseline's healthy apps. For the others, a failed check is not blamed on the change.
func (v *verificationPlanner) groupFailingChecks(baseline state.Baseline) state.ByApp[string] {
	namesByApp := map[string][]string{}
	for _, app := range baseline.Images.ListApps() {
		if !baseline.UnhealthyApps.Contains(app) {
			namesByApp[app] = v.listFailingChecks(app)
		}
	}
	return state.GroupByApp(namesByApp)
}

// buildBaseline counts an app that could not be read as unhealthy, so that no failure is blamed on the change.
func (s appStatuses) buildBaseline(names state.AppList) state.Baseline {
	var baseline state.Baseline
	images := map[string][]string{}
	for _, name := range names {
		app := s.byName[name]
		images[name] = app.ListProvenImages()
		switch {
		case s.isKnown && len(app.Workloads) == 0 && s.delivered[name].Secret == "":
			baseline.NewApps = append(baseline.NewApps, name)
		case !s.isKnown || app.IsUnhealthy(s.now):
			baseline.UnhealthyApps = append(baseline.UnhealthyApps, name)
		}
	}
	baseline.Images = state.GroupByApp(images)
	return baseline
}
