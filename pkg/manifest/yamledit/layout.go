package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// detectStyle returns the indentation of the nearest block mapping and block list among operand's ancestors.
func (s source) detectStyle(operand *Node) style {
	style := style{indent: 2, itemIndent: 2}
	for _, ancestor := range operand.ListAncestry() {
		if ancestor.key == nil || len(ancestor.raw.Content) == 0 {
			continue
		}
		first := ancestor.raw.Content[0]
		if ancestor.kind() == yaml.MappingNode {
			style.indent = max(first.Column-ancestor.key.Column, 1)
			continue
		}
		dash, _ := s.measureIndentation(s.findDashLine(first))
		style.listIndent = max(dash-(ancestor.key.Column-1), 0)
		style.itemIndent = max(first.Column-1-dash, 2)
	}
	return style
}

// findDashLine returns the line of the dash before an item of a block list.
func (s source) findDashLine(item *yaml.Node) int {
	number := item.Line
	for number > 1 && !strings.HasPrefix(strings.TrimLeft(s.getLineText(number), blankChars), "-") {
		number--
	}
	return number
}

// findEntryLine returns the line of operand's key or dash.
func (s source) findEntryLine(operand *Node) int {
	if operand.isListItem {
		return s.findDashLine(operand.raw)
	}
	return operand.key.Line
}

// startsLine reports whether operand's entry is the first token of its line.
// The first key of a list item follows a dash.
func (s source) startsLine(operand *Node) bool {
	if operand.isListItem {
		return true
	}
	indent, _ := s.measureIndentation(operand.key.Line)
	return indent == operand.key.Column-1
}
