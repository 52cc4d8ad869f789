package yamledit

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// Decoded documents define the semantics of an edit, independent of layout. Aliases are
// expanded in them, so an edit that propagates through an alias is detected as a difference.

// otherScalar is a scalar that no Value can be, and that is not null.
type otherScalar struct{ tag, text string }

// decodeNode decodes as yaml.v3 does, except that it accepts duplicate keys, as kubectl does.
func decodeNode(node *yaml.Node) any {
	node = resolveAlias(node)
	switch {
	case node.Kind == yaml.MappingNode:
		fields := map[string]any{}
		for key, value := range iterateEntries(node) {
			fields[resolveAlias(key).Value] = decodeNode(value)
		}
		return fields
	case node.Kind == yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = decodeNode(item)
		}
		return items
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool" && (node.Value == "true" || node.Value == "false"):
		return node.Value == "true"
	case node.Tag == "!!int" || node.Tag == "!!float":
		return json.Number(node.Value)
	case node.Tag == "!!str":
		return node.Value
	}
	return otherScalar{node.Tag, node.Value}
}

// decodeText decodes with the parser of kubectl and Argo CD. Its error can quote a value.
func decodeText(text []byte) (any, error) {
	data, err := kubeyaml.YAMLToJSON(normalizeParserInput(text))
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var document any
	err = decoder.Decode(&document)
	return document, err
}

// isShadowedIn reports whether a decoded document has another value than the replacement at its operand's path.
func (e Edit) isShadowedIn(document any) (isShadowed bool) {
	updateAt(document, e.operand, func(value any) any {
		isShadowed = value != e.value.toDecoded()
		return value
	})
	return isShadowed
}

// applyTo applies the edit to a decoded document, and returns the result.
func (e Edit) applyTo(document any) any {
	if e.operation == remove {
		for _, operand := range slices.Backward(e.removed) {
			document = updateAt(document, operand.parent, func(parent any) any { return deleteChild(parent, operand) })
		}
		return e.dropEmptyParents(document)
	}
	if e.operation == rename {
		return updateAt(document, e.operand.parent, func(parent any) any {
			if fields, ok := parent.(map[string]any); ok {
				fields[string(e.value.(Text))] = fields[e.operand.name]
			}
			return deleteChild(parent, e.operand)
		})
	}
	return updateAt(document, e.operand, func(old any) any {
		value := e.value.toDecoded()
		switch value := value.(type) {
		case []any:
			rest, _ := old.([]any)
			if e.operation == appendItem {
				return append(rest, value...)
			}
			return append(value, rest...)
		case map[string]any:
			rest, _ := old.(map[string]any)
			maps.Copy(value, rest)
		}
		return value
	})
}

// dropEmptyParents deletes the null and empty ancestors of a removed node, so that they compare equal to absent ones.
func (e Edit) dropEmptyParents(document any) any {
	if e.operation != remove {
		return document
	}
	for operand := e.operand.parent; operand.parent != nil && operand.raw != e.boundary.raw; operand = operand.parent {
		document = updateAt(document, operand.parent, func(parent any) any {
			if fields, _ := parent.(map[string]any); isEmpty(fields[operand.name]) {
				delete(fields, operand.name)
			}
			return parent
		})
	}
	return updateAt(document, e.boundary, func(kept any) any {
		if isEmpty(kept) {
			return nil
		}
		return kept
	})
}

// updateAt replaces the value at operand's path with the result of change. It does nothing if the path does not exist.
func updateAt(document any, operand *Node, change func(any) any) any {
	if operand.parent == nil {
		return change(document)
	}
	return updateAt(document, operand.parent, func(parent any) any {
		switch parent := parent.(type) {
		case map[string]any:
			if old, ok := parent[operand.name]; ok {
				parent[operand.name] = change(old)
			}
		case []any:
			if operand.index < len(parent) {
				parent[operand.index] = change(parent[operand.index])
			}
		}
		return parent
	})
}

func deleteChild(parent any, operand *Node) any {
	switch parent := parent.(type) {
	case map[string]any:
		delete(parent, operand.name)
	case []any:
		if operand.index < len(parent) {
			return slices.Delete(parent, operand.index, operand.index+1)
		}
	}
	return parent
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}
