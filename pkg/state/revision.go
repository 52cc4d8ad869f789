package state

import (
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Revision is one set of values that a tenant was given.
type Revision struct {
	Number int `json:"number"`
	// Parent is the revision that this one changed, or 0. It is the preceding one, unless that was never merged.
	Parent int       `json:"parent,omitzero"`
	Time   time.Time `json:"time"`
	Cause  Cause     `json:"cause"`
	// User is the name under which the cluster knew the run, and Reason is what that run gave. Both may be empty.
	User   string `json:"user,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Sources has a version for each tier that exists, lowest first. A held key comes from an earlier one.
	Sources source.Versions `json:"sources"`
	// SourcesWithCommonKeys names the documents that have keys outside _perApp.
	SourcesWithCommonKeys []string `json:"commonKeys,omitempty"`
	// IsPinned reports that a flag may have selected one of Sources.
	IsPinned bool       `json:"pinned,omitzero"`
	Apps     Injections `json:"apps"`
	// Formats are those that were configured at the time. Re-creating the revision's Secrets needs them.
	Formats naming.Formats `json:"formats,omitzero"`
	// Changes are the keys that differ from Parent. They omit an app that is new, or whose earlier value was not at
	// hand.
	Changes ByApp[Change] `json:"changes,omitempty"`
	// RotatingKeys are the keys whose content came from a rotating source.
	RotatingKeys ByApp[RotatingKey] `json:"rotating,omitempty"`
	// Reverts are the revisions whose changes this one took back, wholly or in part.
	Reverts []int `json:"reverts,omitempty"`
	// RollbackTo is set if a rollback took back every change after that revision, except rotations.
	RollbackTo int `json:"rollbackTo,omitzero"`
	// Deliveries name the deliveries that carry the revision. It is empty if delivery was left to stamp or render.
	Deliveries []string `json:"deliveries,omitempty"`
	// Branches are the review branches that the revision was pushed to. It is pending until one is seen to be merged.
	Branches []string `json:"branches,omitempty"`
	// Pending reports that a Secret write or a delivery of the revision has not completed.
	Pending bool `json:"pending,omitzero"`
	// Verdict is empty if no run has monitored the revision.
	Verdict Verdict `json:"verdict,omitempty"`
	// PassedApps have passed with the revision's shared changes, which is the evidence that later waves need.
	PassedApps AppList `json:"passedApps,omitempty"`
}

// Change is one key that a revision altered.
type Change struct {
	Key document.Key `json:"key"`
	// Source names the source whose new version altered the key. It is empty if the config did, or if it is unknown.
	Source     string `json:"source,omitempty"`
	IsRotation bool   `json:"rotation,omitzero"`
	// SharedDigest is set for a change that came in a wave. It is the result of Progress.ComputeSharedDigest.
	SharedDigest string `json:"shared,omitempty"`
}

// IsShared reports whether the change came in a wave.
func (c Change) IsShared() bool { return c.SharedDigest != "" }

// RotatingKey is a key, or the keys below it, with the rotating source that sets it.
type RotatingKey struct {
	Key    document.Key `json:"key"`
	Source string       `json:"source"`
	// Mapping is the key in the source, if the source has a map.
	Mapping string `json:"mapping,omitempty"`
}

// FindRotatingKey returns the element of keys that covers key.
func FindRotatingKey(keys []RotatingKey, key document.Key) (RotatingKey, bool) {
	index := slices.IndexFunc(keys, func(rotating RotatingKey) bool { return rotating.Key.Covers(key) })
	if index < 0 {
		return RotatingKey{}, false
	}
	return keys[index], true
}

// IsRotation reports whether key comes from the same rotating source and mapping before and after a change.
func IsRotation(key document.Key, before, after []RotatingKey) bool {
	earlier, wasRotating := FindRotatingKey(before, key)
	later, isRotating := FindRotatingKey(after, key)
	if isRotating && !wasRotating { // a converted revision has a mapped object, which covers no variable of its members
		earlier, wasRotating = FindRotatingKey(before, later.Key)
	}
	return wasRotating && isRotating && earlier.Source == later.Source && earlier.Mapping == later.Mapping
}

// ListApps returns the revision's apps, sorted.
func (r Revision) ListApps() []string { return slices.Sorted(maps.Keys(r.Apps)) }

// HasApp reports whether the revision lists the app, with or without config.
func (r Revision) HasApp(app string) bool {
	_, isListed := r.Apps[app]
	return isListed
}

// IsDelivered reports whether the revision has reached all of its deliveries.
func (r Revision) IsDelivered() bool { return !r.Pending }

// IsProposed reports whether the revision is on a review branch that has not been seen to be merged.
func (r Revision) IsProposed() bool { return r.Pending && len(r.Branches) > 0 }

// IsReversible reports whether a rollback can take the revision back.
func (r Revision) IsReversible() bool { return r.Parent > 0 && !r.Cause.IsReversal() }

// IsRotation reports whether the revision records changes, and all of them are rotations.
func (r Revision) IsRotation() bool {
	changes := r.Changes.ListAll()
	return len(changes) > 0 && !slices.ContainsFunc(changes, func(change Change) bool { return !change.IsRotation })
}

func (r Revision) isRetryOf(earlier Revision) bool {
	isSameCause := r.Cause == earlier.Cause || r.Cause.IsUpdate() && earlier.Cause.IsUpdate()
	isSameChange := isSameCause && slices.Equal(r.Reverts, earlier.Reverts) && r.Sources.Equal(earlier.Sources)
	return earlier.Pending && isSameChange && r.Parent == earlier.Number && slices.Equal(r.Branches, earlier.Branches)
}
