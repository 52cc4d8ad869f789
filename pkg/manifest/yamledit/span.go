package yamledit

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// errLayout reports a layout that no edit supports.
var errLayout = errors.New("unknown layout")

// span is a byte range of the text. The parser reports only start positions.
type span struct{ start, end int }

// findContentStart returns where a node starts after its anchor and tag.
func (s source) findContentStart(node *yaml.Node) int {
	at := s.findOffset(node)
	for s.hasPrefixAt(at, "&") || s.hasPrefixAt(at, "!") {
		length := strings.IndexAny(s.text[at:], blankChars+lineBreakChars)
		if length < 0 {
			return len(s.text)
		}
		at = s.skipSpace(at + length)
	}
	return at
}

// findScalarSpan returns a scalar with its quotes. Of a block scalar it returns the text alone, if that is one line.
func (s source) findScalarSpan(node *yaml.Node) (span, error) {
	start := s.findContentStart(node)
	switch {
	case node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return s.findQuotedSpan(start)
	case isBlockScalar(node):
		start = s.skipSpace(s.getLine(s.findLineAt(start)).end)
	}
	if node.Kind != yaml.ScalarNode || node.Value == "" || !s.hasPrefixAt(start, node.Value) {
		return span{}, errLayout
	}
	return span{start, start + len(node.Value)}, nil
}

func (s source) findQuotedSpan(start int) (span, error) {
	for at := start + 1; at < len(s.text); at++ {
		switch quote := s.text[start]; {
		case quote == '"' && s.text[at] == '\\', quote == '\'' && s.hasPrefixAt(at, "''"):
			at++
		case s.text[at] == quote:
			return span{start, at + 1}, nil
		}
	}
	return span{}, errLayout
}

// findValueSpan returns the span of a scalar or flow value. For an implicit null, it is the empty span after the colon.
func (s source) findValueSpan(key, value *yaml.Node) (span, error) {
	switch {
	case value.Kind == yaml.AliasNode:
		return span{s.findOffset(value), s.findOffset(value) + len("*") + len(value.Value)}, nil
	case value.Kind != yaml.ScalarNode:
		return s.findFlowSpan(value)
	case key == nil || !isImplicitNull(value):
		return s.findScalarSpan(value)
	case s.findContentStart(value) != s.findOffset(value): // an anchor or a tag on an empty node
		return span{}, errLayout
	}
	name, err := s.findScalarSpan(key)
	if colon := s.skipSpace(name.end); err == nil && s.hasPrefixAt(colon, ":") {
		return span{colon + 1, colon + 1}, nil
	}
	return span{}, errLayout
}

// findFlowSpan returns a flow collection with its brackets.
func (s source) findFlowSpan(node *yaml.Node) (span, error) {
	start := s.findContentStart(node)
	if !s.hasPrefixAt(start, "{") && !s.hasPrefixAt(start, "[") {
		return span{}, errLayout
	}
	at := start + 1
	if count := len(node.Content); count > 0 {
		var key *yaml.Node
		if node.Kind == yaml.MappingNode {
			key = node.Content[count-2]
		}
		last, err := s.findValueSpan(key, node.Content[count-1])
		if err != nil {
			return span{}, err
		}
		at = last.end
	}
	at = s.skipSpace(at)
	if s.hasPrefixAt(at, ",") {
		at = s.skipSpace(at + 1)
	}
	if !s.hasPrefixAt(at, "}") && !s.hasPrefixAt(at, "]") {
		return span{}, errLayout
	}
	return span{start, at + 1}, nil
}

func isBlockScalar(node *yaml.Node) bool { return node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func isImplicitNull(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }
