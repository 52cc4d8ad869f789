package state

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// digestLength is the number of hexadecimal digits of a HeldKey's Digest.
const digestLength = 32

// Hold keeps the keys of one change at their current content, until the sources have another value for any of them.
type Hold struct {
	Cause Cause          `json:"cause"`
	Salt  string         `json:"salt,omitempty"`
	Keys  ByApp[HeldKey] `json:"keys,omitempty"`
	// Versions are those that have the rejected content, oldest first. EarlierVersions preceded them, where that is
	// known. Both serve reports and waves. Whether a key is held does not depend on them.
	Versions        source.Versions `json:"versions,omitempty"`
	EarlierVersions source.Versions `json:"earlierVersions,omitempty"`
	// Scope is set instead of Keys until a run that reads the sources has determined them.
	Scope *HoldScope `json:"scope,omitzero"`
}

// HoldScope stands for the keys, other than rotating ones, at which the apps' values differ from those of the sources.
type HoldScope struct {
	// Apps is nil for all apps.
	Apps AppList `json:"apps,omitzero"`
	// Sources are the versions to compare with, besides Hold.Versions.
	Sources source.Versions `json:"sources,omitempty"`
}

// HeldKey is a key and the content that was rejected for it.
type HeldKey struct {
	Key document.Key `json:"key"`
	// Source is Change.Source.
	Source string `json:"source,omitempty"`
	// Digest is the result of Hold.ComputeDigest.
	Digest string `json:"digest"`
	// SharedDigest is Change.SharedDigest.
	SharedDigest string `json:"shared,omitempty"`
}

// ComputeDigest returns the salted digest of value's content at key.
func (h Hold) ComputeDigest(key document.Key, value document.KeyedValue) string {
	mac := hmac.New(sha256.New, []byte(h.Salt))
	mac.Write(append([]byte(key), 0))
	mac.Write(value.GetContent(key).Reveal())
	return hex.EncodeToString(mac.Sum(nil))[:digestLength]
}

// Rejects reports whether value has the rejected content of the key.
func (h Hold) Rejects(held HeldKey, value document.KeyedValue) bool {
	return h.ComputeDigest(held.Key, value) == held.Digest
}

// Holds are a tenant's holds, oldest first. No two have the same key of the same app.
type Holds []Hold

// Equal reports whether both hold the same keys.
func (h Holds) Equal(other Holds) bool {
	return slices.EqualFunc(h, other, func(a, b Hold) bool { return a.Keys.Equal(b.Keys) })
}

// ListKeys returns the app's held keys.
func (h Holds) ListKeys(app string) []document.Key {
	var keys []document.Key
	for _, hold := range h {
		for _, held := range hold.Keys.List(app) {
			keys = append(keys, held.Key)
		}
	}
	return keys
}

// IsRejection reports whether the hold bars its change for other tenants. The holds of a restore bar nothing, because
// nobody has found fault with what they hold back.
func (h Hold) IsRejection() bool { return h.Cause != CauseRestore }

// FindRejecting returns the hold that rejects a version of a shared source, or its replica in another region.
func (h Holds) FindRejecting(version source.Version) (Hold, bool) {
	for _, hold := range h {
		if hold.IsRejection() && slices.ContainsFunc(hold.Versions, version.IsSameRelease) {
			return hold, true
		}
	}
	return Hold{}, false
}

// ListVersions returns the Versions of all holds.
func (h Holds) ListVersions() source.Versions {
	var versions source.Versions
	for _, hold := range h {
		versions = append(versions, hold.Versions...)
	}
	return versions
}

// Remove returns the holds without the keys that isRemoved accepts, and without the holds that have none left.
func (h Holds) Remove(isRemoved func(hold Hold, app string, held HeldKey) bool) Holds {
	var remaining Holds
	for _, hold := range h {
		if slices.ContainsFunc(hold.Keys, func(group AppGroup[HeldKey]) bool { return hold.hasAny(group, isRemoved) }) {
			hold.Keys = hold.Keys.Filter(func(app string, held HeldKey) bool { return !isRemoved(hold, app, held) })
		}
		if len(hold.Keys) > 0 || hold.Scope != nil {
			remaining = append(remaining, hold)
		}
	}
	return remaining
}

func (h Hold) hasAny(group AppGroup[HeldKey], matches func(Hold, string, HeldKey) bool) bool {
	return slices.ContainsFunc(group.Apps, func(app string) bool {
		return slices.ContainsFunc(group.Items, func(held HeldKey) bool { return matches(h, app, held) })
	})
}
