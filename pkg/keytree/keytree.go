// Package keytree stores the names of known keys, and finds the one that an unknown name is a misspelling of.
package keytree

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
)

// Shorter elements differ in one letter too often by intent, as eu and us, or pri and pro.
const (
	minMisspelledLength  = 3
	minSubstitutedLength = 4
)

// Tree is a trie of names. The zero value is empty. It is safe for concurrent reads.
type Tree struct {
	spelling string
	isKey    bool
	members  map[string]*Tree
}

// Add inserts a key below t, and returns its subtree. An element document.Wildcard stands for any element, and a
// final one for any number of them.
func (t *Tree) Add(key string) *Tree {
	spellings := document.ListSpellings(key)
	for index, id := range document.ParseName(key) {
		if t.members == nil {
			t.members = map[string]*Tree{}
		}
		if t.members[id] == nil {
			t.members[id] = &Tree{spelling: spellings[index]}
		}
		t = t.members[id]
	}
	t.isKey = true
	return t
}

// Contains reports whether the name is a key, or has keys below it. A name that ends in a wildcard is not known.
func (t *Tree) Contains(name document.Name) bool {
	switch {
	case t == nil:
		return false
	case len(name) == 0:
		return t.spelling != document.Wildcard
	default:
		return t.members[name[0]].Contains(name[1:]) || t.members[document.Wildcard].Contains(name[1:])
	}
}

// Match is a known key that differs from a name in one element.
type Match struct {
	Name document.Name
	// Spelling is the name as it was added.
	Spelling string
}

// FindNearMisses returns the keys that name could be a misspelling of, sorted.
func (t *Tree) FindNearMisses(name document.Name) []Match {
	var matches []Match
	var visit func(tree *Tree, ids document.Name, spellings []string, hasEdit bool)
	visit = func(tree *Tree, ids document.Name, spellings []string, hasEdit bool) {
		if len(ids) == len(name) {
			if tree.isKey && hasEdit {
				matches = append(matches, Match{slices.Clone(ids), strings.Join(spellings, ".")})
			}
			return
		}
		if tree.spelling == document.Wildcard && len(tree.members) == 0 {
			visit(tree, append(ids, name[len(ids)]), append(spellings, name[len(ids)]), hasEdit)
			return
		}
		element := name[len(ids)]
		if member := tree.members[element]; member != nil {
			visit(member, append(ids, element), append(spellings, member.spelling), hasEdit)
		}
		if member := tree.members[document.Wildcard]; member != nil {
			visit(member, append(ids, element), append(spellings, element), hasEdit)
		}
		if hasEdit {
			return
		}
		for id, member := range tree.members {
			if isMisspelling(element, id) {
				visit(member, append(ids, id), append(spellings, member.spelling), true)
			}
		}
	}
	if t != nil {
		visit(t, nil, nil, false)
	}
	slices.SortFunc(matches, func(a, b Match) int { return strings.Compare(a.Spelling, b.Spelling) })
	return matches
}

func isMisspelling(a, b string) bool {
	if a == b || max(len(a), len(b)) < minMisspelledLength || !suggest.IsWithinOneEdit(a, b) {
		return false
	}
	isSubstitution := len(a) == len(b) && !slices.Equal(sortBytes(a), sortBytes(b))
	return !isSubstitution || len(a) >= minSubstitutedLength
}

func sortBytes(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
