package document

import (
	"fmt"
	"slices"
	"strconv"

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
		destination := b
		for _, e := range b.splitKey(entry.name) {
			destination = destination.ensureMember(e.text, e.getUniformText())
		}
		destination.assign(entry.value)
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
