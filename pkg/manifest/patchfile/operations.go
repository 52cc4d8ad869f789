package patchfile

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func (p *program) addOperation(operation yamledit.Operation) {
	path := newNodePath(p.workload.Object, operation.Node)
	if path[0].Key() == "metadata" && operation.Kind == yamledit.OperationSet {
		p.setOwnAnnotation(operation, path)
		return
	}
	destination := p.locate(operation.Node)
	switch operation.Kind {
	case yamledit.OperationSet:
		if p.isInVariable(destination) {
			p.setVariable(destination)
			return
		}
		p.setScalar(destination, operation.Values[0])
	case yamledit.OperationPrepend, yamledit.OperationAppend:
		p.insertItems(destination, operation)
	case yamledit.OperationRename:
		key := escapePointerToken(string(operation.Values[0].(yamledit.Text)))
		move := newPatchOperation("move", destination.getParent().formatPointer()+"/"+key, nil)
		p.insertions = append(p.insertions, append(move, newField("from", destination.formatPointer())))
	case yamledit.OperationRemove:
		p.removeNode(destination, operation.Node)
	}
	p.editedPaths = append(p.editedPaths, path.formatTarget())
}

// setOwnAnnotation edits the workload's metadata without a copy. Its annotations always exist while a patch runs,
// because Kustomize keeps its internal ones there. The test fails rather than overwrite a value that the base sets later.
func (p *program) setOwnAnnotation(operation yamledit.Operation, path nodePath) {
	var current yamledit.Value
	if !operation.Node.IsNull() {
		current = yamledit.Text(operation.Node.Text())
	}
	p.tests = append(p.tests, newPatchOperation("test", path.formatPointer(), current))
	p.insertions = append(p.insertions, newPatchOperation("add", path.formatPointer(), operation.Values[0]))
	p.editedPaths = append(p.editedPaths, path.formatTarget()+"="+operation.Node.Text())
}

func (p *program) setScalar(destination location, value yamledit.Value) {
	if destination.path.hasListItem() {
		// The order is reversed, because an item's name is set first and its other fields are selected by that name.
		p.assignments = slices.Insert(p.assignments, 0, assignment{fieldPath: destination.formatTarget(), value: value})
		return
	}
	p.mappings = appendLocation(p.mappings, destination.getParent())
	p.insertions = append(p.insertions, newPatchOperation("add", destination.formatPointer(), value))
}

func (p *program) insertItems(list location, operation yamledit.Operation) {
	p.lists = appendLocation(p.lists, list)
	for index, item := range operation.Values {
		token := "/-"
		if operation.Kind == yamledit.OperationPrepend {
			token = fmt.Sprint("/", index)
		}
		p.insertions = append(p.insertions, newPatchOperation("add", list.formatPointer()+token, item))
	}
}

// removeNode removes a part of an injection that the base has for another format. Only a JSON patch can, so an item is
// addressed by its index, and a test of its name fails if it has moved.
func (p *program) removeNode(destination location, node *yamledit.Node) {
	for _, name := range []*yamledit.Node{node.Get("name"), node.GetPath("secretRef", "name")} {
		if name.Exists() {
			pointer := destination.formatPointer() + newNodePath(node, name).formatPointer()
			p.tests = append(p.tests, newPatchOperation("test", pointer, yamledit.Text(name.Text())))
		}
	}
	p.removals = slices.Insert(p.removals, 0, newPatchOperation("remove", destination.formatPointer(), nil))
	p.editedPaths = append(p.editedPaths, destination.formatPointer())
}

// isInVariable reports whether destination is a field of the container's entry for the variable with the app's JSON.
func (p *program) isInVariable(destination location) bool {
	isInEnvEntry := len(destination.path) > 2 && destination.path[0].Key() == "env"
	return isInEnvEntry && p.request.Projection.Format == naming.FormatSpringJSON &&
		destination.path[1].Get("name").Is(p.request.Scheme.Env)
}

// setVariable replaces the reference of a variable that the base has. It adds the variable if the base drops it later,
// as the last step of a migration does.
//
// Kustomize names a new item after the selector's pattern, and then searches again until one matches. So the pattern
// must match its own text, and the name is set last.
func (p *program) setVariable(destination location) {
	env := location{destination.slot, destination.path[:1]}
	entry := env.formatTarget() + ".[name=" + formatNamePattern(p.request.Scheme.Env) + "|" + placeholder + "]"
	name := assignment{entry + ".name", yamledit.Text(p.request.Scheme.Env), true}
	if slices.Contains(p.assignments, name) {
		return
	}
	p.assignments = append(
		p.assignments,
		assignment{entry + ".valueFrom.secretKeyRef.name", yamledit.Text(p.request.Secret), true},
		assignment{entry + ".valueFrom.secretKeyRef.key", yamledit.Text(p.request.Scheme.Key), true},
		name,
	)
	p.lists = appendLocation(p.lists, env)
	p.editedPaths = append(p.editedPaths, newNodePath(p.workload.Object, env.path[0]).formatTarget())
}

// newPatchOperation returns an operation of a JSON Patch (RFC 6902). A test without a value is one for null.
func newPatchOperation(name, pointer string, value yamledit.Value) yamledit.Map {
	operation := yamledit.Map{newField("op", name), newField("path", pointer)}
	if value == nil && name == "test" {
		value = yamledit.Null{}
	}
	if value != nil {
		operation = append(operation, yamledit.Field{Name: "value", Value: value})
	}
	return operation
}
