// Package state defines what tiersecret records about a tenant: its effective configuration, its revisions and its
// holds. It is pure, and nothing in it contains a secret value.
package state

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// The limits of the lists that grow with a tenant's age.
const (
	MaxRevisions     = 20
	maxFormerSchemes = 10
	maxFormerApps    = 100
	// MaxSupersededHashes keeps a request that lists them below 4 KB.
	MaxSupersededHashes = 250
)

// State is the content of a tenant's state Secret.
type State struct {
	Config Config `json:"config"`
	// FormerSchemes identify the Secrets and injections that were made under earlier names, newest first.
	FormerSchemes []naming.Scheme `json:"formerNames,omitempty"`
	// FormerApps have left the tenant, newest first. A _perApp block that names one is not a typo.
	FormerApps []string `json:"formerApps,omitempty"`
	Holds      Holds    `json:"holds,omitzero"`
	Progress   Progress `json:"progress,omitzero"`
	// SupersededHashes are short hashes that only superseded Secrets had when the state was written.
	SupersededHashes []string `json:"superseded,omitempty"`
	// Revisions are oldest first. They are stored apart from the other fields; see Observed.
	Revisions Revisions `json:"revisions,omitempty"`
}

// ListFormerSchemes returns every recorded scheme other than current, newest first.
func (s State) ListFormerSchemes(current naming.Scheme) []naming.Scheme {
	schemes := slices.DeleteFunc(slices.Concat([]naming.Scheme{s.Config.Names}, s.FormerSchemes), func(scheme naming.Scheme) bool {
		return scheme == current || scheme == naming.Scheme{}
	})
	return schemes[:min(len(schemes), maxFormerSchemes)]
}

// AddRevision numbers and appends revision, and updates FormerApps. If the latest revision is an incomplete
// attempt at the same change, revision replaces it, so that reruns do not fill the history.
func (s *State) AddRevision(revision Revision) {
	latest, kept := s.Revisions.GetLatest(), s.Revisions
	revision.Number = latest.Number + 1
	if latest.Pending && latest.Cause == revision.Cause && latest.Branch == revision.Branch && latest.RollbackTo == revision.RollbackTo && slices.Equal(latest.Sources, revision.Sources) {
		revision.Number, revision.RollbackFrom, kept = latest.Number, latest.RollbackFrom, kept[:len(kept)-1]
	}
	s.Revisions = slices.Concat(kept[max(len(kept)+1-MaxRevisions, 0):], Revisions{revision})

	isCurrent := func(app string) bool { _, listed := revision.Apps[app]; return listed }
	formerApps := slices.DeleteFunc(slices.Concat(latest.ListApps(), s.FormerApps), isCurrent)
	s.FormerApps = formerApps[:min(len(formerApps), maxFormerApps)]
}

// ReplaceLatest returns a copy of s in which revision replaces the latest revision.
func (s State) ReplaceLatest(revision Revision) State {
	s.Revisions = slices.Concat(s.Revisions[:len(s.Revisions)-1], Revisions{revision})
	return s
}
