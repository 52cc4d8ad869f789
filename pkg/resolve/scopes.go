package resolve

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// determineHeldKeys replaces the holds that have a Scope by holds of keys. That is no change of the holds: it makes
// no run write the state, and is repeated until one does.
func determineHeldKeys(p *pass, tiers snapshot.Tiers) error {
	isScoped := func(hold state.Hold) bool { return hold.Scope != nil }
	if !slices.ContainsFunc(p.result.Holds, isScoped) {
		return nil
	}
	keyed := slices.DeleteFunc(slices.Clone(p.result.Holds), isScoped)
	scoped := slices.DeleteFunc(slices.Clone(p.result.Holds), func(hold state.Hold) bool { return !isScoped(hold) })
	rejectedTiers, scoped, err := selectRejectedTiers(p, tiers, scoped)
	if err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	latest, rejected := p.getLatest(), p.values.evaluate(rejectedTiers)
	apps := slices.DeleteFunc(slices.Clone(p.snapshot.Apps), func(app string) bool {
		isInScope := slices.ContainsFunc(
			scoped,
			func(hold state.Hold) bool { return hold.Scope.Apps == nil || hold.Scope.Apps.Contains(app) },
		)
		return !isInScope || !latest.HasApp(app) || rejected.values == nil ||
			rejected.values[app].Hash == latest.Apps[app].Hash
	})
	if err := p.values.requireRevisions(apps, latest); err != nil {
		return err
	}
	kept := map[string]document.Value{}
	for _, app := range apps {
		kept[app] = p.values.found[latest.Apps[app].Hash]
	}
	for _, builder := range holdDifferences(p, kept, rejected, findDefaultSource(rejectedTiers, scoped.ListVersions())) {
		for _, hold := range scoped {
			builder.hold.Cause = hold.Cause
			if slices.ContainsFunc(builder.hold.Versions, hold.Versions.Contains) {
				builder.hold.Versions, builder.hold.EarlierVersions = hold.Versions, hold.EarlierVersions
				break
			}
		}
		if hold := builder.build(keyed); len(hold.Keys) > 0 {
			keyed = append(keyed, hold)
		}
	}
	p.result.Holds, p.result.ActiveHolds = keyed, keyed
	return nil
}

// selectRejectedTiers returns the tiers at the versions that the scoped holds were made against, and the holds that
// remain. One whose version is gone has ended, because its source has other content now.
func selectRejectedTiers(p *pass, tiers snapshot.Tiers, scoped state.Holds) (snapshot.Tiers, state.Holds, error) {
	selected, scoped := slices.Clone(tiers), slices.Clone(scoped)
	for index, tier := range tiers {
		if !tier.Exists() || tier.Config.Rotates {
			continue
		}
		version, _ := p.getLatest().Sources.Find(tier.Version)
		for _, hold := range scoped {
			compared, _ := hold.Scope.Sources.Find(tier.Version)
			version = cmp.Or(compared, version)
		}
		rejected, _ := scoped.ListVersions().Find(tier.Version)
		version = cmp.Or(rejected, version, tier.Version)
		earlier := p.snapshot.GetVersion(tier, version.ID)
		switch {
		case earlier.Version.Equal(version):
			selected[index] = earlier
		case earlier.Err != nil && !errors.Is(earlier.Err, source.ErrVersionNotFound):
			return nil, nil, earlier.Err
		default:
			scoped = slices.DeleteFunc(scoped, func(hold state.Hold) bool {
				return hold.Versions.Contains(version) || hold.Scope.Apps != nil
			})
		}
	}
	return selected, scoped, nil
}

// findDefaultSource names the source that a removed key is attributed to: the highest document among candidates, or
// else the highest that is the tenant's own.
func findDefaultSource(tiers snapshot.Tiers, candidates source.Versions) string {
	var own string
	for _, tier := range slices.Backward(tiers) {
		if tier.Document == nil || tier.Config.Map != nil {
			continue
		}
		if _, isCandidate := candidates.Find(tier.Version); isCandidate {
			return tier.Version.GetName()
		}
		if !tier.Config.Shared {
			own = cmp.Or(own, tier.Version.GetName())
		}
	}
	return own
}

// holdDifferences returns a hold for each source that sets a key at which an app's kept value differs from the rejected
// one, in the order of the sources' names. Rotating keys are not held.
func holdDifferences(
	p *pass,
	kept map[string]document.Value,
	rejected *evaluation,
	defaultSource string,
) []*holdBuilder {
	builders := map[string]*holdBuilder{}
	for _, app := range slices.Sorted(maps.Keys(kept)) {
		value := rejected.getValue(app).KeyedValue
		for _, key := range p.values.listChangedKeys(p.values.index(kept[app]), value) {
			if _, isRotating := state.FindRotatingKey(rejected.listRotatingKeys(app), key); isRotating {
				continue
			}
			origin, _ := rejected.findOrigin(app, key)
			name := origin.Version.GetName()
			if name == "" && key != document.FormatKey {
				name = defaultSource
			}
			if builders[name] == nil {
				builders[name] = newHoldBuilder(p, state.CauseRestore)
				builders[name].addVersions(name, rejected.tiers.ListVersions(), nil)
			}
			builders[name].addKey(app, state.Change{Key: key, Source: name}, value)
		}
	}
	var sorted []*holdBuilder
	for _, name := range slices.Sorted(maps.Keys(builders)) {
		sorted = append(sorted, builders[name])
	}
	return sorted
}
