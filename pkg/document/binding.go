package document

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// maxUnindexedCount is the number of members up to which a Binding has no map of them.
const maxUnindexedCount = 8

// Binding is an app's value, or a part of it, in the structure that the app reads. It is immutable.
//
// In naming.FormatSpringJSON, a dotted key is nested, the spellings of one name are one Binding, and indexed keys are a
// list. One name can then have both a scalar and members. In the other formats the structure is that of the JSON.
//
// The methods that only read accept a nil receiver, which is an absent key.
type Binding struct {
	parent *Binding
	format naming.Format
	// name is the first spelling, and id the form in which the app compares it.
	name, id string
	isItem   bool
	// scalar, array and object are the JSON values of each kind that have this name. Each may be nil.
	scalar, array, object *node
	members, items        []*Binding
	// partsByID is nil for a few members and items, which are faster to search.
	partsByID map[string]*Binding
}

// Format implements fmt.Formatter, so that no verb prints the content.
func (*Binding) Format(state fmt.State, _ rune) { fmt.Fprint(state, "[redacted]") }

// Bind returns what the tiers give the app. Its parts have positions. The stack's documents must have parsed.
func (s Stack) Bind(app string) *Binding {
	return bindTree(s.mergeTiers(app), s.Formats.GetAppFormat(app).Format)
}

// BindValue returns the value without its files, or nil if it has nothing else.
// The variables of a Secret in naming.FormatEnv are nested as in template, which may be nil.
func BindValue(value Value, template *Binding) *Binding {
	format := value.Projection.Format
	if len(value.JSON.Reveal()) > 0 {
		return bindTree(parseValue(value.JSON), format)
	}
	if format != naming.FormatEnv {
		return nil
	}
	var templates []KeyedValue
	if template != nil {
		templates = append(templates, KeyedValue{tree: template.object})
	}
	return bindTree(newKeyedValue(value, nil).getTree(templates), format)
}

func bindTree(tree *node, format naming.Format) *Binding {
	if tree == nil {
		return nil
	}
	root := &Binding{format: format}
	root.assign(tree)
	root.collectItems()
	return root
}

func (b *Binding) assign(n *node) {
	switch n.kind {
	case kindObject:
		b.object = n
	case kindArray:
		b.array = n
	default:
		b.scalar = n
	}
	for index, item := range n.items {
		name := strconv.Itoa(index)
		b.ensureMember(name, name).assign(item)
	}
	for _, entry := range n.members {
		target := b
		for _, e := range b.splitKey(entry.name) {
			target = target.ensureMember(e.text, e.getUniformText())
		}
		target.assign(entry.value)
	}
}

// splitKey returns at least one element.
func (b *Binding) splitKey(key string) propertyName {
	if b.format == naming.FormatSpringJSON {
		if elements := parsePropertyName(key); len(elements) > 0 {
			return elements
		}
	}
	return propertyName{{text: key, isIndexed: true}}
}

func (b *Binding) ensureMember(name, id string) *Binding {
	if existing := b.findPart(id); existing != nil {
		return existing
	}
	added := &Binding{parent: b, format: b.format, name: name, id: id}
	b.members = append(b.members, added)
	if b.partsByID == nil && len(b.members) > maxUnindexedCount {
		b.partsByID = map[string]*Binding{}
	}
	if b.partsByID != nil {
		for _, member := range b.members[len(b.partsByID):] {
			b.partsByID[member.id] = member
		}
	}
	return added
}

// findPart returns the member or the item with the id, or nil.
func (b *Binding) findPart(id string) *Binding {
	if b.partsByID != nil {
		return b.partsByID[id]
	}
	for _, parts := range [][]*Binding{b.members, b.items} {
		if index := slices.IndexFunc(parts, func(part *Binding) bool { return part.id == id }); index >= 0 {
			return parts[index]
		}
	}
	return nil
}

// collectItems moves the members that are named 0, 1 and so on into items, wherever they form a list.
func (b *Binding) collectItems() {
	for _, member := range b.members {
		member.collectItems()
	}
	var items []*Binding
	for item := b.findPart("0"); item != nil; item = b.findPart(strconv.Itoa(len(items))) {
		items = append(items, item)
	}
	isIndexedList := b.format == naming.FormatSpringJSON && b.parent != nil && len(items) == len(b.members)
	if len(items) == 0 || b.array == nil && !isIndexedList {
		return
	}
	for _, item := range items {
		item.isItem = true
	}
	b.items = items
	b.members = slices.DeleteFunc(b.members, func(member *Binding) bool { return member.isItem })
}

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
