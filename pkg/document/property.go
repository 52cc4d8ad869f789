package document

import (
	"slices"
	"strconv"
	"strings"
)

// maxFlattenedBytes limits the total length of a value's flattened names.
// A long key above a long array multiplies its size.
const maxFlattenedBytes = 4 << 20

// property is a scalar or an array under the name that SpringApplicationJsonEnvironmentPostProcessor flattens it to.
type property struct {
	// flatName is the exact flattened name. Of two properties with one flatName, Spring keeps the later.
	flatName string
	name     propertyName
	// bucket is the letters and digits of flatName. Names of the same property have the same bucket.
	bucket string
	node   *node
	// key is the nearest object member at or above node, which findings point to.
	key *propertyKey
	// list is the innermost list that the property is an item of, or nil.
	list *enclosingList
	// index is the position in the flattened value.
	index int
}

// enclosingList is a name that a list index follows: an array, or the part of a key before an index, as in "hosts[0]".
// All properties below it share one.
type enclosingList struct {
	// The list's name is flatName without its last trailingCount elements.
	flatName      string
	trailingCount int
	bucket        string
	outer         *enclosingList
}

func (l *enclosingList) parseName() propertyName {
	name := parsePropertyName(l.flatName)
	return name[:max(len(name)-l.trailingCount, 0)]
}

// propertyKey is an object member and its path.
type propertyKey struct {
	path  path
	value *node
}

// parseName parses flatName on first use, because most properties have no other in their bucket.
func (p *property) parseName() propertyName {
	if p.name == nil {
		p.name = parsePropertyName(p.flatName)
	}
	return p.name
}

// hasItems reports whether p is a non-empty array, which Spring represents only by the properties of its items.
func (p *property) hasItems() bool { return len(p.node.items) > 0 }

// flattenProperties returns the properties of a merged value in document order. Empty objects are omitted:
// the Binder ignores one when the name has descendants. isComplete is false if the names exceed maxFlattenedBytes.
func flattenProperties(tree *node) (properties []*property, isComplete bool) {
	byteCount := 0
	var visit func(p property)
	visit = func(p property) {
		byteCount += len(p.flatName)
		if byteCount > maxFlattenedBytes {
			return
		}
		if p.node.kind != kindObject {
			p.index = len(properties)
			properties = append(properties, new(p))
		}
		if p.hasItems() {
			list := &enclosingList{flatName: p.flatName, bucket: p.bucket, outer: p.list}
			for i, item := range p.node.items {
				index := strconv.Itoa(i)
				visit(
					property{
						flatName: p.flatName + "[" + index + "]",
						bucket:   p.bucket + index,
						node:     item,
						key:      p.key,
						list:     list,
					},
				)
			}
		}
		for _, entry := range p.node.members {
			visit(p.newMemberProperty(entry, p.node == tree))
		}
	}
	visit(property{node: tree, key: &propertyKey{}})
	return properties, byteCount <= maxFlattenedBytes
}

func (p *property) newMemberProperty(entry member, isTopLevel bool) property {
	child := property{
		flatName: entry.name, bucket: p.bucket + keepAlphanumerics(entry.name), node: entry.value, list: p.list,
		key: &propertyKey{path: append(slices.Clip(p.key.path), entry.name), value: entry.value},
	}
	if !isTopLevel {
		child.flatName = p.flatName + "." + entry.name
	}
	if strings.ContainsAny(entry.name, "[0") {
		elements := parsePropertyName(entry.name)
		bucketLength := len(p.bucket)
		for i, e := range elements {
			if e.isListIndex() {
				child.list = &enclosingList{child.flatName, len(elements) - i, child.bucket[:bucketLength], child.list}
			}
			bucketLength += len(keepAlphanumerics(e.text))
		}
	}
	return child
}

// mayHaveCollisions is a fast precondition for flattenProperties. Two keys can be one property only if a key is not
// exactly one element, or if two keys of one object are equal to the Binder.
func mayHaveCollisions(n *node) bool {
	seen := make(map[string]bool, len(n.members))
	for _, entry := range n.members {
		uniform := keepAlphanumerics(entry.name)
		isFlattenedPath := uniform != entry.name && strings.ContainsAny(entry.name, ".[")
		if uniform == "" || isFlattenedPath || seen[uniform] {
			return true
		}
		if entry.value.scalar == nil && mayHaveCollisions(entry.value) {
			return true
		}
		seen[uniform] = true
	}
	return slices.ContainsFunc(n.items, mayHaveCollisions)
}
