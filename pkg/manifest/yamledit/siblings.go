package yamledit

import "slices"

// siblingRun is one or more adjacent children of a mapping or a list, in document order.
type siblingRun []*Node

// RemoveAll is Remove for several children of one mapping or list. The edits must be applied in the returned order.
func RemoveAll(siblings []*Node, boundary *Node) []Edit {
	if len(siblings) == 0 {
		return nil
	}
	var edits []Edit
	var run siblingRun
	// In descending order, so that a removal does not shift the index of the next.
	for index, child := range slices.Backward(siblings[0].parent.Children()) {
		isRemoved := slices.ContainsFunc(siblings, func(sibling *Node) bool {
			return sibling.name == child.name && sibling.index == child.index
		})
		if isRemoved {
			run = slices.Insert(run, 0, child)
		}
		if len(run) > 0 && (!isRemoved || index == 0) {
			edits = append(edits, Edit{operation: remove, operand: run[0], removed: run, boundary: boundary})
			run = nil
		}
	}
	return edits
}

// fillsParent reports whether removing the run would leave its parent empty.
func (r siblingRun) fillsParent() bool {
	siblings := r[0].parent.raw.Content
	return siblings[0] == r[0].getFirstToken() && siblings[len(siblings)-1] == r[len(r)-1].raw
}
