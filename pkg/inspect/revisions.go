package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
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
	// Keys are those that the revision records as changed. IsRotation reports that all of them rotated.
	Keys       []string `json:"keys,omitempty"`
	IsRotation bool     `json:"rotation,omitempty"`
	Deliveries []string `json:"deliveries,omitempty"`
	Pending    bool     `json:"pending,omitempty"`
	RolledBack bool     `json:"rolledBack,omitempty"`
	// Verdict is empty if no run has watched the revision.
	Verdict state.Verdict `json:"verdict,omitempty"`
	// Running marks the newest revision whose hashes are those of all ready pods.
	Running bool `json:"running,omitempty"`
}

// describeRevisions lists the revisions, newest first.
func (i *Inspector) describeRevisions(ctx context.Context, s *snapshot.Snapshot, result *Result) error {
	revisions := s.State.Revisions
	if len(revisions) == 0 {
		return nil
	}
	runningNumber, err := i.findRunningRevision(ctx, s)
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		result.Warnings = append(result.Warnings, fmt.Sprintf("no revision is marked as running: %v", err))
	}
	for _, revision := range revisions {
		previous, _ := revisions.Find(revision.Parent)
		described := Revision{
			Number:     revision.Number,
			Time:       revision.Time,
			Cause:      revision.Cause,
			RollbackTo: revision.RollbackTo,
			Sources:    plan.DescribeSources(revision.Sources),
			Deliveries: revision.Deliveries,
			Pending:    revision.Pending,
			Verdict:    revision.Verdict,
			RolledBack: revisions.IsRolledBack(revision.Number),
			Running:    revision.Number == runningNumber,
			ChangedApps: slices.DeleteFunc(
				revision.ListApps(),
				func(app string) bool { return naming.IsSameHash(revision.Apps[app].Hash, previous.Apps[app].Hash) },
			),
		}
		for _, change := range revision.Changes.ListAll() {
			described.Keys = append(described.Keys, change.Key.String())
		}
		described.Keys = slices.Compact(slices.Sorted(slices.Values(described.Keys)))
		described.IsRotation = revision.Cause == state.CauseUpdate && revision.IsRotation()
		result.Details.Revisions = append(result.Details.Revisions, described)
	}
	slices.Reverse(result.Details.Revisions)
	return nil
}

// findRunningRevision returns 0 if no pod is ready, or if the ready pods span revisions.
func (i *Inspector) findRunningRevision(ctx context.Context, s *snapshot.Snapshot) (int, error) {
	client, err := i.Observer.Clusters.GetClient(s.Tenant.Context)
	if err != nil {
		return 0, err
	}
	pods, err := listAppPods(ctx, client, s.Tenant, s.Apps)
	type appHash struct{ app, hash string }
	var running []appHash
	for app, appPods := range pods {
		for _, pod := range appPods {
			if pod.hash != "" && pod.isServing {
				running = append(running, appHash{app, pod.hash})
			}
		}
	}
	revision, _ := s.State.Revisions.FindLast(func(revision state.Revision) bool {
		return len(running) > 0 &&
			!slices.ContainsFunc(
				running,
				func(pod appHash) bool { return !naming.IsSameHash(revision.Apps[pod.app].Hash, pod.hash) },
			)
	})
	return revision.Number, err
}

// findLiveVersions returns the source versions of the delivered hashes or, where no delivery is visible, of the current
// Secrets.
func findLiveVersions(s *snapshot.Snapshot, resolution resolve.Resolution, result *Result) source.Versions {
	deployed := state.Injections{}
	for _, app := range s.Apps {
		if current := s.Secrets.GetCurrent(app); current != nil && resolution.Values[app].Hash != "" {
			deployed[app] = naming.Injection{Hash: current.Hash}
		}
		for _, carried := range s.Details.Deliveries {
			deployed[app] = cmp.Or(carried.Injections[app], deployed[app])
		}
	}
	selected := resolution.Tiers.ListVersions()
	followsSources := resolution.Findings.Err() == nil && len(resolution.ActiveHolds) == 0
	isOutdated := func(app string) bool { return deployed[app].Hash != resolution.Values[app].Hash }
	if followsSources && !slices.ContainsFunc(s.Apps, isOutdated) {
		return selected
	}
	maps.DeleteFunc(deployed, func(_ string, injection naming.Injection) bool { return injection.Hash == "" })
	revisions := resolution.Baseline.Revisions
	revision, found := revisions.FindLast(func(revision state.Revision) bool {
		lacksApp := slices.ContainsFunc(
			slices.Collect(maps.Keys(deployed)),
			func(app string) bool { return !revision.HasApp(app) },
		)
		return revision.Cause != state.CauseRevert && !lacksApp && !revision.Apps.HasDifferentHash(deployed)
	})
	if !found && len(revisions) > 0 || found && followsSources && revision.Sources.Equal(selected) {
		result.Warnings = append(
			result.Warnings,
			"the apps' values do not all come from the same source versions; status shows which differ",
		)
	}
	return revision.Sources
}
