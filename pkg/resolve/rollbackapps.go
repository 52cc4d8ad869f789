package resolve

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// listAddedApps returns the apps that got their first value in a selected revision.
func (r *rollback) listAddedApps() []string {
	var apps []string
	for _, revision := range r.listAffectedRevisions() {
		_, isSelected := r.keysByRevision[revision.Number]
		parent, hasParent := r.getRevisions().Find(revision.Parent)
		for _, app := range r.snapshot.Apps {
			isAdded := hasParent && !parent.HasApp(app) && revision.Apps[app].Hash != ""
			if isSelected && isAdded && r.deployed.HasApp(app) && !slices.Contains(apps, app) {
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
		if len(ambiguous) > 0 || isWholeChange && len(inherited) == 0 && !r.wasUsedBefore(value.Hash) {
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

// wasUsedBefore reports whether an app had the hash just before the selected revisions.
func (r *rollback) wasUsedBefore(hash string) bool {
	affected := r.listAffectedRevisions()
	before, _ := r.getRevisions().Find(affected[len(affected)-1].Parent)
	return slices.ContainsFunc(
		before.ListApps(),
		func(app string) bool { return naming.IsSameHash(before.Apps[app].Hash, hash) },
	)
}

// explainNoChange returns why a rollback has nothing to take back, or nil if that is no error.
func (r *rollback) explainNoChange(rotations []document.Key) error {
	tenant, isWatched := r.snapshot.Tenant.Name, len(r.operation.Changes.Revisions) > 0
	switch affected := r.listAffectedRevisions(); {
	case len(r.result.UnrevertedApps) > 0:
		return nil
	case len(rotations) > 0 && len(r.operation.Changes.Keys) == 0:
		return usererror.New("the change of revision %d of %s is %w of %s, whose earlier value may no longer work",
			affected[0].Number, tenant, ErrOnlyRotation, formatKeys(rotations)).Hint("%s", r.suggestCommands(rotations))
	case isWatched && len(affected) > 0:
		return usererror.New("revision %d of %s changed no key that has not been changed again since", affected[0].Number, tenant).
			Hint("history lists the revisions")
	case r.source == "" && len(affected) > 0 && r.operation.Changes.AfterRevision == 0 && len(r.operation.Changes.Keys) == 0:
		return usererror.New("revision %d of %s gave no app a value that can be taken back", affected[0].Number, tenant).
			Hint("history lists the revisions; select an earlier one with --to-revision")
	case r.deployed.Pending && r.deployed.Cause.IsReversal(): // an earlier run of this rollback was interrupted
		r.repeated, r.next = &r.deployed, newAssignment()
		return r.repeat()
	default:
		return nil
	}
}

// suggestCommands returns the two rollbacks that an operator can mean if the selected change is only a rotation.
func (r *rollback) suggestCommands(rotations []document.Key) string {
	command := r.operation.FormatCommand("rollback", r.snapshot.Tenant.Name)
	byKey := command
	for _, key := range document.FormatKeys(rotations) {
		byKey += " --key " + shellquote.Quote(key)
	}
	hint := fmt.Sprintf("if the earlier value still works, `%s` takes the rotation back", byKey)
	for index := len(r.listAffectedRevisions()); index < len(r.lineage)-1 && !r.lineage[index].Cause.IsReversal(); index++ {
		changes, err := listChanges(r.pass, r.lineage[index])
		if err != nil || len(changes) > 0 && !isOnlyRotation(changes) {
			return fmt.Sprintf(
				"`%s --to-revision %d` takes back the edit before it, and keeps the rotation; %s",
				command,
				r.lineage[index].Parent,
				hint,
			)
		}
	}
	return hint
}
