package yamledit

import (
	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

type operation int

const (
	replace    operation = iota // replace the operand scalar with value
	insert                      // insert value's children into the operand collection or null
	appendItem                  // append value's items to the operand list, which is not empty
	rename                      // change the operand's key to value
	remove                      // remove the entries of a run of siblings, the first of which is the operand
)

// Edit is one change, to be passed to Splice or Rewrite of its node's file.
// Two edits of one call may not create the same missing node, and may remove from the same parent only through
// RemoveAll.
type Edit struct {
	operation operation
	operand   *Node
	value     Value
	removed   siblingRun
	boundary  *Node
	// isAppend is true for the result of Append, even if its list is empty or missing.
	isAppend bool
}

// Set sets the node to a string, and creates its missing ancestors as mappings.
func (n *Node) Set(text string) Edit {
	if n.Exists() {
		return Edit{operation: replace, operand: n, value: Text(text)}
	}
	return n.parent.insertChild(Map{{n.name, Text(text)}})
}

// Insert adds fields, which must not exist, to a mapping, and creates the mapping and its ancestors if they are
// missing.
func (n *Node) Insert(fields Map) Edit { return n.insertChild(fields) }

// Prepend inserts one or more items at index 0 of a list, and creates the list and its ancestors if they are missing.
func (n *Node) Prepend(items ...Value) Edit { return n.insertChild(list(items)) }

// Append inserts one or more items at the end of a list, and creates the list and its ancestors if they are missing.
func (n *Node) Append(items ...Value) Edit {
	edit := Edit{operation: appendItem, operand: n, value: list(items)}
	if len(n.Items()) == 0 {
		edit = n.Prepend(items...)
	}
	edit.isAppend = true
	return edit
}

// RenameKey changes the key of the node, which must exist. It must follow any other edit of the node.
func (n *Node) RenameKey(name string) Edit {
	return Edit{operation: rename, operand: n, value: Text(name)}
}

// Remove deletes the node, which must exist. Ancestors below boundary that become
// empty revert to their state before the insertion: absent, null or empty.
func (n *Node) Remove(boundary *Node) Edit {
	return Edit{operation: remove, operand: n, removed: siblingRun{n}, boundary: boundary}
}

// File returns the file that the edit applies to.
func (e Edit) File() *File { return e.operand.file }

func (n *Node) insertChild(content Value) Edit {
	if n.Exists() {
		return Edit{operation: insert, operand: n, value: content}
	}
	return n.parent.insertChild(Map{{n.name, content}})
}

// checkType rejects an edit whose operand is a node of another type than its value.
func (e Edit) checkType() error {
	if e.operation == remove || e.operation == rename || e.operand.IsNull() {
		return nil
	}
	expected, typeName := yaml.ScalarNode, "a string"
	switch e.value.(type) {
	case Map:
		expected, typeName = yaml.MappingNode, "a mapping"
	case list:
		expected, typeName = yaml.SequenceNode, "a list"
	}
	if e.operand.kind() != expected {
		return usererror.New("%s: expected %s here", e.operand.Position(), typeName).
			Hint("make it %s, or remove it", typeName)
	}
	return nil
}
