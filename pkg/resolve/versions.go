package resolve

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// selectTiers returns the tiers at the versions that this run may use. An error is in its tier.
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
		if usesWaves(p, tier) {
			id = selectSharedVersion(p, tier, id)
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

// usesWaves reports whether only a run in waves advances the tier. Every run delivers a rotation.
func usesWaves(p *pass, tier snapshot.Tier) bool {
	hasWaves := p.snapshot.Tenant.Rollout != nil && !p.operation.Offline
	isStaged := tier.Config.Shared && !tier.Config.Rotates && !tier.Config.PinnedForRun
	return hasWaves && isStaged && tier.HasVersions()
}

// selectSharedVersion returns the ID of the admitted version, else that of the recorded one.
func selectSharedVersion(p *pass, tier snapshot.Tier, newestID string) string {
	if id, isAdmitted := p.operation.Versions.Admitted[tier.Config.Ref]; isAdmitted {
		return id
	}
	baseline, anyVersion := p.result.Baseline, source.Version{Source: tier.Version.Source}
	var id string
	for _, versions := range []source.Versions{baseline.Progress.SharedVersions, baseline.Holds.ListVersions(), p.getLatest().Sources} {
		recorded, _ := versions.Find(anyVersion)
		id = cmp.Or(id, recorded.ID)
	}
	if id == "" {
		id = cmp.Or(findInitialVersion(p.snapshot.GetFleet(), anyVersion), newestID)
	}
	if id != newestID {
		p.result.AwaitsWave = true
		p.warn("%s stays at version %s: its newer version %s goes out only in waves, by apply --all or sync --all, "+
			"and not once it is rolled back", tier.Config.Ref, source.ShortenVersion(id), source.ShortenVersion(newestID))
	}
	return id
}

// findInitialVersion returns the ID of the source's version that the last wave runs, or "" if no tenant has a record.
func findInitialVersion(fleet []state.State, anyVersion source.Version) string {
	for _, other := range fleet {
		recorded, isRecorded := slices.Concat(other.Holds.ListVersions(), other.Progress.SharedVersions).
			Find(anyVersion)
		if hold, isRejected := other.Holds.FindRejecting(recorded); isRejected {
			recorded, isRecorded = hold.EarlierVersions.Find(anyVersion)
		}
		if isRecorded && !other.Progress.IsDeploying() {
			return recorded.ID
		}
	}
	return ""
}

// listSharedVersions returns the versions that later runs stay on, or nil if the tenant has no waves.
func listSharedVersions(p *pass, tiers snapshot.Tiers) source.Versions {
	if p.snapshot.Tenant.Rollout == nil {
		return nil
	}
	versions := source.Versions{}
	for _, tier := range tiers {
		if usesWaves(p, tier) {
			versions = append(versions, tier.Version)
		}
	}
	return versions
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
