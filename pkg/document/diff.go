package document

import (
	"bytes"
	"strconv"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// Op is the kind of change to a key.
type Op string

// The values of Op.
const (
	Added   Op = "added"
	Changed Op = "changed"
	Removed Op = "removed"
)

// Change is one key that differs.
type Change struct {
	Op   Op     `json:"op"`
	Path string `json:"path"`
	Note string `json:"note,omitempty"`
	// OldType and NewType are set if they differ.
	OldType Type `json:"oldType,omitempty"`
	NewType Type `json:"newType,omitempty"`
	// Before and After are set only by PublicKeys.AddValues.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Difference describes how two values differ. It contains key paths, and no values but those of PublicKeys.
type Difference struct {
	Changes []Change `json:"keys,omitempty"`
	// Note describes a difference that is not a change to any key.
	Note string `json:"note,omitempty"`
}

// Diff compares two values. An empty value means no config.
func Diff(before, after sensitive.Bytes) Difference {
	if bytes.Equal(before.Reveal(), after.Reveal()) {
		return Difference{}
	}
	old, current := parseValue(before), parseValue(after)
	if old == nil || current == nil {
		return Difference{Note: "the Secret's data is not a JSON object"}
	}
	var difference Difference
	difference.compareMembers(old, current, nil)
	switch {
	case len(difference.Changes) > 0:
	case bytes.Equal(old.encode(nil), current.encode(nil)):
		difference.Note = "only spacing or escapes changed"
	default:
		difference.Note = "only the order of keys changed"
	}
	return difference
}

// ListKeyPaths returns the path of each leaf of value, in document order and formatted as in Change.Path.
// An array is one leaf. The result is empty if value is empty or is not a JSON object.
func ListKeyPaths(value sensitive.Bytes) []string {
	root := parseValue(value)
	if root == nil || len(root.members) == 0 {
		return nil
	}
	var paths []string
	root.visitLeaves(nil, func(keyPath path, _ *node) { paths = append(paths, keyPath.String()) })
	return paths
}

func parseValue(data sensitive.Bytes) *node {
	if len(data.Reveal()) == 0 {
		return &node{kind: kindObject}
	}
	return new(Document).parse(data, &collector{})
}

func (d *Difference) compareMembers(old, current *node, keyPath path) {
	unmatched := make(map[string]*node, len(old.members))
	for _, entry := range old.members {
		unmatched[entry.name] = entry.value
	}
	for _, entry := range current.members {
		childPath := append(keyPath, entry.name) //nolint:gocritic // the traversal shares one stack
		previous := unmatched[entry.name]
		delete(unmatched, entry.name)
		switch {
		case previous == nil:
			d.addLeaves(Added, entry.value, childPath)
		case previous.kind == kindObject && entry.value.kind == kindObject:
			d.compareMembers(previous, entry.value, childPath)
		case isEqual(previous, entry.value, bytes.Equal):
		case isEqual(previous, entry.value, isSameFloat):
			const note = "the numbers are equal in jq, but tiersecret preserves the source's text"
			d.Changes = append(d.Changes, Change{Op: Changed, Path: childPath.String(), Note: note})
		case previous.getType() != entry.value.getType():
			change := Change{Op: Changed, Path: childPath.String()}
			change.OldType, change.NewType = previous.getType(), entry.value.getType()
			d.Changes = append(d.Changes, change)
		default:
			d.Changes = append(d.Changes, Change{Op: Changed, Path: childPath.String()})
		}
	}
	for _, entry := range old.members {
		if unmatched[entry.name] != nil {
			d.addLeaves(Removed, entry.value, append(keyPath, entry.name))
		}
	}
}

func (d *Difference) addLeaves(op Op, n *node, keyPath path) {
	n.visitLeaves(keyPath, func(keyPath path, _ *node) {
		d.Changes = append(d.Changes, Change{Op: op, Path: keyPath.String()})
	})
}

// isEqual compares two nodes, using sameNumber for numbers.
func isEqual(a, b *node, sameNumber func(a, b []byte) bool) bool {
	if a.kind != b.kind || len(a.items) != len(b.items) || len(a.members) != len(b.members) {
		return false
	}
	if a.kind == kindNumber {
		return sameNumber(a.scalar, b.scalar)
	}
	for i := range a.items {
		if !isEqual(a.items[i], b.items[i], sameNumber) {
			return false
		}
	}
	for i := range a.members {
		if a.members[i].name != b.members[i].name || !isEqual(a.members[i].value, b.members[i].value, sameNumber) {
			return false
		}
	}
	return bytes.Equal(a.scalar, b.scalar)
}

func isSameFloat(a, b []byte) bool {
	x, errX := strconv.ParseFloat(string(a), 64)
	y, errY := strconv.ParseFloat(string(b), 64)
	return errX == nil && errY == nil && x == y
}
