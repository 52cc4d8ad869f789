package resolve

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// listChanges returns the keys that the revision altered for each of the tenant's apps.
// Where the revision has no record of them, they are derived from the values.
func listChanges(p *pass, revision state.Revision) (map[string][]state.Change, error) {
	parent, _ := p.getRevisions().Find(revision.Parent)
	changes := map[string][]state.Change{}
	var unrecorded []string
	for _, app := range p.snapshot.Apps {
		if !parent.HasApp(app) || !revision.HasApp(app) ||
			naming.IsSameHash(parent.Apps[app].Hash, revision.Apps[app].Hash) {
			continue
		}
		if recorded := revision.Changes.List(app); len(recorded) > 0 {
			changes[app] = recorded
		} else {
			unrecorded = append(unrecorded, app)
		}
	}
	err := p.values.requireRevisions(unrecorded, parent, revision)
	for _, app := range unrecorded {
		changes[app] = deriveChanges(p, app, parent, revision)
	}
	return changes, err
}

// deriveChanges attributes an edit to a source only if no other source that could have made it has a new version.
func deriveChanges(p *pass, app string, parent, revision state.Revision) []state.Change {
	changedNames := revision.Sources.ListChangedNames(parent.Sources)
	before, after := parent.RotatingKeys.List(app), revision.RotatingKeys.List(app)
	editedNames := slices.DeleteFunc(slices.Clone(changedNames), func(name string) bool {
		return slices.ContainsFunc(
			revision.RotatingKeys.ListAll(),
			func(rotating state.RotatingKey) bool { return rotating.Source == name },
		)
	})
	var changes []state.Change
	for _, key := range p.values.listChangedKeys(p.values.get(parent.Apps[app].Hash), p.values.get(revision.Apps[app].Hash)) {
		change := state.Change{Key: key}
		rotating, _ := state.FindRotatingKey(after, key)
		isRenewed := slices.Contains(changedNames, rotating.Source)
		switch {
		case isRenewed || rotating.Source != "" && revision.Cause.IsReversal():
			change.Source, change.IsRotation = rotating.Source, state.IsRotation(key, before, after)
		case len(editedNames) == 1 && key != document.FormatKey:
			change.Source = editedNames[0]
		}
		changes = append(changes, change)
	}
	return changes
}

// isOnlyRotation reports whether there are changes, and all are rotations.
func isOnlyRotation(changes map[string][]state.Change) bool {
	all := slices.Concat(slices.Collect(maps.Values(changes))...)
	return len(all) > 0 && !slices.ContainsFunc(all, func(change state.Change) bool { return !change.IsRotation })
}

func listKeys(changes map[string][]state.Change) []document.Key {
	var keys []document.Key
	for _, appChanges := range changes {
		for _, change := range appChanges {
			keys = append(keys, change.Key)
		}
	}
	return keys
}
