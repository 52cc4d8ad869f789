package patchfile

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	// scratchField is the top-level field that holds the copies while the file runs. It is a list with one mapping,
	// because an entry of fieldSpecs never creates a list, and so leaves the objects without the field alone.
	scratchField     = "tiersecret"
	scratchPointer   = "/" + scratchField + "/0/"
	scratchFieldPath = scratchField + ".0."
	scratchFieldSpec = scratchField + "[]/"
	// placeholder is a key or an item that is added to make a collection exist, and removed before any edit of it.
	placeholder = "tiersecret-placeholder"
)

// program is the edits of one workload, by the stage that makes them.
type program struct {
	request  workload.Request
	workload workload.Workload
	pin      naming.JobPin
	// slots are in the order in which they are copied back, so a container follows the field that contains it.
	slots []slot
	// mappings and lists receive an entry. They may be missing or null in the base, now or later.
	mappings, lists []location
	// tests, removals and insertions are the operations of the JSON patch, in that order.
	tests, removals, insertions []yamledit.Map
	// assignments set the scalars that a JSON patch could only address by an index.
	assignments []assignment
	// editedPaths has an entry for each edit, without indexes.
	editedPaths []string
}

// slot is a container or a top-level field, with the key of its copy in the scratch field.
type slot struct {
	key  string
	node *yamledit.Node
}

// location is a node in a slot.
type location struct {
	slot
	path nodePath
}

func (l location) formatPointer() string { return scratchPointer + l.key + l.path.formatPointer() }

func (l location) formatTarget() string {
	return scratchFieldPath + l.key + "." + l.path.formatTarget()
}

func (l location) getParent() location { return location{l.slot, l.path[:len(l.path)-1]} }

// assignment is a replacement of the scalar at fieldPath by value.
type assignment struct {
	fieldPath string
	value     yamledit.Value
	creates   bool
}

// compilePrograms returns a program for each workload that request changes in inventory.
func compilePrograms(request workload.Request, inventory workload.Inventory) ([]*program, error) {
	changes, err := workload.Plan(inventory, request)
	if err != nil {
		return nil, err
	}
	var programs []*program
	for _, change := range changes[0] {
		operations, err := yamledit.ListOperations(change.Edits)
		if err != nil {
			return nil, err
		}
		compiled := &program{request: request, workload: change.Workload, pin: change.Pin}
		if change.Pin.Secret != "" {
			compiled.request.Secret, compiled.request.Projection = change.Pin.Secret, change.Pin.Projection
		}
		compiled.addSlot("spec", change.Workload.Object.Get("spec"))
		for _, operation := range operations {
			compiled.addOperation(operation)
		}
		programs = append(programs, compiled)
	}
	return programs, nil
}

// listEditedPaths starts with the workload's identity, so that the result is not empty.
func (p *program) listEditedPaths() []string {
	paths := []string{formatWorkloadID(p.workload)}
	for _, path := range p.editedPaths {
		paths = append(paths, paths[0]+" "+path)
	}
	return paths
}

// locate returns node in the slot of the innermost container or top-level field that contains it.
func (p *program) locate(node *yamledit.Node) location {
	path := newNodePath(p.workload.Object, node)
	index := slices.IndexFunc(path, isContainer)
	if index < 0 {
		return location{p.addSlot(path[0].Key(), path[0]), path[1:]}
	}
	return location{p.addSlot(fmt.Sprint("container", len(p.slots)), path[index]), path[index+1:]}
}

// addSlot returns the slot of node, which it adds under key if there is none.
func (p *program) addSlot(key string, node *yamledit.Node) slot {
	index := slices.IndexFunc(p.slots, func(other slot) bool { return other.node.IsSameNode(node) })
	if index >= 0 {
		return p.slots[index]
	}
	p.slots = append(p.slots, slot{key, node})
	return slot{key, node}
}

func isContainer(node *yamledit.Node) bool {
	return isListItem(node) && slices.Contains([]string{"containers", "initContainers"}, node.Parent().Key())
}

func appendLocation(locations []location, added location) []location {
	isEqual := func(other location) bool { return other.formatPointer() == added.formatPointer() }
	if slices.ContainsFunc(locations, isEqual) {
		return locations
	}
	return append(locations, added)
}
