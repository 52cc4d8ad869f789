package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// maxHeldVersionCount bounds Hold.Versions, which grows with each save during a hold.
const maxHeldVersionCount = 20

// applyHolds ends the holds whose keys were edited, and returns the desired values with the others applied.
func applyHolds(p *pass, desired *evaluation) (assignment, error) {
	selectActiveHolds(p, desired)
	holdUnreachedApps(p, desired)
	active := p.result.ActiveHolds
	currentHashes := map[string][]string{}
	for _, hold := range active {
		for _, app := range hold.Keys.ListApps() {
			if revision, isRecorded := findLastWithApp(p, app); isRecorded && (p.snapshot.HasApp(app) || hasNewApp(p)) {
				currentHashes[app] = []string{revision.Apps[app].Hash}
			}
		}
	}
	if err := p.values.require(currentHashes); err != nil || p.snapshot.IsIncomplete() {
		return assignment{}, err
	}
	if err := requireReviewedDonors(p, desired.tiers); err != nil || p.snapshot.IsIncomplete() {
		return assignment{}, err
	}
	next := newAssignment()
	for _, app := range p.snapshot.Apps {
		next.values[app], next.rotating[app] = desired.values[app], desired.listRotatingKeys(app)
		_, isRecorded := findLastWithApp(p, app)
		if keys := active.ListKeys(app); isRecorded && len(keys) > 0 {
			donor, donorRotating := selectDonor(p, app, desired.tiers)
			value := p.values.replace(desired.getValue(app).KeyedValue, keys, donor)
			kept := replaceRotatingKeys(nil, keys, donorRotating)
			next.rotating[app] = replaceRotatingKeys(next.rotating[app], keys, kept)
			// A key that an override displaced still follows its rotating source.
			value = renewRotatingKeys(p, app, value, kept, desired.tiers)
			if value.HasSameContent(donor) {
				value = donor
			}
			next.values[app] = value.Value
		}
	}
	holdNewApps(p, desired, next)
	return next, nil
}

// findLastWithApp returns the revision that has the app's current value. It is the latest, unless the app has left.
func findLastWithApp(p *pass, app string) (state.Revision, bool) {
	return p.getRevisions().FindLast(func(revision state.Revision) bool { return revision.HasApp(app) })
}

// selectActiveHolds removes the holds that have ended. A run with a pinned version only suspends them.
func selectActiveHolds(p *pass, desired *evaluation) {
	result := &p.result
	holds := result.Holds.Remove(func(_ state.Hold, app string, _ state.HeldKey) bool {
		_, isRecorded := findLastWithApp(p, app)
		return !isRecorded && !p.snapshot.HasApp(app)
	})
	result.Holds, result.ActiveHolds = nil, nil
	for _, hold := range holds {
		hold = releaseSideEffects(p, hold, desired)
		if len(hold.Keys) == 0 && hold.Scope == nil {
			continue
		}
		edited, unedited := classifyKeys(p, hold, desired)
		switch {
		case len(edited) == 0 && isPinned(desired.tiers):
			result.Holds, result.ActiveHolds = append(result.Holds, hold), append(result.ActiveHolds, hold)
		case len(edited) == 0:
			hold = addRejectedVersions(hold, desired.tiers.ListVersions())
			result.Holds, result.ActiveHolds = append(result.Holds, hold), append(result.ActiveHolds, hold)
		case isPinned(desired.tiers):
			result.Holds = append(result.Holds, hold)
		default:
			result.ChangesHolds = true
		}
		if len(edited) > 0 && len(unedited) > 0 && p.operation.Kind != operation.Inspect {
			p.warn("a hold ends, because %s was edited; so %s goes out too, and still has the value that was rejected",
				formatKeys(edited), formatKeys(unedited))
		}
	}
}

// releaseSideEffects removes the held keys that have changed without an edit, so that they do not end the hold of the
// others: the order of the keys, and all keys of a source that has rotated.
func releaseSideEffects(p *pass, hold state.Hold, desired *evaluation) state.Hold {
	isIndependent := func(app string, held state.HeldKey) bool {
		rotating, isRotating := state.FindRotatingKey(desired.listRotatingKeys(app), held.Key)
		return held.Key == document.OrderKey || isRotating && rotating.Source == held.Source
	}
	// The order belongs to no source.
	getGroup := func(held state.HeldKey) string {
		if held.Key == document.OrderKey {
			return ""
		}
		return held.Source
	}
	isChanged := map[string]bool{}
	for _, app := range p.snapshot.Apps {
		for _, held := range hold.Keys.List(app) {
			if isIndependent(app, held) && !hold.Rejects(held, desired.getValue(app).KeyedValue) {
				isChanged[getGroup(held)] = true
			}
		}
	}
	if len(isChanged) > 0 {
		p.result.ChangesHolds = true
		hold.Keys = hold.Keys.Filter(func(app string, held state.HeldKey) bool {
			isReleased := isChanged[getGroup(held)] && (!p.snapshot.HasApp(app) || isIndependent(app, held))
			return !isReleased
		})
	}
	return hold
}

// classifyKeys returns the hold's keys for which the sources have another value now, and those for which they do not.
func classifyKeys(p *pass, hold state.Hold, desired *evaluation) (edited, unedited []document.Key) {
	for _, group := range hold.Keys {
		isChecked := map[string]bool{}
		for _, app := range group.Apps {
			hash := desired.values[app].Hash
			if !p.snapshot.HasApp(app) || isChecked[hash] {
				continue
			}
			isChecked[hash] = true
			for _, held := range group.Items {
				if hold.Rejects(held, desired.getValue(app).KeyedValue) {
					unedited = append(unedited, held.Key)
				} else {
					edited = append(edited, held.Key)
				}
			}
		}
	}
	return edited, unedited
}

// addRejectedVersions records that the current versions of the hold's sources have the rejected content too.
func addRejectedVersions(hold state.Hold, current source.Versions) state.Hold {
	for _, version := range current {
		if _, isHeldSource := hold.Versions.Find(version); isHeldSource && !hold.Versions.Contains(version) {
			hold.Versions = slices.Concat(hold.Versions, source.Versions{version})
		}
	}
	hold.Versions = hold.Versions[max(len(hold.Versions)-maxHeldVersionCount, 0):]
	return hold
}

// formatKeys joins the first few distinct keys, and counts the rest.
func formatKeys(keys []document.Key) string { return wording.FormatList(document.FormatKeys(keys)) }
