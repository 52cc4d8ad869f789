package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// attributor finds the source whose new version changed a key. That need not be the one that sets the key: a key may
// have been removed, or have lost an override.
type attributor struct {
	*pass
	desired *evaluation
	// changedNames are the documents whose version differs from the latest revision's, lowest first.
	changedNames []string
}

func newAttributor(p *pass, desired *evaluation) attributor {
	names := desired.tiers.ListVersions().ListChangedNames(p.getLatest().Sources)
	names = slices.DeleteFunc(names, func(name string) bool {
		index := findTierIndex(desired.tiers, name)
		return index >= 0 && (desired.tiers[index].Config.Map != nil || desired.tiers[index].Config.MountPaths != nil)
	})
	return attributor{pass: p, desired: desired, changedNames: names}
}

// findTierIndex returns the highest tier of the named source, or -1.
func findTierIndex(tiers snapshot.Tiers, name string) int {
	for index, tier := range slices.Backward(tiers) {
		if tier.Exists() && tier.Version.GetName() == name {
			return index
		}
	}
	return -1
}

// findSource returns "" if the config changed the key.
func (a attributor) findSource(app string, key document.Key) string {
	origin, originIndex := a.desired.findOrigin(app, key)
	switch {
	case key == document.FormatKey:
		return ""
	case key.IsFile() || origin.Config.Map != nil && !a.isChangedAbove(originIndex):
		return origin.Version.GetName()
	}
	candidates := slices.Clone(a.changedNames)
	for _, name := range a.changedNames {
		if len(candidates) == 1 {
			break
		}
		if isCause, isKnown := a.isCausedBy(name, app, key); isCause {
			return name
		} else if isKnown {
			candidates = slices.DeleteFunc(candidates, func(candidate string) bool { return candidate == name })
		}
	}
	if slices.Contains(candidates, origin.Version.GetName()) || len(candidates) == 0 {
		return origin.Version.GetName()
	}
	highest := candidates[len(candidates)-1]
	if index := findTierIndex(a.desired.tiers, highest); index >= 0 && index < originIndex {
		return origin.Version.GetName()
	}
	return highest
}

func (a attributor) isChangedAbove(tierIndex int) bool {
	return slices.ContainsFunc(
		a.changedNames,
		func(name string) bool { return findTierIndex(a.desired.tiers, name) > tierIndex },
	)
}

// isCausedBy reports whether the key would be different had the named source not changed. It can tell that only of a
// shared source, whose earlier version is read once for all tenants.
func (a attributor) isCausedBy(name, app string, key document.Key) (isCause, isKnown bool) {
	index := findTierIndex(a.desired.tiers, name)
	if index < 0 || !a.desired.tiers[index].Config.Shared {
		return false, false
	}
	tiers := slices.Clone(a.desired.tiers)
	earlier, existed := a.getLatest().Sources.Find(tiers[index].Version)
	if existed {
		tiers[index] = a.snapshot.GetVersion(tiers[index], earlier.ID)
	} else {
		tiers[index] = snapshot.Tier{Config: tiers[index].Config}
	}
	if existed && !tiers[index].Version.Equal(earlier) { // it has expired, was re-created, or is a file
		return false, false
	}
	unchanged := a.values.evaluate(tiers)
	if unchanged.values == nil {
		return false, false
	}
	return !unchanged.getValue(app).IsEqualAt(a.desired.getValue(app).KeyedValue, key), true
}
