package document

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// FindKey returns the part of b that the app would read under key, or nil.
func (b *Binding) FindKey(key string) *Binding {
	for _, e := range b.splitKey(key) {
		if b = b.findPart(e.getUniformText()); b == nil {
			return nil
		}
	}
	return b
}

// FindName returns the part of b that has the name, in any spelling, or nil.
func (b *Binding) FindName(name Name) *Binding {
	if b == nil || len(name) == 0 {
		return b
	}
	if b.format == naming.FormatSpringJSON {
		return b.findPart(name[0]).FindName(name[1:])
	}
	for _, member := range b.members {
		if rest, hasPrefix := name.CutPrefix(ParseName(member.name)); hasPrefix {
			if found := member.FindName(rest); found != nil {
				return found
			}
		}
	}
	return nil
}

// FindCounterpart returns the part of the value b that corresponds to a part of another value, or nil.
func (b *Binding) FindCounterpart(other *Binding) *Binding {
	switch {
	case b == nil || other.parent == nil:
		return b
	case b.format != other.format:
		return b.FindName(other.FullName())
	}
	if parent := b.FindCounterpart(other.parent); parent != nil {
		return parent.findPart(other.id)
	}
	return nil
}

// Path returns the key path. It omits list indexes, which would reveal a length.
func (b *Binding) Path() string { return b.listKeys().String() }

// ListPathElements returns the keys that lead to b, each in a spelling that FindKey accepts.
func (b *Binding) ListPathElements() []string {
	if b.parent == nil {
		return nil
	}
	key := b.name
	if b.parent.FindKey(key) != b {
		key = "[" + key + "]"
	}
	return append(b.parent.ListPathElements(), key)
}

// FormatMemberPath returns the Path that a member with the name would have.
func (b *Binding) FormatMemberPath(name string) string {
	keyPath := b.listKeys()
	for _, e := range b.splitKey(name) {
		keyPath = append(keyPath, e.text)
	}
	return keyPath.String()
}

func (b *Binding) listKeys() path {
	switch {
	case b.parent == nil:
		return nil
	case b.isItem:
		return b.parent.listKeys()
	default:
		return append(b.parent.listKeys(), b.name)
	}
}

// LeafID is equal for the leaves of several apps' values that are the same part of the same source.
type LeafID struct {
	scalar *node
	format naming.Format
	// unshared is set for a list or an object, which can come from several layers, and for a mapped value, which can
	// have several names.
	unshared *Binding
}

// GetID returns the identity of a leaf.
func (b *Binding) GetID() LeafID {
	if b.scalar == nil || b.scalar.layer != nil && b.scalar.layer.document.isMapped() {
		return LeafID{unshared: b}
	}
	return LeafID{scalar: b.scalar, format: b.format}
}

// IsItem reports whether b is an item of a list.
func (b *Binding) IsItem() bool { return b.isItem }

// FullName returns the name from the root of the value to b.
func (b *Binding) FullName() Name {
	switch {
	case b.parent == nil:
		return make(Name, 0, 8)
	case b.format == naming.FormatSpringJSON:
		return append(b.parent.FullName(), b.id)
	default:
		return append(b.parent.FullName(), ParseName(b.name)...)
	}
}
