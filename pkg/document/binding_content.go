package document

import (
	"iter"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Name returns the last element of the key, as the source spells it.
func (b *Binding) Name() string { return b.name }

// AppFormat returns the format in which the app receives the value.
func (b *Binding) AppFormat() naming.Format { return b.format }

// Parent returns nil for the whole value.
func (b *Binding) Parent() *Binding { return b.parent }

// Members returns the named parts, in document order. The caller must not modify the result.
func (b *Binding) Members() []*Binding {
	if b == nil {
		return nil
	}
	return b.members
}

// Items returns the items of a list. The caller must not modify the result.
func (b *Binding) Items() []*Binding { return b.items }

// Type returns the type of the scalar or list with this name, and otherwise TypeObject. It is empty if b is nil.
func (b *Binding) Type() Type {
	switch {
	case b == nil:
		return ""
	case b.scalar != nil:
		return b.scalar.getType()
	case b.array != nil || len(b.items) > 0:
		return TypeArray
	default:
		return TypeObject
	}
}

// IsJSONObject reports whether the source has an object of this name, and not only dotted keys below it.
func (b *Binding) IsJSONObject() bool { return b.Type() == TypeObject && b.object != nil }

// IsIndexedObject reports whether b is a list only because its keys are 0, 1 and so on.
func (b *Binding) IsIndexedObject() bool { return b.array == nil && len(b.items) > 0 }

// IsLeaf reports whether b is a key: a scalar, a list or an empty object.
func (b *Binding) IsLeaf() bool {
	return b != nil && b.parent != nil && (b.Type() != TypeObject || len(b.members) == 0)
}

// IsEmpty reports whether b is null, or a string, list or object with nothing in it.
func (b *Binding) IsEmpty() bool {
	if b.scalar != nil {
		return b.scalar.kind == kindNull || string(b.scalar.scalar) == `""`
	}
	return len(b.items)+len(b.members) == 0
}

// Text returns a string without its quotes and escapes, and anything else as JSON.
func (b *Binding) Text() sensitive.Bytes {
	switch {
	case b == nil:
		return sensitive.Bytes{}
	case b.scalar != nil:
		return sensitive.New(b.scalar.formatVariableValue())
	default:
		return sensitive.New(b.toNode().encode(nil))
	}
}

func (b *Binding) toNode() *node {
	switch {
	case b.scalar != nil:
		return b.scalar
	case b.Type() == TypeArray:
		array := &node{kind: kindArray}
		for _, item := range b.items {
			array.items = append(array.items, item.toNode())
		}
		return array
	}
	object := &node{kind: kindObject}
	for _, entry := range b.members {
		object.members = append(object.members, member{name: entry.name, value: entry.toNode()})
	}
	return object
}

// Leaves yields each key below b in document order. It does not enter lists.
func (b *Binding) Leaves() iter.Seq[*Binding] {
	return func(yield func(*Binding) bool) { b.visitLeaves(yield) }
}

func (b *Binding) visitLeaves(yield func(*Binding) bool) (isComplete bool) {
	for _, member := range b.Members() {
		if member.IsLeaf() && !yield(member) || !member.visitLeaves(yield) {
			return false
		}
	}
	return true
}
