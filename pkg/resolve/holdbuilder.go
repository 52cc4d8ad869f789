package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// holdBuilder collects the keys of a new hold.
type holdBuilder struct {
	hold state.Hold
	keys map[string][]state.HeldKey
}

func newHoldBuilder(p *pass, cause state.Cause) *holdBuilder {
	return &holdBuilder{hold: state.Hold{Cause: cause, Salt: p.snapshot.Salt}, keys: map[string][]state.HeldKey{}}
}

// addKey rejects the content that the app's value has at the changed key.
func (b *holdBuilder) addKey(app string, change state.Change, rejected document.KeyedValue) {
	key := rejected.NormalizeKey(change.Key)
	held := state.HeldKey{Key: key, Source: change.Source, Digest: b.hold.ComputeDigest(key, rejected)}
	held.SharedDigest = change.SharedDigest
	b.keys[app] = append(b.keys[app], held)
}

// addVersions notes the named source's version in rejected, and in earlier unless one is noted already.
func (b *holdBuilder) addVersions(name string, rejected, earlier source.Versions) {
	if version, found := rejected.FindByName(name); found && !b.hold.Versions.Contains(version) {
		b.hold.Versions = append(b.hold.Versions, version)
	}
	_, isNoted := b.hold.EarlierVersions.FindByName(name)
	if version, found := earlier.FindByName(name); found && !isNoted && !b.hold.Versions.Contains(version) {
		b.hold.EarlierVersions = append(b.hold.EarlierVersions, version)
	}
}

// build omits the keys that existing holds have, because what those reject is what the sources have.
func (b *holdBuilder) build(existing state.Holds) state.Hold {
	hold := b.hold
	hold.Keys = omitHeldKeys(state.GroupByApp(b.keys), existing)
	return hold
}

// omitHeldKeys returns the keys that no existing hold has for the same app, as a key path or as its variable.
func omitHeldKeys(keys state.ByApp[state.HeldKey], existing state.Holds) state.ByApp[state.HeldKey] {
	isHeld := map[string]map[document.Key]bool{}
	for _, app := range keys.ListApps() {
		isHeld[app] = map[document.Key]bool{}
		for _, key := range existing.ListKeys(app) {
			isHeld[app][key], isHeld[app][key.ToVariableKey()] = true, true
		}
	}
	return keys.Filter(func(app string, held state.HeldKey) bool { return !isHeld[app][held.Key] })
}

// addHold reports a change of the holds, unless hold has no keys.
func addHold(p *pass, hold state.Hold) {
	if len(hold.Keys) > 0 {
		p.result.Holds = slices.Concat(p.result.Holds, state.Holds{hold})
		p.result.ActiveHolds, p.result.ChangesHolds = p.result.Holds, true
	}
}
