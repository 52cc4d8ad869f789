package state

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// SourceKeys are the keys that one source has changed. Source is empty for the config.
type SourceKeys struct {
	Source string   `json:"source,omitempty"`
	Keys   []string `json:"keys"`
}

// GroupKeysBySource returns the revision's changed keys, with sources and keys sorted.
func (r Revision) GroupKeysBySource() []SourceKeys {
	keys := map[string][]document.Key{}
	for _, change := range r.Changes.ListAll() {
		keys[change.Source] = append(keys[change.Source], change.Key)
	}
	var groups []SourceKeys
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		groups = append(groups, SourceKeys{Source: name, Keys: document.FormatKeys(keys[name])})
	}
	return groups
}

// ListKeys returns the revision's changed keys, sorted.
func (r Revision) ListKeys() []string {
	var keys []document.Key
	for _, change := range r.Changes.ListAll() {
		keys = append(keys, change.Key)
	}
	return document.FormatKeys(keys)
}
