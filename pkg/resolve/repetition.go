package resolve

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// repeat completes a reversal, and holds its keys if nothing does: after resume, or after a pinned run.
func (r *rollback) repeat() error {
	r.result.Revision = r.deployed
	r.result.Revision.Parent, r.result.Revision.Changes = r.deployed.Number, nil
	rejected, changes, err := r.describeRepetition()
	isScoped := slices.ContainsFunc(r.result.Holds, func(hold state.Hold) bool { return hold.Scope != nil })
	if err = cmp.Or(err, r.keepDeployedValues()); err != nil || isScoped {
		return err
	}
	isNamed := r.repeated.Cause == state.CauseRollback && len(r.repeated.Changes) > 0 || isOnlyRotation(changes)
	for app, appChanges := range changes {
		heldKeys := r.result.Holds.ListKeys(app)
		changes[app] = slices.DeleteFunc(appChanges, func(change state.Change) bool {
			return change.IsRotation && !isNamed || slices.Contains(heldKeys, change.Key)
		})
	}
	maps.DeleteFunc(changes, func(_ string, appChanges []state.Change) bool { return len(appChanges) == 0 })
	apps := slices.Sorted(maps.Keys(changes))
	if err := r.values.requireRevisions(apps, rejected); err != nil {
		return err
	}
	for _, app := range apps {
		for _, change := range changes[app] {
			r.builder.addKey(app, change, r.values.get(rejected.Apps[app].Hash))
			r.builder.addVersions(change.Source, rejected.Sources, r.repeated.Sources)
		}
	}
	addHold(r.pass, r.builder.build(r.result.Holds))
	return nil
}

// describeRepetition returns the changes that the repeated revision took back, and the revision that had them.
// Consecutive pinned runs count as one, and take back only the keys of the sources that they pin.
func (r *rollback) describeRepetition() (state.Revision, map[string][]state.Change, error) {
	if r.repeated.Cause != state.CausePin {
		rejected, _ := r.getRevisions().Find(r.repeated.Parent)
		changes, err := listChanges(r.pass, *r.repeated)
		return rejected, changes, err
	}
	revision, changes := *r.repeated, map[string][]state.Change{}
	for revision.Cause == state.CausePin {
		pinned, err := listChanges(r.pass, revision)
		if err != nil {
			return revision, nil, err
		}
		parent, _ := r.getRevisions().Find(revision.Parent)
		for app, appChanges := range pinned {
			for _, change := range appChanges {
				isListed := slices.Contains(changes[app], change)
				if !isListed && isOlderVersion(r.getRevisions(), change.Source, revision, parent) {
					changes[app] = append(changes[app], change)
				}
			}
		}
		revision = parent
	}
	return revision, changes, nil
}
