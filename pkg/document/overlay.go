package document

import (
	"cmp"
)

// pathSet is a trie of key paths. The zero value is empty.
type pathSet struct {
	// isSelected reports that the path to this element is in the set.
	isSelected bool
	children   map[string]*pathSet
}

func (s *pathSet) add(keyPath path) {
	for _, name := range keyPath {
		if s.children == nil {
			s.children = map[string]*pathSet{}
		}
		s.children[name] = cmp.Or(s.children[name], &pathSet{})
		s = s.children[name]
	}
	s.isSelected = true
}

// overlay returns base with donor's leaves at the selected paths, or nil if nothing remains.
// Either node may be nil, and neither is modified.
func overlay(base, donor *node, selected *pathSet) *node {
	if selected.isSelected && donor != nil && donor.kind != kindObject {
		return donor
	}
	members := overlayMembers(base.getMembers(), donor.getMembers(), selected)
	isBaseLeaf := base != nil && len(base.members) == 0
	isDonorEmptyObject := donor != nil && donor.kind == kindObject && len(donor.members) == 0
	switch {
	case len(members) > 0:
		return &node{kind: kindObject, members: members}
	case isBaseLeaf && !selected.isSelected:
		return base
	case isDonorEmptyObject && (base != nil || selected.isSelected):
		return donor
	default:
		return nil
	}
}

func overlayMembers(base, donor []member, selected *pathSet) []member {
	baseValues, donorValues := indexMembers(base), indexMembers(donor)
	// inserted has the members that base lacks, under the last member before them that it has.
	var leading []member
	inserted := map[*node][]member{}
	var predecessor *node
	for _, entry := range donor {
		if baseValue := baseValues[entry.name]; baseValue != nil {
			predecessor = baseValue
		} else if child := selected.children[entry.name]; child != nil && predecessor == nil {
			leading = appendMember(leading, entry.name, overlay(nil, entry.value, child))
		} else if child != nil {
			inserted[predecessor] = appendMember(inserted[predecessor], entry.name, overlay(nil, entry.value, child))
		}
	}
	members := leading
	for _, entry := range base {
		value := entry.value
		if child := selected.children[entry.name]; child != nil {
			value = overlay(value, donorValues[entry.name], child)
		}
		members = append(appendMember(members, entry.name, value), inserted[entry.value]...)
	}
	return members
}

func indexMembers(members []member) map[string]*node {
	values := make(map[string]*node, len(members))
	for _, entry := range members {
		values[entry.name] = entry.value
	}
	return values
}

// appendMember appends nothing if value is nil.
func appendMember(members []member, name string, value *node) []member {
	if value == nil {
		return members
	}
	return append(members, member{name: name, value: value})
}

// getMembers returns none if n is nil.
func (n *node) getMembers() []member {
	if n == nil {
		return nil
	}
	return n.members
}
