package inspect

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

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
