package yamledit

// OperationKind is the effect of an Operation on its node.
type OperationKind int

// The kinds of an Operation.
const (
	OperationSet     OperationKind = iota // set the scalar to the value
	OperationPrepend                      // insert the values at index 0 of the list
	OperationAppend                       // insert the values at the end of the list
	OperationRename                       // change the node's key to the value
	OperationRemove                       // remove the node
)

// Operation is a part of an Edit that changes one scalar, list or entry. Unlike the Edit, it does not depend on which
// of the node's ancestors exist.
type Operation struct {
	Kind OperationKind
	// Node need not exist, unless it is renamed or removed.
	Node   *Node
	Values []Value
}

// ListOperations returns the operations of edits, for a tool that applies them to another copy of the document.
func ListOperations(edits []Edit) ([]Operation, error) {
	var operations []Operation
	for _, edit := range edits {
		if err := edit.checkType(); err != nil {
			return nil, err
		}
		switch edit.operation {
		case remove:
			for _, node := range edit.removed {
				operations = append(operations, Operation{Kind: OperationRemove, Node: node})
			}
		case rename:
			operations = append(operations, Operation{OperationRename, edit.operand, []Value{edit.value}})
		default:
			operations = append(operations, edit.flattenValue(edit.operand, edit.value)...)
		}
	}
	return operations, nil
}

func (e Edit) flattenValue(node *Node, value Value) []Operation {
	switch value := value.(type) {
	case Map:
		var operations []Operation
		for _, field := range value {
			operations = append(operations, e.flattenValue(node.Get(field.Name), field.Value)...)
		}
		return operations
	case list:
		if e.isAppend {
			return []Operation{{OperationAppend, node, value}}
		}
		return []Operation{{OperationPrepend, node, value}}
	default:
		return []Operation{{OperationSet, node, []Value{value}}}
	}
}
