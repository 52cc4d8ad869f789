package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Flow style and JSON cannot carry a marker comment. The number of spaces after a parent's opening
// bracket encodes its original state instead: 0 if absent, 1 if empty, 2 or more for each null literal.
const (
	emptyPadding = 1
	nullPadding  = 2
)

func listNullLiterals() []string { return []string{"null", "~", "", "Null", "NULL"} }

func (s splicer) insertInFlow(collection *Node, content Value) ([]splice, error) {
	encoded := content.formatFlow(style{json: s.isJSON()})
	opening := encoded[:1]
	child := encoded[1 : len(encoded)-1]
	closing := encoded[len(encoded)-1:]
	if collection.IsNull() {
		null, err := s.findValueSpan(collection.key, collection.raw)
		if isImplicitNull(collection.raw) {
			opening = " " + opening
		}
		padding := strings.Repeat(" ", nullPadding+slices.Index(listNullLiterals(), collection.raw.Value))
		return []splice{
			{span: null, text: opening + padding + child + closing, label: s.formatLabel(collection, null.start)},
		}, err
	}

	bracket := s.findContentStart(collection.raw)
	if !s.hasPrefixAt(bracket, opening) {
		return nil, errLayout
	}
	if len(collection.raw.Content) == 0 {
		if collection.parent.isFlow() {
			child = strings.Repeat(" ", emptyPadding) + child
		}
		return []splice{{span: span{bracket + 1, bracket + 1}, text: child}}, nil
	}
	first := collection.raw.Content[0]
	start := s.findOffset(first)
	if line := s.findLineAt(bracket); line < first.Line {
		return []splice{s.addLines(line, []string{s.text[s.getLine(first.Line).start:start] + child + ","})}, nil
	}
	return []splice{{span: span{start, start}, text: child + ", "}}, nil
}

func (s splicer) appendInFlow(collection *Node, content list) ([]splice, error) {
	last, err := s.findValueSpan(nil, collection.raw.Content[len(collection.raw.Content)-1])
	return []splice{
		{span: span{last.end, last.end}, text: ", " + content.formatFlowItems(style{json: s.isJSON()})},
	}, err
}

func (s splicer) removeFromFlow(run siblingRun, boundary *Node) ([]splice, error) {
	operand, last := run[0], run[len(run)-1]
	value, err := s.findValueSpan(last.key, last.raw)
	if err != nil {
		return nil, err
	}
	entry := span{s.findOffset(operand.getFirstToken()), value.end}
	if run.fillsParent() && operand.parent.parent.isFlow() {
		parent := operand.parent
		brackets, err := s.findFlowSpan(parent.raw)
		if err != nil {
			return nil, err
		}
		padding := s.text[brackets.start+1 : entry.start]
		switch null := len(padding) - nullPadding; {
		case strings.Trim(padding, " ") != "" || null >= len(listNullLiterals()):
		case null >= 0:
			if listNullLiterals()[null] == "" {
				brackets.start-- // the space after the colon was inserted with the brackets
			}
			return []splice{
				{span: brackets, text: listNullLiterals()[null], label: s.formatLabel(parent, brackets.start)},
			}, nil
		case len(padding) == emptyPadding:
			entry.start -= emptyPadding
		case parent.raw != boundary.raw:
			return s.removeFromFlow(siblingRun{parent}, boundary)
		}
	}
	return s.dropEntry(run, entry)
}

// dropEntry removes an entry with the comma after it or, if it has none, the one before.
func (s splicer) dropEntry(run siblingRun, entry span) ([]splice, error) {
	if next := s.skipSpace(entry.end); s.hasPrefixAt(next, ",") {
		entry.end = next + 1
		if !s.fillsLines(entry) {
			entry.end = len(s.text) - len(strings.TrimLeft(s.text[entry.end:], " "))
		}
		return []splice{s.dropSpan(entry)}, nil
	}
	if run.fillsParent() {
		return []splice{s.dropSpan(entry)}, nil
	}
	operand := run[0]
	siblings := operand.parent.raw.Content
	i := slices.Index(siblings, operand.getFirstToken())
	var key *yaml.Node
	if !operand.isListItem {
		key = siblings[i-2]
	}
	previous, err := s.findValueSpan(key, siblings[i-1])
	if err != nil {
		return nil, err
	}
	comma := s.skipSpace(previous.end)
	if s.findLineAt(comma) == s.findLineAt(entry.start) {
		return []splice{{span: span{comma, entry.end}}}, nil
	}
	return []splice{{span: span{comma, comma + 1}}, s.dropSpan(entry)}, nil
}

// dropSpan removes a span, and its lines if it has them to itself.
func (s splicer) dropSpan(entry span) splice {
	if s.fillsLines(entry) {
		entry = span{s.getLine(s.findLineAt(entry.start) - 1).end, s.getLine(s.findLineAt(entry.end)).end}
	}
	return splice{span: entry}
}

func (s splicer) fillsLines(entry span) bool {
	before := s.text[s.getLine(s.findLineAt(entry.start)).start:entry.start]
	after := s.text[entry.end:s.getLine(s.findLineAt(entry.end)).end]
	return strings.TrimLeft(before, blankChars) == "" && strings.TrimLeft(after, blankChars) == ""
}
