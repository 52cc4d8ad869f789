package resolve

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// reversal takes one key of one app back.
type reversal struct {
	state.Change
	// from is the newest selected revision that changed the key, and to the one whose content the key returns to.
	from, to state.Revision
}

// rollback gives the keys of the selected changes their earlier content, and leaves every other key as it is.
type rollback struct {
	selector
	selection
	// deployed is the revision that the rollback changes.
	deployed state.Revision
	builder  *holdBuilder
	next     assignment
	changes  map[string][]state.Change
}

func resolveRollback(p *pass) error {
	isTierSelected := p.operation.Changes.Tier != source.Version{}
	if err := requireRevisions(p); err != nil && isTierSelected && !p.snapshot.State.Exists() {
		return nil // a tenant without a state has not received the change
	} else if err != nil {
		return err
	}
	if err := holdReverts(p); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	r := &rollback{selector: newSelector(p), builder: newHoldBuilder(p, state.CauseRollback), next: newAssignment()}
	var err error
	if r.selection, err = r.selectChanges(); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	r.deployed, r.changes = r.lineage[0], map[string][]state.Change{}
	p.result.Revision.Sources = r.deployed.Sources
	if r.repeated != nil {
		return r.repeat()
	}
	return r.takeBack()
}

// keepDeployedValues assigns the deployed value to each app that has no other.
func (r *rollback) keepDeployedValues() error {
	apps := slices.DeleteFunc(slices.Clone(r.snapshot.Apps), func(app string) bool {
		_, isAssigned := r.next.values[app]
		return isAssigned || !r.deployed.HasApp(app)
	})
	kept, err := r.values.keepValues(r.deployed, apps, r.result.Config)
	for app, value := range kept {
		r.next.values[app], r.next.rotating[app] = value, r.deployed.RotatingKeys.List(app)
	}
	r.result.Values = r.next.values
	return err
}

func (r *rollback) takeBack() error {
	reversals, rotations, err := r.listReversals()
	if err != nil || r.snapshot.IsIncomplete() {
		return err
	}
	addedApps := r.listAddedApps()
	hashes := map[string][]string{}
	for _, app := range slices.AppendSeq(slices.Clone(addedApps), maps.Keys(reversals)) {
		hashes[app] = []string{r.deployed.Apps[app].Hash}
		for _, undone := range reversals[app] {
			hashes[app] = append(hashes[app], undone.to.Apps[app].Hash)
		}
	}
	if err := r.values.require(hashes); err != nil || r.snapshot.IsIncomplete() {
		return err
	}
	for _, app := range slices.Sorted(maps.Keys(reversals)) {
		r.revertApp(app, reversals[app])
	}
	hold := r.revertAddedApps(r.builder.build(nil), addedApps)
	if len(r.changes) == 0 {
		return r.explainNoChange(rotations)
	}
	r.recordHold(hold)
	r.renewRestoredKeys()
	if err := r.keepDeployedValues(); err != nil {
		return err
	}
	r.result.Revision = r.describeRevision(reversals)
	return nil
}

// listReversals walks back from the deployed revision. A key goes back through consecutive selected changes, and stops
// at any other: it keeps a later edit, and never returns to a content from before a rotation.
// The second result has the rotations that the selected revisions made.
func (r *rollback) listReversals() (map[string][]reversal, []document.Key, error) {
	reversals, indexes, isStopped := map[string][]reversal{}, map[appKey]int{}, map[appKey]bool{}
	var rotations []document.Key
	for _, revision := range r.listAffectedRevisions() {
		changes, err := listChanges(r.pass, revision)
		if err != nil {
			return nil, nil, err
		}
		parent, _ := r.getRevisions().Find(revision.Parent)
		_, isSelected := r.keysByRevision[revision.Number]
		for app, appChanges := range changes {
			for _, change := range appChanges {
				id := appKey{app, change.Key}
				index, isListed := indexes[id]
				switch {
				case isStopped[id] || !r.deployed.HasApp(app):
				case !r.includes(revision, change):
					isStopped[id] = true
					if isSelected && change.IsRotation && (r.source == "" || r.source == change.Source) {
						rotations = append(rotations, change.Key)
					}
				case isListed:
					reversals[app][index].to = parent
				default:
					indexes[id] = len(reversals[app])
					reversals[app] = append(reversals[app], reversal{Change: change, from: revision, to: parent})
				}
			}
		}
	}
	return reversals, rotations, nil
}

// listAffectedRevisions returns the lineage down to the oldest selected revision.
func (r *rollback) listAffectedRevisions() []state.Revision {
	count := 0
	for index, revision := range r.lineage {
		if _, isSelected := r.keysByRevision[revision.Number]; isSelected {
			count = index + 1
		}
	}
	return r.lineage[:count]
}

// revertApp skips a key that has its earlier content already, or that follows its earlier rotating source again.
func (r *rollback) revertApp(app string, reversals []reversal) {
	current := r.values.get(r.deployed.Apps[app].Hash)
	value, rotating := current, r.deployed.RotatingKeys.List(app)
	for _, donorRevision := range r.lineage {
		var keys []document.Key
		for _, undone := range reversals {
			if undone.to.Number != donorRevision.Number {
				continue
			}
			isUnchanged := current.IsEqualAt(r.values.get(donorRevision.Apps[app].Hash), undone.Key)
			hasOnlyRotated := !undone.IsRotation &&
				state.IsRotation(undone.Key, donorRevision.RotatingKeys.List(app), r.deployed.RotatingKeys.List(app))
			if isUnchanged || hasOnlyRotated {
				continue
			}
			keys, r.changes[app] = append(keys, undone.Key), append(r.changes[app], undone.Change)
			r.builder.addKey(app, undone.Change, current)
			r.builder.addVersions(undone.Source, undone.from.Sources, undone.to.Sources)
		}
		if len(keys) > 0 {
			value = r.replaceKeys(app, value, keys, r.values.get(donorRevision.Apps[app].Hash))
			rotating = replaceRotatingKeys(rotating, keys, donorRevision.RotatingKeys.List(app))
		}
	}
	r.next.values[app], r.next.rotating[app] = value.Value, rotating
}

// replaceKeys consults the sources only for the nesting of variables that return to a format with JSON, and that the
// earlier value does not have.
func (r *rollback) replaceKeys(
	app string,
	value document.KeyedValue,
	keys []document.Key,
	donor document.KeyedValue,
) document.KeyedValue {
	if !value.NeedsTemplate(keys, donor) {
		return r.values.replace(value, keys, donor)
	}
	var template document.KeyedValue
	if tiers := r.snapshot.GetTiers(); tiers != nil && tiers.Err() == nil {
		template = r.values.evaluate(tiers).getValue(app).KeyedValue
	}
	return value.Replace(keys, donor, template)
}

// renewRestoredKeys gives a key that returns to a rotating source that source's current content, if it can be read.
func (r *rollback) renewRestoredKeys() {
	for app, changes := range r.changes {
		var restored []state.RotatingKey
		for _, change := range changes {
			if rotating, found := state.FindRotatingKey(r.next.rotating[app], change.Key); found && !change.IsRotation {
				restored = append(restored, rotating)
			}
		}
		if len(restored) > 0 {
			value := r.values.index(r.next.values[app])
			r.next.values[app] = renewRotatingKeys(r.pass, app, value, restored, r.snapshot.GetTiers()).Value
		}
	}
}

// recordHold adds the keys that are not held yet. A held key that gets its rejected content back is no longer held.
func (r *rollback) recordHold(hold state.Hold) {
	existing := r.result.Holds
	r.result.Holds = existing.Remove(func(earlier state.Hold, app string, held state.HeldKey) bool {
		value, isChanged := r.next.values[app]
		return isChanged && earlier.Rejects(held, r.values.index(value))
	})
	r.result.ActiveHolds, r.result.ChangesHolds = r.result.Holds, true
	hold.Keys = omitHeldKeys(hold.Keys, existing)
	addHold(r.pass, hold)
}

// describeRevision takes the source versions of an earlier revision that has the same values, if there is one.
func (r *rollback) describeRevision(reversals map[string][]reversal) state.Revision {
	hashes := state.Injections{}
	for app, value := range r.next.values {
		hashes[app] = naming.Injection{Hash: value.Hash}
	}
	model := r.deployed
	index := slices.IndexFunc(
		r.lineage,
		func(revision state.Revision) bool { return !revision.Apps.HasDifferentHash(hashes) },
	)
	if index > 0 {
		model = r.lineage[index]
	}
	revision := state.Revision{
		Parent:                r.deployed.Number,
		Cause:                 state.CauseRollback,
		Sources:               model.Sources,
		SourcesWithCommonKeys: model.SourcesWithCommonKeys,
		Formats:               model.Formats,
		Changes:               state.GroupByApp(r.changes),
		RotatingKeys:          state.GroupByApp(r.next.rotating),
		RollbackTo:            r.base,
	}
	for _, reverted := range slices.Backward(r.listAffectedRevisions()) {
		_, isSelected := r.keysByRevision[reverted.Number]
		if isSelected && isSpanned(reversals, reverted.Number) {
			revision.Reverts = append(revision.Reverts, reverted.Number)
		}
	}
	return revision
}

// isSpanned reports whether a reversal takes its key back past the revision with this number.
func isSpanned(reversals map[string][]reversal, number int) bool {
	for _, appReversals := range reversals {
		for _, undone := range appReversals {
			if undone.to.Number < number && number <= undone.from.Number {
				return true
			}
		}
	}
	return false
}
