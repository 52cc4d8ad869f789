// Package state defines what tiersecret records about a tenant: its effective configuration, its revisions and its
// holds. It is pure. It contains no secret value, but it has digests of values, so it is stored only in a Secret's
// data.
package state

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// The limits of the lists that grow with a tenant's age.
const (
	MaxRevisions     = 20
	maxFormerSchemes = 10
	maxFormerApps    = 100
)

// State is the content of a tenant's state Secret.
type State struct {
	// Namespace is the one that the state was written in. It reveals a copy, and is empty if it is unknown.
	Namespace string `json:"namespace,omitempty"`
	Config    Config `json:"config"`
	// FormerSchemes identify the Secrets and injections that were made under earlier names, newest first.
	FormerSchemes []naming.Scheme `json:"formerNames,omitempty"`
	// FormerApps have left the tenant, newest first. A _perApp block that names one is not a typo.
	FormerApps []string  `json:"formerApps,omitempty"`
	Holds      Holds     `json:"holds,omitempty"`
	Freeze     Freeze    `json:"freeze,omitzero"`
	Progress   Progress  `json:"progress,omitzero"`
	Notified   Notified  `json:"notified,omitempty"`
	Revisions  Revisions `json:"revisions,omitempty"`
}

// ListFormerSchemes returns every recorded scheme other than current, newest first.
func (s State) ListFormerSchemes(current naming.Scheme) []naming.Scheme {
	schemes := slices.Concat([]naming.Scheme{s.Config.Names}, s.FormerSchemes)
	schemes = slices.DeleteFunc(schemes, func(scheme naming.Scheme) bool {
		return scheme == current || scheme == naming.Scheme{}
	})
	return schemes[:min(len(schemes), maxFormerSchemes)]
}

// AddRevision returns a copy of s in which revision, with the next number, is the latest. If the latest revision is an
// incomplete attempt at the same change, revision replaces it, so that reruns do not fill the history.
func (s State) AddRevision(revision Revision) State {
	latest, kept := s.Revisions.GetLatest(), s.Revisions
	revision.Number = latest.Number + 1
	if revision.isRetryOf(latest) {
		revision.Number, revision.Parent = latest.Number, latest.Parent
		revision.Cause, revision.Reason = latest.Cause, cmp.Or(revision.Reason, latest.Reason)
		revision.Changes = slices.Concat(revision.Changes, latest.Changes)
		kept = kept[:len(kept)-1]
	}
	s.Revisions = slices.Concat(kept[max(len(kept)+1-MaxRevisions, 0):], Revisions{revision})
	formerApps := slices.DeleteFunc(slices.Concat(latest.ListApps(), s.FormerApps), revision.HasApp)
	s.FormerApps = formerApps[:min(len(formerApps), maxFormerApps)]
	return s
}

// ReplaceRevision returns a copy of s in which revision replaces the one with its number.
func (s State) ReplaceRevision(revision Revision) State {
	s.Revisions = slices.Clone(s.Revisions)
	for index := range s.Revisions {
		if s.Revisions[index].Number == revision.Number {
			s.Revisions[index] = revision
		}
	}
	return s
}
