package yamledit

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Node is a path in a document, which need not exist. Reads match kubectl's: aliases
// and merge keys are resolved, and the last of several equal keys takes precedence.
type Node struct {
	file       *File
	document   int
	parent     *Node
	name       string     // in a mapping
	index      int        // in a list
	isListItem bool       // whether index applies instead of name
	key        *yaml.Node // nil in a list
	raw        *yaml.Node // nil if the node is absent; may be an alias
}

// Get returns the child with this key. The child does not exist unless n is a mapping with that key.
func (n *Node) Get(name string) *Node {
	child := &Node{file: n.file, document: n.document, parent: n, name: name}
	for key, value := range iterateEntries(n.value()) {
		if resolveAlias(key).Value == name {
			child.key, child.raw = key, value
		}
	}
	return child
}

// Items returns the items of a list, or nil for any other node.
func (n *Node) Items() []*Node {
	if n.kind() != yaml.SequenceNode {
		return nil
	}
	items := make([]*Node, len(n.value().Content))
	for i, item := range n.value().Content {
		items[i] = &Node{file: n.file, document: n.document, parent: n, index: i, isListItem: true, raw: item}
	}
	return items
}

// GetPath returns the descendant at a path of keys.
func (n *Node) GetPath(names ...string) *Node {
	for _, name := range names {
		n = n.Get(name)
	}
	return n
}

// Children returns the items of a list, or the values of a mapping with one node per distinct key.
func (n *Node) Children() []*Node {
	children, indexes := n.Items(), map[string]int{}
	for key, value := range iterateEntries(n.value()) {
		child := &Node{
			file:     n.file,
			document: n.document,
			parent:   n,
			name:     resolveAlias(key).Value,
			key:      key,
			raw:      value,
		}
		if index, isDuplicate := indexes[child.name]; isDuplicate {
			children[index] = child
		} else {
			indexes[child.name] = len(children)
			children = append(children, child)
		}
	}
	return children
}

// Key returns the node's key in its parent, or "" for a list item and a root.
func (n *Node) Key() string { return n.name }

// Parent returns the mapping or the list that contains the node, or nil for a root.
func (n *Node) Parent() *Node { return n.parent }

// Index returns the node's index in its parent, and whether that is a list.
func (n *Node) Index() (index int, isListItem bool) { return n.index, n.isListItem }

// Exists reports whether the node is in the document, even as null.
func (n *Node) Exists() bool { return n.raw != nil }

// IsNull reports whether the node is null or absent.
func (n *Node) IsNull() bool { return !n.Exists() || n.value().Tag == "!!null" }

// Text returns a scalar as text, whatever its type, and "" for null and anything else.
func (n *Node) Text() string {
	if n.IsNull() {
		return ""
	}
	return n.value().Value
}

// Is reports whether the node is a string equal to text. A number with the same digits is not.
func (n *Node) Is(text string) bool {
	return n.Exists() && n.value().Tag == "!!str" && n.value().Value == text
}

// IsSameNode reports whether both exist and are the same entry of a file.
func (n *Node) IsSameNode(other *Node) bool { return n.Exists() && n.raw == other.raw }

// File returns the file that contains the node.
func (n *Node) File() *File { return n.file }

// Position returns "file:line" of the node or, if it is absent, of its nearest existing ancestor.
func (n *Node) Position() string {
	switch {
	case !n.Exists():
		return n.parent.Position()
	case n.key != nil:
		return n.file.origin.formatPosition(n.key.Line)
	}
	return n.file.origin.formatPosition(n.raw.Line)
}

func (n *Node) value() *yaml.Node { return resolveAlias(n.raw) }

func (n *Node) kind() yaml.Kind {
	if !n.Exists() {
		return 0
	}
	return n.value().Kind
}

func (n *Node) isFlow() bool { return n != nil && n.value().Style&yaml.FlowStyle != 0 }

// getFirstToken returns the first node of n's entry: its key, or its value in a list.
func (n *Node) getFirstToken() *yaml.Node {
	if n.key != nil {
		return n.key
	}
	return n.raw
}

// ListAncestry returns the nodes from the document's root to n, inclusive.
func (n *Node) ListAncestry() []*Node {
	if n.parent == nil {
		return []*Node{n}
	}
	return append(n.parent.ListAncestry(), n)
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isMerge(key *yaml.Node) bool { return key.Tag == "!!merge" }

// iterateEntries yields a mapping's keys and values, including merged ones, in order of increasing precedence.
func iterateEntries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) { yieldEntries(mapping, yield) }
}

func yieldEntries(mapping *yaml.Node, yield func(key, value *yaml.Node) bool) bool {
	if mapping == nil || mapping.Kind != yaml.MappingNode {
		return true
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if !isMerge(pair[0]) {
			if !yield(pair[0], pair[1]) {
				return false
			}
			continue
		}
		sources := pair[1:]
		if pair[1].Kind == yaml.SequenceNode {
			sources = pair[1].Content
		}
		for _, source := range slices.Backward(sources) {
			if !yieldEntries(resolveAlias(source), yield) {
				return false
			}
		}
	}
	return true
}
