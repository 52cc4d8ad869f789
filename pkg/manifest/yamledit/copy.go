package yamledit

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Commented is a value with a comment, which flow style omits. As a list item it is written on one line, before the
// comment. As the value of a field it must be a collection, and the comment follows the key.
type Commented struct {
	Value
	Comment string
}

// number is a number as JSON has it.
type number json.Number

func (n number) toDecoded() any { return json.Number(n) }

func (n number) formatFlow(style) string { return string(n) }

// NewList returns a list of items.
func NewList(items ...Value) Value { return list(items) }

// HasComment reports whether the node was inserted as a Commented with this comment.
func (n *Node) HasComment(comment string) bool {
	return n.Exists() && strings.TrimSpace(n.getFirstToken().LineComment) == "# "+comment
}

// AcceptsComments reports whether a Commented that is inserted at or below the node keeps its comment.
func (n *Node) AcceptsComments() bool {
	return !slices.ContainsFunc(n.ListAncestry(), func(node *Node) bool { return node.Exists() && node.isFlow() })
}

// IsList reports whether the node is a list, even an empty one.
func (n *Node) IsList() bool { return n.kind() == yaml.SequenceNode }

// IsMapping reports whether the node is a mapping, even an empty one.
func (n *Node) IsMapping() bool { return n.kind() == yaml.MappingNode }

// ToValue returns the node's content with aliases expanded, and with the types that kubectl and helm read.
func (n *Node) ToValue() Value {
	switch {
	case n.IsList():
		items := list{}
		for _, item := range n.Items() {
			items = append(items, item.ToValue())
		}
		return items
	case n.IsMapping():
		fields := Map{}
		for _, child := range n.Children() {
			fields = append(fields, Field{child.Key(), child.ToValue()})
		}
		return fields
	case n.IsNull():
		return Null{}
	case n.value().Style != 0:
		return Text(n.Text())
	}
	switch decoded, _ := decodeText([]byte(n.Text())); decoded := decoded.(type) { // on failure, it is text
	case bool:
		return Bool(decoded)
	case json.Number:
		return number(decoded)
	}
	return Text(n.Text())
}
