package orchestrate

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Change is what has been delivered to one tenant.
type Change struct {
	Tenant config.Tenant
	// Request made the Delivery. A rollback uses its deliveries.
	Request  reconcile.Request
	Delivery reconcile.Result
	Progress plan.Progress
}

func (c Change) formatCommand(name string) string {
	return c.Request.Operation.FormatCommand(name, c.Tenant.Name)
}

// describe returns what the pods of the verification's apps must run. They have the latest revision's values, which
// include those of the earlier ones.
func (c Change) describe(verification state.Verification) verify.Change {
	described := verify.Change{
		Tenant:        c.Tenant,
		Injections:    state.Injections{},
		Revision:      c.Progress.Revision,
		Baseline:      verification.Baseline,
		IsRepeated:    verification.Verdict != "",
		Rejected:      state.Injections{},
		Applications:  map[string]string{},
		FormatCommand: c.formatCommand,
	}
	for _, app := range verification.ListApps() {
		described.Injections[app] = c.Progress.Injections[app]
		if rejected := c.Progress.Rejected[app]; rejected != described.Injections[app] && rejected.Hash != "" {
			described.Rejected[app] = rejected
		}
	}
	for _, attempt := range c.Delivery.Attempts {
		for _, event := range attempt.Events {
			if event.Change.Kind == plan.KindRefresh && len(event.Applications) > 0 {
				described.Applications[event.Change.Name] = event.Applications[0]
			}
		}
	}
	return described
}

// describeWave blames no shared change for an app that also has an unverified edit of the tenant's own.
func (c Change) describeWave() verify.Change {
	own, described := c.Progress.Own, c.describe(c.Progress.Shared)
	suspects := own.Filter(func(app string) bool {
		return !own.UnhealthyApps.Contains(app) && slices.ContainsFunc(own.Revisions.List(app), c.isReversible)
	})
	described.Baseline.UnhealthyApps = described.Baseline.UnhealthyApps.Merge(suspects.ListApps())
	return described
}

func (c Change) isReversible(revision int) bool {
	return slices.Contains(c.Progress.Reversible, revision)
}

// hasEdit reports whether one of the revisions is more than a rotation.
func (c Change) hasEdit(revisions []int) bool {
	return slices.ContainsFunc(
		revisions,
		func(revision int) bool { return !slices.Contains(c.Progress.Rotations, revision) },
	)
}

// listReversible returns the verification's revisions that changed one of the apps, and that can be taken back.
func (c Change) listReversible(verification state.Verification, apps state.AppList) []int {
	isSelected := func(app string, revision int) bool { return apps.Contains(app) && c.isReversible(revision) }
	return slices.Compact(slices.Sorted(slices.Values(verification.Revisions.Filter(isSelected).ListAll())))
}

// listSharedRevisions returns the revisions that a failure of the tenant's wave can take back, oldest first.
func (c Change) listSharedRevisions() []int {
	return c.listReversible(c.Progress.Shared, c.Progress.Shared.ListApps())
}

// selectRollback returns the part of the tenant's own verification that its latest revision, a rollback, has added.
func (c Change) selectRollback() state.Verification {
	own := c.Progress.Own
	return own.Filter(func(app string) bool { return slices.Contains(own.Revisions.List(app), c.Progress.Revision) })
}

// isDeployedRollback reports whether the latest revision is a rollback that the run has handed to Argo CD.
func (c Change) isDeployedRollback() bool {
	if len(c.Progress.Rejected) == 0 || c.Progress.IsProposed || !c.selectRollback().IsPending() {
		return false
	}
	deliveries := c.Delivery.GetLastAttempt().Plan.Deliveries
	return slices.ContainsFunc(deliveries, func(delivery plan.Delivery) bool { return delivery.Deploys })
}

// listOverwritten returns the values that the delivery has replaced in place, which only a rollback can bring back.
func (c Change) listOverwritten() map[string]payload.Payload {
	values := map[string]payload.Payload{}
	for _, attempt := range c.Delivery.Attempts {
		maps.Copy(values, attempt.Overwritten)
	}
	return values
}
