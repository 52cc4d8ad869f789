package state

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Cause is the operation that created a revision.
type Cause string

// The causes. CauseImport describes Secrets that existed before the state did.
const (
	CauseUpdate   Cause = "update"
	CauseImport   Cause = "import"
	CauseRollback Cause = "rollback"
	CauseRevert   Cause = "revert"
	CauseRestore  Cause = "restore"
)

// Identity names a source independently of how it was addressed. Every file, and standard input, has the URL "file".
type Identity struct {
	URL     string `json:"url"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region,omitempty"`
}

// IsVersioned reports whether earlier versions of the source can be read, which is true of every AWS source.
func (i Identity) IsVersioned() bool { return i.Account != "" }

// SourceVersion is the version of one source that a revision was computed from.
type SourceVersion struct {
	Source Identity `json:"source"`
	// Version is the version ID, or a digest of the content if the source is not versioned.
	Version string `json:"version"`
	// HasCommonKeys reports that the document has keys outside _perApp.
	HasCommonKeys bool `json:"hasCommonKeys,omitzero"`
}

// SourceVersions has an element for each source that exists, lowest tier first.
type SourceVersions []SourceVersion

// Find returns the element of a versioned source.
func (v SourceVersions) Find(source Identity) (SourceVersion, bool) {
	index := slices.IndexFunc(v, func(version SourceVersion) bool { return version.Source == source })
	if index < 0 || !source.IsVersioned() {
		return SourceVersion{}, false
	}
	return v[index], true
}

// Equal reports whether both lists have the same sources at the same versions.
func (v SourceVersions) Equal(other SourceVersions) bool {
	return slices.EqualFunc(v, other, func(a, b SourceVersion) bool { return a.Source == b.Source && a.Version == b.Version })
}

// Revision is one set of values that a tenant was given.
type Revision struct {
	Number  int            `json:"number"`
	Time    time.Time      `json:"time"`
	Cause   Cause          `json:"cause"`
	Sources SourceVersions `json:"sources"`
	Apps    Injections     `json:"apps"`
	// Formats are those that were configured at the time. Re-creating the revision's Secrets needs them.
	Formats naming.Formats `json:"formats,omitzero"`
	// RollbackFrom is the revision that a rollback or a revert rejected, and RollbackTo the one that a rollback copied.
	RollbackFrom int `json:"rollbackFrom,omitzero"`
	RollbackTo   int `json:"rollbackTo,omitzero"`
	// Deliveries name the deliveries that carry the revision. It is empty if delivery was left to stamp or render.
	Deliveries []string `json:"deliveries,omitempty"`
	// Branch is the review branch that the revision was pushed to. It stays pending until that is seen to be merged.
	Branch string `json:"branch,omitempty"`
	// Pending reports that a Secret write or a delivery of the revision has not completed.
	Pending bool `json:"pending,omitzero"`
}

// ListApps returns the revision's apps, sorted.
func (r Revision) ListApps() []string { return slices.Sorted(maps.Keys(r.Apps)) }

// IsDeliveredBy reports whether the named delivery is known to have completed the revision.
func (r Revision) IsDeliveredBy(delivery string) bool {
	return !r.Pending && slices.Contains(r.Deliveries, delivery)
}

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

// IsRolledBack reports whether a later revision rejected the revision with the number, or went back past it.
func (r Revisions) IsRolledBack(number int) bool {
	return slices.ContainsFunc(r, func(revision Revision) bool {
		return revision.RollbackFrom == number || revision.RollbackTo > 0 && revision.RollbackTo < number && number < revision.RollbackFrom
	})
}

// ListProposedSecrets returns the Secrets of each review branch's newest revision, unless that is merged.
func (r Revisions) ListProposedSecrets() map[string]string {
	branchesBySecret, isSeen := map[string]string{}, map[string]bool{"": true}
	for _, revision := range slices.Backward(r) {
		if revision.Pending && !isSeen[revision.Branch] {
			for _, injection := range revision.Apps {
				branchesBySecret[injection.Secret] = revision.Branch
			}
		}
		isSeen[revision.Branch] = true
	}
	return branchesBySecret
}

// Injections maps each app to its Secret and hash. The value is zero for an app with no config.
type Injections map[string]naming.Injection

// Equal reports whether the same apps have config, with the same Secrets and hashes.
func (i Injections) Equal(other Injections) bool {
	for _, pair := range [][2]Injections{{i, other}, {other, i}} {
		for app, injection := range pair[0] {
			if pair[1][app] != injection {
				return false
			}
		}
	}
	return true
}

// HasDifferentHash reports whether an app that both list has another hash in other.
func (i Injections) HasDifferentHash(other Injections) bool {
	for app, injection := range i {
		if otherInjection, isListed := other[app]; isListed && otherInjection.Hash != injection.Hash {
			return true
		}
	}
	return false
}

// ComputeDigest returns a digest of the hashes of the apps that have config. Secret names do not contribute.
func (i Injections) ComputeDigest() string {
	var text []byte
	for _, app := range slices.Sorted(maps.Keys(i)) {
		if hash := i[app].Hash; hash != "" {
			text = append(append(append(append(text, app...), '='), hash...), '\n')
		}
	}
	digest := sha256.Sum256(text)
	return hex.EncodeToString(digest[:])
}
