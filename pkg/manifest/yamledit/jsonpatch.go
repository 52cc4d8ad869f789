package yamledit

import (
	"slices"
	"strconv"
	"strings"
)

// PatchOperation is one operation of a JSON Patch (RFC 6902).
type PatchOperation struct {
	Op   string
	Path string
	// From is the source path of a move.
	From string
	// Value is nil in a test that Path is null or absent.
	Value Value
}

// ToJSONPatch converts edits of one document to a JSON Patch for the object at root. Each operation is
// preceded by tests that fail if a list index refers to another item, or if an addition would overwrite a value.
func ToJSONPatch(root *Node, edits []Edit) ([]PatchOperation, error) {
	var tests, operations []PatchOperation
	addTest := func(path string, value Value) {
		if !slices.ContainsFunc(tests, func(test PatchOperation) bool { return test.Path == path }) {
			tests = append(tests, PatchOperation{Op: "test", Path: path, Value: value})
		}
	}
	for _, edit := range edits {
		if err := edit.checkType(); err != nil {
			return nil, err
		}
		var pointer strings.Builder
		for _, node := range edit.target.listAncestry()[len(root.listAncestry()):] {
			pointer.WriteString(formatPointerToken(node))
			if node.isListItem && node.Get("name").Text() != "" {
				addTest(pointer.String()+"/name", Text(node.Get("name").Text()))
			}
		}
		path := pointer.String()
		for _, target := range edit.removed {
			if name := target.Get("name").Text(); target.isListItem && name != "" {
				addTest(
					strings.TrimSuffix(path, formatPointerToken(edit.target))+formatPointerToken(target)+"/name",
					Text(name),
				)
			}
		}
		for _, converted := range edit.toPatchOperations(path) {
			if _, isPrepend := edit.value.(list); converted.Op == "add" && (!isPrepend || edit.target.IsNull()) {
				addTest(converted.Path, nil)
			} else if converted.Op == "replace" && edit.target.Is(edit.target.Text()) {
				addTest(path, Text(edit.target.Text()))
			}
			operations = append(operations, converted)
		}
	}
	return append(tests, operations...), nil
}

func (e Edit) toPatchOperations(path string) []PatchOperation {
	parentPath := strings.TrimSuffix(path, formatPointerToken(e.target))
	switch {
	case e.operation == replace:
		return []PatchOperation{{Op: "replace", Path: path, Value: e.value}}
	case e.operation == rename:
		return []PatchOperation{
			{Op: "move", From: path, Path: parentPath + formatPointerToken(&Node{name: string(e.value.(Text))})},
		}
	case e.operation != remove && e.target.IsNull():
		return []PatchOperation{{Op: "add", Path: path, Value: e.value}}
	}
	var operations []PatchOperation
	for _, target := range slices.Backward(e.removed) {
		operations = append(operations, PatchOperation{Op: "remove", Path: parentPath + formatPointerToken(target)})
	}
	switch children := e.value.(type) {
	case Map:
		for _, field := range children {
			operations = append(
				operations,
				PatchOperation{Op: "add", Path: path + formatPointerToken(&Node{name: field.Name}), Value: field.Value},
			)
		}
	case list:
		for index, item := range children {
			token := "/" + strconv.Itoa(index)
			if e.operation == appendItem {
				token = "/-"
			}
			operations = append(operations, PatchOperation{Op: "add", Path: path + token, Value: item})
		}
	}
	return operations
}

// formatPointerToken returns the last segment of node's JSON Pointer (RFC 6901), with its slash.
func formatPointerToken(node *Node) string {
	if node.isListItem {
		return "/" + strconv.Itoa(node.index)
	}
	return "/" + strings.ReplaceAll(strings.ReplaceAll(node.name, "~", "~0"), "/", "~1")
}

// FormatLines formats the operation as an item of a block list, one string per line.
func (o PatchOperation) FormatLines() []string {
	fields := Map{{"op", Text(o.Op)}, {"path", Text(o.Path)}}
	if o.From != "" {
		fields = append(fields, Field{"from", Text(o.From)})
	}
	if o.Value != nil {
		fields = append(fields, Field{"value", o.Value})
	}
	lines := formatBlockLines(list{fields}, 0, style{indent: 2, itemIndent: 2})
	if o.Op == "test" && o.Value == nil {
		lines = append(lines, "  value: null")
	}
	return lines
}

// FormatFlow formats value in flow style, on one line.
func FormatFlow(value Value) string { return value.formatFlow(style{}) }
