package inspect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Revision describes one of a tenant's revisions.
type Revision struct {
	Number     int           `json:"number"`
	Time       time.Time     `json:"time"`
	Cause      state.Cause   `json:"cause"`
	RollbackTo int           `json:"rollbackTo,omitempty"`
	Sources    []plan.Source `json:"sources"`
	// ChangedApps have another hash than in the revision before.
	ChangedApps []string `json:"changedApps,omitempty"`
	Deliveries  []string `json:"deliveries,omitempty"`
	Pending     bool     `json:"pending,omitempty"`
	RolledBack  bool     `json:"rolledBack,omitempty"`
	// Running marks the newest revision whose hashes are those of all ready pods.
	Running bool `json:"running,omitempty"`
}

// describeRevisions lists the revisions, newest first.
func (i *Inspector) describeRevisions(ctx context.Context, snapshot *observe.Snapshot, tenant config.Tenant, result *Result) error {
	revisions := snapshot.Input.State.Revisions
	if len(revisions) == 0 {
		return nil
	}
	runningNumber, err := i.findRunningRevision(ctx, snapshot, tenant)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("no revision is marked as running: %v", err))
	}
	var previous state.Revision
	for _, revision := range revisions {
		described := Revision{
			Number: revision.Number, Time: revision.Time, Cause: revision.Cause, RollbackTo: revision.RollbackTo, Sources: plan.DescribeSources(revision.Sources),
			Deliveries: revision.Deliveries, Pending: revision.Pending, RolledBack: revisions.IsRolledBack(revision.Number), Running: revision.Number == runningNumber,
			ChangedApps: slices.DeleteFunc(revision.ListApps(), func(app string) bool { return revision.Apps[app].Hash == previous.Apps[app].Hash }),
		}
		result.Details.Revisions, previous = append(result.Details.Revisions, described), revision
	}
	slices.Reverse(result.Details.Revisions)
	return nil
}

// findRunningRevision returns 0 if no pod is ready, or if the ready pods span revisions.
func (i *Inspector) findRunningRevision(ctx context.Context, snapshot *observe.Snapshot, tenant config.Tenant) (int, error) {
	client, err := i.Observer.Clusters.GetClient(tenant.Context)
	if err != nil {
		return 0, err
	}
	pods, err := listAppPods(ctx, client, tenant, snapshot.Input.Desired.Apps)
	type appHash struct{ app, hash string }
	var running []appHash
	for app, appPods := range pods {
		for _, pod := range appPods {
			if pod.hash != "" && pod.isServing {
				running = append(running, appHash{app, pod.hash})
			}
		}
	}
	revision, _ := snapshot.Input.State.Revisions.FindLast(func(revision state.Revision) bool {
		return len(running) > 0 && !slices.ContainsFunc(running, func(pod appHash) bool { return revision.Apps[pod.app].Hash != pod.hash })
	})
	return revision.Number, err
}

// findLiveVersions returns the source versions of the delivered hashes or, where no delivery is visible, of the current Secrets.
func findLiveVersions(snapshot *observe.Snapshot, result *Result) state.SourceVersions {
	in := &snapshot.Input
	deployed := map[string]string{}
	for _, app := range in.Desired.Apps {
		if current := in.Secrets.GetCurrent(app); current != nil && in.Desired.Values[app].Hash != "" {
			deployed[app] = current.Hash
		}
		for _, delivery := range in.Deliveries {
			if hash := delivery.Delivered[app].Hash; hash != "" {
				deployed[app] = hash
			}
		}
	}
	isOutdated := func(app string) bool { return deployed[app] != in.Desired.Values[app].Hash }
	isAppHeld := slices.ContainsFunc(in.Subject.Holds, func(hold plan.Hold) bool { return hold.Source == "" })
	if snapshot.Findings.Err() == nil && !isAppHeld && !slices.ContainsFunc(in.Desired.Apps, isOutdated) {
		return in.Desired.ListSourceVersions()
	}
	revisions := in.GetRevisions()
	revision, found := revisions.FindLast(func(revision state.Revision) bool {
		return revision.Cause != state.CauseRevert &&
			!slices.ContainsFunc(in.Desired.Apps, func(app string) bool { return deployed[app] != "" && revision.Apps[app].Hash != deployed[app] })
	})
	if !found && len(revisions) > 0 || found && !isAppHeld && snapshot.Findings.Err() == nil && revision.Sources.Equal(in.Desired.ListSourceVersions()) {
		result.Warnings = append(result.Warnings, "the apps' values do not all come from the same source versions; status shows which differ")
	}
	return revision.Sources
}
