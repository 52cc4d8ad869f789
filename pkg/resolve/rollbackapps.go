package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// listAddedApps returns the apps that got their first value in a selected revision, or after one.
func (r *rollback) listAddedApps() []string {
	var apps []string
	for _, revision := range r.listAffectedRevisions() {
		parent, hasParent := r.getRevisions().Find(revision.Parent)
		for _, app := range r.snapshot.Apps {
			isAdded := hasParent && !parent.HasApp(app) && revision.Apps[app].Hash != ""
			if isAdded && r.deployed.HasApp(app) && !slices.Contains(apps, app) {
				apps = append(apps, app)
			}
		}
	}
	slices.Sort(apps)
	return apps
}

// revertAddedApps gives each added app the earlier content of the keys at which it has a rejected one, and returns the
// hold with those keys. An app that gets none is named, unless its value is one that an app had before.
func (r *rollback) revertAddedApps(hold state.Hold, addedApps []string) state.Hold {
	rule := inheritance{
		getRejected: func(app string) document.KeyedValue {
			r.values.findRetained(r.deployed.Apps[app].Hash)
			return r.values.get(r.deployed.Apps[app].Hash)
		},
		getKept: func(app string) document.KeyedValue { return r.values.index(r.next.values[app]) },
		existingApps: slices.DeleteFunc(
			r.deployed.ListApps(),
			func(app string) bool { return slices.Contains(addedApps, app) },
		),
		isFormer: func(app string) bool { return !r.snapshot.HasApp(app) },
	}
	for _, app := range addedApps {
		value, isReverted := r.next.values[app]
		if !isReverted {
			value = rule.getRejected(app).Value
		}
		next, inherited, ambiguous := rule.apply(hold, app, r.values.index(value))
		inherited = slices.DeleteFunc(
			inherited,
			func(held state.HeldKey) bool { return slices.Contains(hold.Keys.List(app), held) },
		)
		for _, held := range inherited {
			r.changes[app] = append(r.changes[app], state.Change{Key: held.Key, Source: held.Source})
		}
		if len(inherited) > 0 {
			hold = extendHold(hold, app, slices.Concat(hold.Keys.List(app), inherited))
			r.next.values[app], r.next.rotating[app] = next.Value, r.deployed.RotatingKeys.List(app)
		}
		isWholeChange := r.source == "" && len(r.operation.Changes.Keys) == 0
		isUnexplained := len(inherited) == 0 && r.isAddedBySelection(app) && !r.wasUsedBefore(value.Hash)
		if len(ambiguous) > 0 || isWholeChange && isUnexplained {
			r.result.UnrevertedApps = append(r.result.UnrevertedApps, app)
		}
	}
	if apps := r.result.UnrevertedApps; len(apps) > 0 {
		r.warn(
			"%s is new in this change and has no earlier value, so it keeps its own; correct it in the source",
			wording.FormatList(apps),
		)
	}
	return hold
}

// isAddedBySelection reports whether a selected revision gave the app its first value.
func (r *rollback) isAddedBySelection(app string) bool {
	return slices.ContainsFunc(r.listAffectedRevisions(), func(revision state.Revision) bool {
		_, isSelected := r.keysByRevision[revision.Number]
		parent, _ := r.getRevisions().Find(revision.Parent)
		return isSelected && revision.HasApp(app) && !parent.HasApp(app)
	})
}

// wasUsedBefore reports whether an app had the hash just before the selected revisions.
func (r *rollback) wasUsedBefore(hash string) bool {
	affected := r.listAffectedRevisions()
	before, _ := r.getRevisions().Find(affected[len(affected)-1].Parent)
	return slices.ContainsFunc(
		before.ListApps(),
		func(app string) bool { return naming.IsSameHash(before.Apps[app].Hash, hash) },
	)
}
