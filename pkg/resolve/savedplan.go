package resolve

import (
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// A saved plan has only hashes, so each run of it computes the reviewed values again, and then renews their rotating
// keys. A held app's value has two inputs: the sources at the saved versions, and the donor of its held keys, which
// also decides the order of the keys. A rotation that was delivered since must change neither.

// listReviewedRevisions returns the revisions without the updates that followed the saved plan. It returns nil unless
// a plan is applied, and those updates have another version of a rotating source than savedTiers.
func listReviewedRevisions(p *pass, savedTiers snapshot.Tiers) state.Revisions {
	versions, latest := p.operation.Versions, p.getLatest()
	isRotated := func(tier snapshot.Tier) bool {
		return tier.Config.Rotates && tier.Exists() && !latest.Sources.Contains(tier.Version)
	}
	isLaterUpdate := func(revision state.Revision) bool {
		return revision.Number > versions.SavedRevision && revision.Cause.IsUpdate()
	}
	if versions.Saved == nil || !isLaterUpdate(latest) || !slices.ContainsFunc(savedTiers, isRotated) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.getRevisions()), isLaterUpdate)
}

// requireReviewedDonors looks for the values that the held apps had when the plan was saved. A value that is not found
// is no error, because selectDonor has a fallback.
func requireReviewedDonors(p *pass, savedTiers snapshot.Tiers) error {
	reviewed := listReviewedRevisions(p, savedTiers).GetLatest()
	apps := slices.DeleteFunc(reviewed.ListApps(), func(app string) bool {
		return !p.snapshot.HasApp(app) || len(p.result.ActiveHolds.ListKeys(app)) == 0
	})
	if err := p.values.requireRevisions(apps, reviewed); !errors.Is(err, errValueNotFound) {
		return err
	}
	return nil
}

// selectDonor returns the value from which the app's held keys take their content, and that value's rotating keys.
// It is the current value, unless a rotation has been delivered since a saved plan.
func selectDonor(p *pass, app string, tiers snapshot.Tiers) (document.KeyedValue, []state.RotatingKey) {
	revisions := listReviewedRevisions(p, tiers)
	reviewed := revisions.GetLatest()
	if reviewed.HasApp(app) && p.values.findRetained(reviewed.Apps[app].Hash) {
		return p.values.get(reviewed.Apps[app].Hash), reviewed.RotatingKeys.List(app)
	}
	revision, _ := findLastWithApp(p, app)
	current, rotating := p.values.get(revision.Apps[app].Hash), revision.RotatingKeys.List(app)
	if revisions != nil { // the plan added the app, or its earlier value is lost
		return renewRotatingKeys(p, app, current, rotating, tiers), rotating
	}
	return current, rotating
}

// renewSavedRotations replaces the rotating keys of a saved plan's values, because the reviewed ones may no longer
// work.
func renewSavedRotations(p *pass, next assignment) {
	current := slices.Clone(p.snapshot.GetTiers())
	for index, tier := range current {
		if isStaged(p, tier) {
			current[index] = p.result.Tiers[index]
		}
	}
	var renewedKeys []document.Key
	p.result.ReviewedHashes = map[string]string{}
	for _, app := range p.snapshot.Apps {
		if len(next.rotating[app]) == 0 {
			continue
		}
		reviewed := p.values.index(next.values[app])
		renewed := renewRotatingKeys(p, app, reviewed, next.rotating[app], current)
		if renewed.Hash != reviewed.Hash {
			renewedKeys = append(renewedKeys, p.values.listChangedKeys(reviewed, renewed)...)
			p.result.ReviewedHashes[app] = reviewed.Hash
			next.values[app] = keepHeldOrder(p, app, renewed).Value
		}
	}
	if len(renewedKeys) > 0 {
		p.result.Revision.Sources = renewVersions(p.result.Revision.Sources, current)
		p.warn("%s has rotated since the plan was saved, so its current value is delivered", formatKeys(renewedKeys))
	}
}

// keepHeldOrder returns the current value of a held app if it has the content of value, and otherwise value.
func keepHeldOrder(p *pass, app string, value document.KeyedValue) document.KeyedValue {
	revision, isRecorded := findLastWithApp(p, app)
	if !isRecorded || len(p.result.ActiveHolds.ListKeys(app)) == 0 {
		return value
	}
	if current := p.values.get(revision.Apps[app].Hash); value.HasSameContent(current) {
		return current
	}
	return value
}
