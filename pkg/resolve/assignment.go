package resolve

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// assignment has each app's next value, and those of its keys whose content comes from a rotating source.
type assignment struct {
	values   map[string]document.Value
	rotating map[string][]state.RotatingKey
}

func newAssignment() assignment {
	return assignment{values: map[string]document.Value{}, rotating: map[string][]state.RotatingKey{}}
}

// groupRotatingKeys keeps the recorded ones of the apps that the operation does not cover.
func (a assignment) groupRotatingKeys(p *pass) state.ByApp[state.RotatingKey] {
	rotating, latest := maps.Clone(a.rotating), p.getLatest()
	for _, app := range p.snapshot.Apps {
		if !p.operation.Selects(app) {
			rotating[app] = latest.RotatingKeys.List(app)
		}
	}
	return state.GroupByApp(rotating)
}

// replaceRotatingKeys returns the rotating keys of a value that has taken keys from a donor.
func replaceRotatingKeys(base []state.RotatingKey, keys []document.Key, donor []state.RotatingKey) []state.RotatingKey {
	isTaken := func(rotating state.RotatingKey) bool { return slices.ContainsFunc(keys, rotating.Key.Covers) }
	replaced := slices.DeleteFunc(slices.Clone(base), isTaken)
	for _, rotating := range donor {
		if isTaken(rotating) {
			replaced = append(replaced, rotating)
		}
	}
	return replaced
}

// describeChanges returns the keys at which next differs from the latest revision.
// It omits an app whose current value no Secret retains, because a search is not worth that record.
func describeChanges(
	p *pass,
	next assignment,
	findSource func(app string, key document.Key) string,
) state.ByApp[state.Change] {
	latest := p.getLatest()
	changes := map[string][]state.Change{}
	for _, app := range p.listSelectedApps() {
		value, isAssigned := next.values[app]
		hash := latest.Apps[app].Hash
		if !isAssigned || !latest.HasApp(app) || hash == value.Hash || !p.values.findRetained(hash) {
			continue
		}
		wasRotating := latest.RotatingKeys.List(app)
		for _, key := range p.values.listChangedKeys(p.values.get(hash), p.values.index(value)) {
			change := state.Change{Key: key, IsRotation: state.IsRotation(key, wasRotating, next.rotating[app])}
			if rotating, _ := state.FindRotatingKey(wasRotating, key); change.IsRotation {
				change.Source = rotating.Source
			} else {
				change.Source = findSource(app, key)
			}
			changes[app] = append(changes[app], change)
		}
	}
	return state.GroupByApp(changes)
}
