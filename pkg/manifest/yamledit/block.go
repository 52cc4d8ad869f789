package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Removing an only child also removes its parent, unless a comment is between the two. A parent
// that was null before an insertion therefore gets a marker comment with its original literal.
const (
	markerStart = "# was "
	markerEnd   = " before tiersecret"
	emptyMarker = markerStart + "empty" + markerEnd
)

// insertInBlock inserts content as the first child of a block collection, or as the last key of a
// document's root. Inserting after the parent's key avoids locating the end of a block scalar.
func (s splicer) insertInBlock(collection *Node, content Value) ([]splice, error) {
	style := s.detectStyle(collection)
	if collection.IsNull() {
		return s.fillNull(collection, content, style)
	}
	isRootMapping := collection.parent == nil && collection.kind() == yaml.MappingNode
	if isRootMapping && collection.document == len(collection.file.roots)-1 {
		return []splice{s.appendToFile(formatBlockLines(content, max(collection.raw.Column-1, 0), style))}, nil
	}
	first := collection.raw.Content[0]
	column := first.Column - 1
	if collection.kind() == yaml.SequenceNode {
		column, _ = s.measureIndentation(s.findDashLine(first))
	}
	after, err := s.findInsertionLine(collection)
	if err != nil {
		return nil, err
	}
	return []splice{s.addLines(after, formatBlockLines(content, column, style))}, nil
}

// appendToFile inserts lines after the last line that is not blank.
func (s splicer) appendToFile(lines []string) splice {
	for number := len(s.lines); number > 0; number-- {
		if strings.Trim(s.getLineText(number), blankChars) != "" {
			return s.addLines(number, lines)
		}
	}
	start, ending := s.getLine(1).start, s.getLineEnding(1)
	return splice{span: span{start, start}, text: strings.Join(lines, ending) + ending}
}

func (s splicer) appendInBlock(collection *Node, content Value) []splice {
	dashLine := s.findDashLine(collection.raw.Content[len(collection.raw.Content)-1])
	column, _ := s.measureIndentation(dashLine)
	itemLines := s.listEntryLines(dashLine)
	return []splice{
		s.addLines(itemLines[len(itemLines)-1], formatBlockLines(content, column, s.detectStyle(collection))),
	}
}

// findInsertionLine returns the line of collection's key. For a list item, which has no key,
// it returns the last line of the first sequence of entries with scalar or flow values.
func (s splicer) findInsertionLine(collection *Node) (int, error) {
	if key := collection.key; key != nil {
		if key.Line < len(s.lines) && strings.Trim(s.getLineText(key.Line+1), blankChars) == emptyMarker {
			return key.Line + 1, nil // the marker must stay above all children
		}
		return key.Line, nil
	}
	found := 0
	for _, value := range iterateEntries(collection.raw) {
		if text, err := s.findValueSpan(nil, value); err == nil && !isBlockScalar(value) {
			found = s.findLineAt(text.end)
		} else if found > 0 {
			break
		}
	}
	if found == 0 {
		return 0, errLayout
	}
	return found, nil
}

func (s splicer) fillNull(collection *Node, content Value, style style) ([]splice, error) {
	null, err := s.findValueSpan(collection.key, collection.raw)
	if err != nil || collection.key == nil {
		return nil, errLayout
	}
	column := collection.key.Column - 1 + style.getIndent(content)
	lines := formatBlockLines(content, column, style)
	after := s.findLineAt(null.end)
	if isImplicitNull(collection.raw) {
		return []splice{s.addLines(after, slices.Insert(lines, 0, strings.Repeat(" ", column)+emptyMarker))}, nil
	}
	marker := splice{
		span:  null,
		text:  markerStart + collection.raw.Value + markerEnd,
		label: s.formatLabel(collection, null.start),
	}
	return []splice{marker, s.addLines(after, lines)}, nil
}

// removeFromBlock removes the lines of run's entries, except comments and blank lines.
func (s splicer) removeFromBlock(run siblingRun, boundary *Node) ([]splice, error) {
	var splices []splice
	for _, operand := range run {
		if !s.startsLine(operand) {
			return nil, errLayout
		}
		numbers := s.listEntryLines(s.findEntryLine(operand))
		if operand.IsList() && !operand.isFlow() { // its dashes can be at the column of its key
			for _, item := range operand.Items() {
				numbers = append(numbers, s.listEntryLines(s.findEntryLine(item))...)
			}
		}
		for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
			splices = append(splices, s.dropLine(number))
		}
	}
	return append(splices, s.restoreParents(run, boundary)...), nil
}

// restoreParents reverts the ancestors below boundary that become empty when run is removed.
func (s splicer) restoreParents(run siblingRun, boundary *Node) []splice {
	parent := run[0].parent
	if !run.fillsParent() || parent.key == nil {
		return nil
	}
	childLine := s.findEntryLine(run[0])
	for number := parent.key.Line; number < childLine; number++ {
		if restored, ok := s.restoreNull(parent, number); ok {
			return []splice{restored}
		}
	}
	keyLine := s.getLineText(parent.key.Line)
	endsWithColon := strings.HasSuffix(strings.TrimRight(keyLine, blankChars), ":")
	isKeyOnlyLine := childLine == parent.key.Line+1 && endsWithColon && !strings.Contains(keyLine, "#")
	if parent.raw == boundary.raw || !isKeyOnlyLine || !s.startsLine(parent) {
		return nil
	}
	return append(s.restoreParents(siblingRun{parent}, boundary), s.dropLine(parent.key.Line))
}

func (s splicer) restoreNull(parent *Node, number int) (splice, bool) {
	text := s.getLineText(number)
	if strings.Trim(text, blankChars) == emptyMarker {
		return s.dropLine(number), true
	}
	before, rest, _ := strings.Cut(text, markerStart)
	null, _, found := strings.Cut(rest, markerEnd)
	if !found || !slices.Contains(listNullLiterals(), null) {
		return splice{}, false
	}
	start := s.getLine(number).start + len(before)
	return splice{
		span:  span{start, start + len(markerStart+null+markerEnd)},
		text:  null,
		label: s.formatLabel(parent, start),
	}, true
}
