package templatepatch

import (
	"regexp"
	"slices"
	"strings"
)

var (
	valuesOwnerPattern   = regexp.MustCompile(`(\$\w+(?:\.\w+)*|(?:\.\w+)+)\.Values\b`)
	rangeVariablePattern = regexp.MustCompile(`\brange\s+(?:\$\w+\s*,\s*)?(\$\w+)\s*:=`)
)

// Container is an item of a containers list in a template.
type Container struct {
	lines []line
	// listIndex is the line with the key containers.
	listIndex int
	fields    mapping
}

// ListContainers returns the containers that a template has in block style.
func ListContainers(template []byte) []Container {
	lines := parseLines(template)
	var containers []Container
	for listIndex, list := range lines {
		if list.key != "containers" {
			continue
		}
		itemIndent := -1
		for index := listIndex + 1; index < len(lines); index++ {
			current := lines[index]
			isItem := current.key != "" && current.indent < current.keyColumn
			if current.endsMapping(list.keyColumn) || current.isYAML && current.indent == list.keyColumn && !isItem {
				break
			}
			if isItem && (itemIndent < 0 || current.indent == itemIndent) {
				itemIndent = current.indent
				containers = appendContainer(containers, Container{lines, listIndex, findMapping(lines, index)})
			}
		}
	}
	return containers
}

// appendContainer omits a container that has no field on a single line, after which a key could be added.
func appendContainer(containers []Container, container Container) []Container {
	fields := &container.fields
	index := slices.IndexFunc(container.lines[fields.start:fields.end], func(l line) bool {
		isBlockScalar := strings.HasPrefix(l.value, "|") || strings.HasPrefix(l.value, ">")
		return l.keyColumn == fields.column && l.value != "" && !isBlockScalar
	})
	if index < 0 {
		return containers
	}
	fields.newKeyIndex = fields.start + index + 1
	return append(containers, container)
}

// Mark returns the insertion that gives the container a field, by which it can be identified in a build.
func (c Container) Mark(key, value string) Insertion {
	return Insertion{c.fields.newKeyIndex, indentLines(c.fields.column, key+": "+value)}
}

// ListValuesExpressions returns the expressions by which the template may reach the chart's values.
func (c Container) ListValuesExpressions() []string {
	expressions := []string{"$.Values"}
	for _, current := range c.lines {
		for _, match := range valuesOwnerPattern.FindAllStringSubmatch(current.text, -1) {
			expression := "$" + strings.TrimPrefix(match[0], "$")
			if !slices.Contains(expressions, expression) {
				expressions = append(expressions, expression)
			}
		}
	}
	return expressions
}

// FindRangeVariable returns the element variable of the innermost range around the container, or "".
func (c Container) FindRangeVariable() string {
	depth := 0
	for _, current := range slices.Backward(c.lines[:c.fields.start]) {
		for _, keyword := range slices.Backward(current.listKeywords()) {
			match := rangeVariablePattern.FindStringSubmatch(current.text)
			switch {
			case keyword == "end":
				depth++
			case keyword != "else" && depth > 0:
				depth--
			case keyword == "range" && match != nil:
				return match[1]
			}
		}
	}
	return ""
}

// findParent returns the mapping that has, or would have, a field of the container, of its pod or of its metadata.
func (c Container) findParent(field string) (parent mapping, isFound bool) {
	pod := findMapping(c.lines, c.listIndex)
	switch field {
	case "volumes":
		return pod, true
	case "annotations":
		return c.findMetadata(pod)
	default:
		return c.fields, true
	}
}

func (c Container) findMetadata(pod mapping) (metadata mapping, isFound bool) {
	if pod.start == 0 || c.lines[pod.start-1].key != "spec" {
		return mapping{}, false
	}
	indexes := findMapping(c.lines, pod.start-1).findKeys(c.lines, "metadata")
	if len(indexes) != 1 || c.lines[indexes[0]].value != "" {
		return mapping{}, false
	}
	first := indexes[0] + 1
	metadata = mapping{start: first, end: first, column: findChildColumn(c.lines, indexes[0]), newKeyIndex: first}
	for metadata.end < len(c.lines) && !c.lines[metadata.end].endsMapping(metadata.column) {
		metadata.end++
	}
	return metadata, true
}
