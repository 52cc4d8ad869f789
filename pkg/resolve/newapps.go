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

func hasNewApp(p *pass) bool {
	return slices.ContainsFunc(p.snapshot.Apps, func(app string) bool {
		_, isRecorded := findLastWithApp(p, app)
		return !isRecorded
	})
}

// holdNewApps extends the active holds to the apps that no revision has.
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
		if _, isRecorded := findLastWithApp(p, app); isRecorded || desired.values[app].Hash == "" {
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
				recordedIndex := slices.IndexFunc(
					p.result.Holds,
					func(recorded state.Hold) bool { return recorded.Keys.Equal(hold.Keys) },
				)
				p.result.ActiveHolds[index] = extendHold(hold, app, inherited)
				p.result.Holds[recordedIndex], p.result.ChangesHolds = p.result.ActiveHolds[index], true
			}
		}
		next.values[app] = value.Value
		next.rotating[app] = replaceRotatingKeys(next.rotating[app], p.result.ActiveHolds.ListKeys(app), nil)
	}
}
