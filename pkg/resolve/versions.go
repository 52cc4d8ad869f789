package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// selectTiers returns the tiers at their current versions, or at a saved plan's. An error is in its tier.
func selectTiers(p *pass) (snapshot.Tiers, error) {
	selected, saved := slices.Clone(p.snapshot.GetTiers()), p.operation.Versions.Saved
	if saved != nil && len(saved) != len(selected) {
		return nil, usererror.New("the plan was made with %d sources, and %s has %d", len(saved), p.snapshot.Tenant.Name, len(selected)).
			Hint("make a new plan with `diff --out`")
	}
	for index, tier := range selected {
		id := tier.Version.GetLabel()
		if saved != nil {
			id = saved[index]
		}
		switch {
		case id == absentID && tier.Config.Optional && tier.Err == nil:
			selected[index] = snapshot.Tier{Config: tier.Config}
		case id != absentID && tier.HasVersions():
			selected[index] = p.snapshot.GetVersion(tier, id)
		}
	}
	return selected, nil
}

// isPinned reports whether a flag selects the version of any tier.
func isPinned(tiers snapshot.Tiers) bool {
	return slices.ContainsFunc(tiers, func(tier snapshot.Tier) bool { return tier.Config.PinnedForRun })
}

// isPinnedBack reports whether a flag selects an older version of the tier than the latest revision has.
func isPinnedBack(revisions state.Revisions, tier snapshot.Tier) bool {
	recorded, isRecorded := revisions.GetLatest().Sources.Find(tier.Version)
	if !tier.Config.PinnedForRun || !isRecorded {
		return false
	}
	if recorded.Equal(tier.Version) {
		return revisions.GetLatest().Cause == state.CausePin
	}
	return isOlder(revisions, tier.Version, recorded)
}

// isOlderVersion reports whether revision has an older version of the named source than parent has.
func isOlderVersion(revisions state.Revisions, name string, revision, parent state.Revision) bool {
	version, hasVersion := revision.Sources.FindByName(name)
	replaced, hadVersion := parent.Sources.FindByName(name)
	earlier := slices.DeleteFunc(slices.Clone(revisions), func(other state.Revision) bool {
		return other.Number >= revision.Number
	})
	return hasVersion && hadVersion && !version.Equal(replaced) && isOlder(earlier, version, replaced)
}

// isOlder compares the times of two versions. Where those do not decide, a version that revisions used is the older.
func isOlder(revisions state.Revisions, version, other source.Version) bool {
	if !other.CreatedAt.IsZero() && !other.CreatedAt.Equal(version.CreatedAt) {
		return version.CreatedAt.Before(other.CreatedAt)
	}
	return slices.ContainsFunc(revisions, func(revision state.Revision) bool {
		return revision.Sources.Contains(version)
	})
}
