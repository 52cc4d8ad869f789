package state

import (
	"maps"
	"slices"
)

// Revisions is a tenant's history, oldest first.
type Revisions []Revision

// GetLatest returns the newest revision, or the zero Revision.
func (r Revisions) GetLatest() Revision {
	if len(r) == 0 {
		return Revision{}
	}
	return r[len(r)-1]
}

// FindLast returns the newest revision that satisfies matches.
func (r Revisions) FindLast(matches func(Revision) bool) (Revision, bool) {
	for _, revision := range slices.Backward(r) {
		if matches(revision) {
			return revision, true
		}
	}
	return Revision{}, false
}

// Find returns the revision with the number.
func (r Revisions) Find(number int) (Revision, bool) {
	return r.FindLast(func(revision Revision) bool { return revision.Number == number })
}

// ListLineage returns the revision with the number and its retained ancestors, newest first.
func (r Revisions) ListLineage(number int) []Revision {
	var lineage []Revision
	for _, revision := range slices.Backward(r) {
		if revision.Number == number {
			lineage, number = append(lineage, revision), revision.Parent
		}
	}
	return lineage
}

// IsRolledBack reports whether a later revision took back the change of the revision with the number.
func (r Revisions) IsRolledBack(number int) bool {
	return slices.ContainsFunc(r, func(revision Revision) bool { return slices.Contains(revision.Reverts, number) })
}

// IsGood reports whether the revision was delivered and has not been rolled back.
func (r Revisions) IsGood(revision Revision) bool {
	return revision.IsDelivered() && !r.IsRolledBack(revision.Number)
}

// ListChangedSources names the sources that the revision's changes came from.
// Where it has no record of its keys, those are the sources that have another version than in its parent.
func (r Revisions) ListChangedSources(revision Revision) []string {
	parent, hasParent := r.Find(revision.Parent)
	if len(revision.Changes) == 0 && hasParent && revision.Apps.HasDifferentHash(parent.Apps) {
		return revision.Sources.ListChangedNames(parent.Sources)
	}
	var names []string
	for _, change := range revision.Changes.ListAll() {
		if change.Source != "" && !slices.Contains(names, change.Source) {
			names = append(names, change.Source)
		}
	}
	return names
}

// ListOpenProposals returns the newest revision of each review branch, by branch, unless it is known to be merged.
func (r Revisions) ListOpenProposals() map[string]Revision {
	proposals := map[string]Revision{}
	for _, revision := range r {
		for _, branch := range revision.Branches {
			proposals[branch] = revision
		}
	}
	maps.DeleteFunc(proposals, func(_ string, revision Revision) bool { return revision.IsDelivered() })
	return proposals
}

// ListSourceNames returns the distinct sources of all revisions.
func (r Revisions) ListSourceNames() []string {
	var names []string
	for _, revision := range r {
		for _, version := range revision.Sources {
			if !slices.Contains(names, version.GetName()) {
				names = append(names, version.GetName())
			}
		}
	}
	return names
}
