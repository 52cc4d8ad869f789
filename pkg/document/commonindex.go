package document

import (
	"slices"
	"strings"
)

// commonIndex selects those common keys of some tiers that can take part in a finding about an app's value.
//
// Two keys can replace each other, or be one property to Spring, only if the name of one is a prefix of the other's.
// A key that has no such relative, and no collision inside it, gives no finding in any app.
type commonIndex struct {
	root indexNode
	// entries has every member of the tiers' common keys, in document order.
	entries []indexEntry
	// related are the entries that have a relative among the common keys.
	related []int
	// randomCount is the number of leaves that have a random string.
	randomCount int
}

type indexEntry struct {
	member
	tierIndex int
	// parent is the index of the enclosing member, or -1.
	parent   int
	isRandom bool
}

// indexNode is a node of a trie of names.
type indexNode struct {
	children map[string]*indexNode
	entries  []int
	// leafCount includes the leaves of all descendants.
	leafCount int
}

func newCommonIndex(tiers []Tier) *commonIndex {
	x := &commonIndex{}
	for tierIndex, tier := range tiers {
		x.addMembers(tier.Document.common, &x.root, tierIndex, -1)
	}
	x.countLeaves(&x.root)
	x.collectRelated(&x.root, nil)
	return x
}

// splitLoosely returns the same elements for any two keys that Spring can bind to one property.
func splitLoosely(key string) []string {
	elements := strings.FieldsFunc(key, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	for index, text := range elements {
		elements[index] = keepAlphanumerics(text)
	}
	return slices.DeleteFunc(elements, func(text string) bool { return text == "" })
}

func (x *commonIndex) addMembers(object *node, at *indexNode, tierIndex, parent int) {
	for _, entry := range object.members {
		descendant := at
		for _, text := range splitLoosely(entry.name) {
			if descendant.children == nil {
				descendant.children = map[string]*indexNode{}
			}
			if descendant.children[text] == nil {
				descendant.children[text] = &indexNode{}
			}
			descendant = descendant.children[text]
		}
		isRandom := len(entry.value.members) == 0 && entry.value.hasRandomString()
		if isRandom {
			x.randomCount++
		}
		descendant.entries = append(descendant.entries, len(x.entries))
		x.entries = append(x.entries, indexEntry{entry, tierIndex, parent, isRandom})
		x.addMembers(entry.value, descendant, tierIndex, len(x.entries)-1)
	}
}

func (x *commonIndex) isLeaf(entry int) bool { return len(x.entries[entry].value.members) == 0 }

func (x *commonIndex) countLeaves(at *indexNode) int {
	for _, entry := range at.entries {
		if x.isLeaf(entry) {
			at.leafCount++
		}
	}
	for _, child := range at.children {
		at.leafCount += x.countLeaves(child)
	}
	return at.leafCount
}

func (x *commonIndex) collectRelated(at *indexNode, ancestors []int) {
	hasRelative := func(entry int) bool {
		return x.isLeaf(entry) && (at.leafCount > 1 || mayHaveCollisions(x.entries[entry].value))
	}
	if slices.ContainsFunc(at.entries, hasRelative) {
		x.related = at.appendSubtree(append(x.related, ancestors...))
		return
	}
	for _, child := range at.children {
		x.collectRelated(child, append(ancestors, at.entries...))
	}
}

func (n *indexNode) appendSubtree(entries []int) []int {
	entries = append(entries, n.entries...)
	for _, child := range n.children {
		entries = child.appendSubtree(entries)
	}
	return entries
}

// appendRelatives appends the entries that are related to a leaf of object, whose name leads to n.
func (n *indexNode) appendRelatives(entries []int, object *node) []int {
	for _, entry := range object.members {
		descendant := n
		for _, text := range splitLoosely(entry.name) {
			if descendant = descendant.children[text]; descendant == nil {
				break
			}
			entries = append(entries, descendant.entries...)
		}
		switch {
		case descendant == nil:
		case len(entry.value.members) == 0:
			entries = descendant.appendSubtree(entries)
		default:
			entries = descendant.appendRelatives(entries, entry.value)
		}
	}
	return entries
}

// selectCommonKeys returns each tier's common keys without those that cannot matter to the blocks.
// omitsRandom reports that one of the omitted keys has a random string.
func (x *commonIndex) selectCommonKeys(tiers []Tier, blocks []*node) (commons []*node, omitsRandom bool) {
	selected := slices.Concat(x.related, x.root.entries)
	for _, block := range blocks {
		selected = x.root.appendRelatives(selected, block)
	}
	slices.Sort(selected)
	for _, tier := range tiers {
		common := tier.Document.common
		commons = append(commons, &node{kind: kindObject, layer: common.layer, offset: common.offset})
	}
	copies, randomCount := map[int]*node{}, 0
	for _, index := range slices.Compact(selected) {
		entry := x.entries[index]
		if entry.isRandom {
			randomCount++
		}
		if !x.isLeaf(index) {
			entry.value = &node{kind: kindObject, layer: entry.value.layer, offset: entry.value.offset}
			copies[index] = entry.value
		}
		parent := commons[entry.tierIndex]
		if entry.parent >= 0 {
			parent = copies[entry.parent]
		}
		parent.members = append(parent.members, entry.member)
	}
	return commons, randomCount < x.randomCount
}
