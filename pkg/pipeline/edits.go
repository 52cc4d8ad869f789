package pipeline

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// editFinder selects what a Resolution changes by an edit, and not by a rotation or a return to an earlier value.
type editFinder struct {
	reader     *snapshot.Reader
	operation  operation.Operation
	resolution resolve.Resolution
}

// listChanges loads no rule file for an idle run or a rotation, except in a preview, which reports a broken one early.
func (f editFinder) listChanges(stack document.Stack) ([]check.Change, error) {
	apps := slices.DeleteFunc(slices.Clone(f.reader.Apps), func(app string) bool { return !f.isAssigned(app) })
	if f.operation.IsPreview() {
		if _, err := groupChanges(f.reader, apps, func(string) string { return "" }); err != nil {
			return nil, err
		}
	}
	getKey := func(app string) string {
		hashes := []string{f.resolution.Values[app].Hash, f.getLatest().Apps[app].Hash}
		return fmt.Sprint(stack.ComputeLayerKey(app), hashes, f.getLatest().RotatingKeys.List(app))
	}
	var editedApps []string
	currentValues := map[string]document.Value{}
	for _, group := range grouping.ByKey(slices.DeleteFunc(apps, f.isKept), getKey) {
		current := f.findCurrentValue(group[0])
		if current.Hash == f.resolution.Values[group[0]].Hash {
			continue
		}
		editedApps = append(editedApps, group...)
		for _, app := range group {
			currentValues[app] = current
		}
	}
	if f.reader.IsIncomplete() {
		return nil, nil
	}
	changes, err := groupChanges(f.reader, editedApps, getKey)
	for index := range changes {
		change, app := &changes[index], changes[index].Apps[0]
		change.Next, change.Current = new(f.resolution.Values[app]), currentValues[app]
		if change.Current.IsEmpty() {
			change.Sibling = f.findSiblingValue()
		}
	}
	return changes, err
}

func (f editFinder) getLatest() state.Revision { return f.resolution.Baseline.Revisions.GetLatest() }

// isAssigned reports whether the run gives the app a value.
func (f editFinder) isAssigned(app string) bool {
	only := f.resolution.Only
	isSelected := f.operation.Selects(app) && (only == nil || slices.Contains(only, app))
	return isSelected && !f.resolution.Values[app].IsEmpty()
}

// isKept reports whether the app stays at its value, or a pinned run returns it to one that it had.
func (f editFinder) isKept(app string) bool {
	hasValue := func(revision state.Revision) bool { return revision.Apps[app].Hash == f.resolution.Values[app].Hash }
	isReversal := f.resolution.Revision.Cause.IsReversal()
	return hasValue(f.getLatest()) || isReversal && slices.ContainsFunc(f.resolution.Baseline.Revisions, hasValue)
}

// findCurrentValue returns the app's delivered value with this run's rotations applied, so that they are no edit.
// It is zero if no Secret retains one.
func (f editFinder) findCurrentValue(app string) document.Value {
	current, _ := f.reader.FindValue(f.getLatest().Apps[app].Hash)
	if newest := f.reader.Secrets.GetCurrent(app); newest != nil && current.IsEmpty() {
		current, _ = f.reader.FindValue(newest.Hash)
	}
	wasRotating, isRotating := f.getLatest().RotatingKeys.List(app), f.resolution.Revision.RotatingKeys.List(app)
	if current.IsEmpty() || len(wasRotating) == 0 {
		return current
	}
	before, after := document.IndexKeys(current), document.IndexKeys(f.resolution.Values[app])
	rotated := slices.DeleteFunc(after.ListChangedKeys(before), func(key document.Key) bool {
		return !state.IsRotation(key, wasRotating, isRotating)
	})
	if len(rotated) == 0 {
		return current
	}
	return before.Replace(rotated, after).Value
}

// findSiblingValue returns the value that the most apps have, which is the nearest to the common keys.
func (f editFinder) findSiblingValue() document.Value {
	latest := f.getLatest()
	var largest []string
	getHash := func(app string) string { return latest.Apps[app].Hash }
	for _, group := range grouping.ByKey(latest.ListApps(), getHash) {
		if len(group) > len(largest) && latest.Apps[group[0]].Hash != "" {
			largest = group
		}
	}
	if len(largest) == 0 {
		return document.Value{}
	}
	return f.findCurrentValue(largest[0])
}
