package yamledit

import "strings"

// Change is a line that an edit removed or added. If the line has other entries,
// as in flow style, Text contains only the edited part.
type Change struct {
	// Line is the line number in the old file for a removal, and in the new file for an addition.
	Line  int
	Added bool
	Text  string
}

// listChanges returns the changed lines of splices, which must be sorted by offset.
func (s source) listChanges(splices []splice) []Change {
	var changes []Change
	lineOffset := 0
	for _, splice := range splices {
		first := s.findLineAt(splice.start)
		removed := newSource(s.text[splice.start:splice.end])
		added := newSource(splice.text)
		changes = append(changes, removed.toChanges(first, splice.label, false)...)
		changes = append(changes, added.toChanges(first+lineOffset, splice.label, true)...)
		lineOffset += len(added.lines) - len(removed.lines)
	}
	return changes
}

func (s source) toChanges(first int, label string, added bool) []Change {
	var changes []Change
	for i := range s.lines {
		if text := s.getLineText(i + 1); strings.Trim(text, blankChars+",") != "" {
			changes = append(changes, Change{Line: first + i, Added: added, Text: label + text})
		}
		label = ""
	}
	return changes
}

// formatLabel returns the prefix to display before a value at offset start: the start of its
// line in block style, and only its key in flow style, where the line may contain secret values.
func (s source) formatLabel(operand *Node, start int) string {
	if operand.parent.isFlow() {
		return operand.name + ": "
	}
	return s.text[s.getLine(s.findLineAt(start)).start:start]
}
