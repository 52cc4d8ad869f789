package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// inheritance gives a new app the kept content of keys that other apps hold.
type inheritance struct {
	// getRejected returns an app's value with the rejected content, and getKept the one with the held content.
	getRejected, getKept func(app string) document.KeyedValue
	// existingApps had a value before the new ones were added.
	existingApps []string
	// isFormer reports whether an app has left the tenant, as one does that is renamed.
	isFormer func(app string) bool
}

// apply returns value with the kept content wherever it has a rejected one, and the keys that this affects.
// ambiguous are the rejected keys for which the other apps keep different contents.
//
// Content that some apps have to themselves must not reach another app. So a key is not inherited if an existing app
// has the rejected content without being held, or if it is merely absent and one app's removal is all that is held.
func (i inheritance) apply(
	hold state.Hold,
	app string,
	value document.KeyedValue,
) (next document.KeyedValue, inherited []state.HeldKey, ambiguous []document.Key) {
	for _, group := range hold.Keys {
		holders := slices.DeleteFunc(
			slices.Clone(i.existingApps),
			func(other string) bool { return !group.Apps.Contains(other) },
		)
		if len(holders) == 0 {
			continue
		}
		var keys []document.Key
		donor := i.getKept(holders[0])
		for _, held := range group.Items {
			isOwnRemoval := len(holders) == 1 && !i.isFormer(holders[0]) && !i.getRejected(app).Has(held.Key)
			if !hold.Rejects(held, i.getRejected(app)) || isOwnRemoval || i.isUsedUnheld(hold, held, group.Apps) {
				continue
			}
			if slices.ContainsFunc(
				holders,
				func(other string) bool { return !i.getKept(other).IsEqualAt(donor, held.Key) },
			) {
				ambiguous = append(ambiguous, held.Key)
				continue
			}
			keys, inherited = append(keys, held.Key), append(inherited, held)
		}
		if len(keys) > 0 {
			value = value.Replace(keys, donor)
		}
	}
	return value, inherited, ambiguous
}

func (i inheritance) isUsedUnheld(hold state.Hold, held state.HeldKey, holders state.AppList) bool {
	return slices.ContainsFunc(i.existingApps, func(app string) bool {
		return !holders.Contains(app) && !i.isFormer(app) && i.getRejected(app).Hash != "" &&
			hold.Rejects(held, i.getRejected(app))
	})
}

// extendHold returns the hold with the app's inherited keys.
func extendHold(hold state.Hold, app string, inherited []state.HeldKey) state.Hold {
	keys := map[string][]state.HeldKey{}
	for _, holder := range hold.Keys.ListApps() {
		keys[holder] = hold.Keys.List(holder)
	}
	keys[app] = inherited
	hold.Keys = state.GroupByApp(keys)
	return hold
}

// isNewApp reports whether the app has no value that a hold could keep: it is added, or returns and is not held.
func isNewApp(p *pass, app string) bool {
	return !p.getLatest().HasApp(app) && len(p.result.ActiveHolds.ListKeys(app)) == 0
}

func hasNewApp(p *pass) bool {
	return slices.ContainsFunc(p.snapshot.Apps, func(app string) bool { return isNewApp(p, app) })
}

// addHeldKeys extends the active hold at index, and its record, with keys of the app.
func addHeldKeys(p *pass, index int, app string, keys []state.HeldKey) {
	result, hold := &p.result, p.result.ActiveHolds[index]
	isSame := func(recorded state.Hold) bool { return recorded.Keys.Equal(hold.Keys) }
	result.ActiveHolds[index] = extendHold(hold, app, slices.Concat(hold.Keys.List(app), keys))
	result.Holds[slices.IndexFunc(result.Holds, isSame)] = result.ActiveHolds[index]
	result.ChangesHolds = true
}

// holdUnreachedApps extends the active holds to the apps that would get a rejected content for the first time, such as
// those that a run with --only left out. Each keeps its own content.
func holdUnreachedApps(p *pass, desired *evaluation) {
	if len(p.result.ActiveHolds) == 0 {
		return
	}
	for _, app := range p.listSelectedApps() {
		revision, _ := findLastWithApp(p, app)
		hash := revision.Apps[app].Hash
		isChanged := hash != "" && desired.values[app].Hash != "" && hash != desired.values[app].Hash
		if !isChanged || isNewApp(p, app) || !p.values.findRetained(hash) {
			continue
		}
		current, next := p.values.get(hash), desired.getValue(app).KeyedValue
		for index, hold := range p.result.ActiveHolds {
			heldKeys := p.result.ActiveHolds.ListKeys(app)
			var reached []state.HeldKey
			for _, held := range hold.Keys.ListAll() {
				isCandidate := held.Key.HasContent() && !slices.Contains(heldKeys, held.Key)
				if isCandidate && hold.Rejects(held, next) && !current.IsEqualAt(next, held.Key) {
					reached, heldKeys = append(reached, held), append(heldKeys, held.Key)
				}
			}
			if len(reached) > 0 {
				addHeldKeys(p, index, app, reached)
			}
		}
	}
}

// holdNewApps extends the active holds to the new apps.
func holdNewApps(p *pass, desired *evaluation, next assignment) {
	if len(p.result.ActiveHolds) == 0 || !hasNewApp(p) {
		return
	}
	latest := p.getLatest()
	rule := inheritance{
		getRejected:  func(app string) document.KeyedValue { return desired.getValue(app).KeyedValue },
		getKept:      func(app string) document.KeyedValue { return p.values.get(latest.Apps[app].Hash) },
		existingApps: latest.ListApps(),
		isFormer:     func(app string) bool { return !p.snapshot.HasApp(app) },
	}
	for _, app := range p.listSelectedApps() {
		if !isNewApp(p, app) || desired.values[app].Hash == "" {
			continue
		}
		value := rule.getRejected(app)
		for index, hold := range p.result.ActiveHolds {
			var inherited []state.HeldKey
			var ambiguous []document.Key
			value, inherited, ambiguous = rule.apply(hold, app, value)
			if len(ambiguous) > 0 {
				p.warn(
					"the new app %s gets the rejected value of %s, because the other apps keep different ones",
					app,
					formatKeys(ambiguous),
				)
			}
			if len(inherited) > 0 {
				addHeldKeys(p, index, app, inherited)
			}
		}
		next.values[app] = value.Value
		keptRotating := slices.DeleteFunc(slices.Clone(next.rotating[app]), func(rotating state.RotatingKey) bool {
			return !slices.Contains(latest.RotatingKeys.ListAll(), rotating)
		})
		next.rotating[app] = replaceRotatingKeys(next.rotating[app], p.result.ActiveHolds.ListKeys(app), keptRotating)
	}
}
