package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// ErrShared is wrapped by the error for an edit that an alias or a merge key would propagate to another node.
var ErrShared = errors.New("an edit would also change other nodes")

// splice replaces a span with text.
type splice struct {
	span
	text string
	// label is displayed before both the old and the new text.
	label string
}

// Splice returns the file's bytes with edits applied, and the changed lines.
func (f *File) Splice(edits []Edit) ([]byte, []Change, error) {
	if len(edits) == 0 {
		return f.data, nil, nil
	}
	s := splicer{newSource(string(f.text))}
	var splices []splice
	// Where two insertions follow the same line, a child's content must precede a new sibling of that child.
	deepestFirst := slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		return len(b.operand.ListAncestry()) - len(a.operand.ListAncestry())
	})
	for _, edit := range deepestFirst {
		if err := cmp.Or(edit.checkType(), edit.checkUnshared()); err != nil {
			return nil, nil, err
		}
		more, err := s.computeSplices(edit)
		if err != nil {
			return nil, nil, newUnsafeEditError(edit)
		}
		splices = append(splices, more...)
	}
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.start-b.start, a.end-b.end) })

	s.trimLeadingLineEnding(splices)
	text, ok := s.applySplices(splices)
	if !ok {
		return nil, nil, newUnsafeEditError(edits[0])
	}
	encoder := detectEncoding(f.data).NewEncoder()
	if same, err := encoder.Bytes(f.text); err != nil || !bytes.Equal(same, f.data) {
		return nil, nil, usererror.New("%s is not valid UTF-16", f.origin.Name).Hint("save it as UTF-8")
	}
	data, err := encoder.Bytes(text)
	if err != nil {
		return nil, nil, err
	}
	if err := f.verify(s.source, edits, data); err != nil {
		return nil, nil, err
	}
	return data, s.listChanges(splices), nil
}

// splicer converts edits of a source into replacements of its bytes.
type splicer struct{ source }

func (s splicer) computeSplices(edit Edit) ([]splice, error) {
	operand := edit.operand
	switch {
	case edit.operation == replace:
		return s.replaceScalar(operand, edit.value.(Text))
	case edit.operation == rename:
		return s.renameKey(operand, edit.value.(Text))
	case edit.operation == appendItem && operand.isFlow():
		return s.appendInFlow(operand, edit.value.(list))
	case edit.operation == appendItem:
		return s.appendInBlock(operand, edit.value), nil
	case edit.operation == remove && operand.parent.isFlow():
		return s.removeFromFlow(edit.removed, edit.boundary)
	case edit.operation == remove:
		return s.removeFromBlock(edit.removed, edit.boundary)
	case operand.isFlow() || operand.parent.isFlow():
		return s.insertInFlow(operand, edit.value)
	}
	return s.insertInBlock(operand, edit.value)
}

// replaceScalar preserves the scalar's quote style if the new text allows it.
func (s splicer) replaceScalar(operand *Node, text Text) ([]splice, error) {
	old, err := s.findValueSpan(operand.key, operand.raw)
	if err != nil {
		return nil, err
	}
	encoded := text.formatFlow(style{json: s.isJSON() || operand.raw.Style&yaml.DoubleQuotedStyle != 0})
	switch {
	case old.start == old.end:
		encoded = " " + encoded
	case isBlockScalar(operand.raw):
		encoded = string(text)
	case operand.raw.Style&yaml.SingleQuotedStyle != 0 && text.isWord():
		encoded = "'" + string(text) + "'"
	}
	return []splice{{span: old, text: encoded, label: s.formatLabel(operand, old.start)}}, nil
}

func (s splicer) renameKey(operand *Node, name Text) ([]splice, error) {
	key, err := s.findScalarSpan(operand.key)
	return []splice{{span: key, text: name.formatFlow(style{json: s.isJSON()})}}, err
}

// applySplices applies splices, which must be sorted by offset. It returns false if two overlap.
func (s splicer) applySplices(splices []splice) (text []byte, ok bool) {
	done := 0
	for _, splice := range splices {
		if splice.start < done {
			return nil, false
		}
		text = append(append(text, s.text[done:splice.start]...), splice.text...)
		done = splice.end
	}
	return append(text, s.text[done:]...), true
}

// isJSON reports whether kubectl would parse the text as JSON.
func (s source) isJSON() bool {
	return strings.HasPrefix(strings.TrimLeft(s.text, byteOrderMark+blankChars+lineBreakChars), "{")
}

// checkUnshared rejects an edit whose path has an alias, a referenced anchor or a merge key.
func (e Edit) checkUnshared() error {
	file := e.File()
	newError := func(node *yaml.Node, what string) error {
		return usererror.New("%s: %s, so %w", file.origin.formatPosition(node.Line), what, ErrShared).
			Hint("expand the alias or merge key")
	}
	for _, operand := range e.operand.ListAncestry() {
		node := operand.raw
		if node.Kind == yaml.AliasNode {
			return newError(node, "this is an alias")
		}
		if alias := file.aliased[node]; alias != nil {
			return newError(node, "an alias at "+file.origin.formatPosition(alias.Line)+" shares this")
		}
		if node.Kind != yaml.MappingNode {
			continue
		}
		if i := slices.IndexFunc(node.Content, isMerge); i >= 0 {
			return newError(node.Content[i], "this is a merge key")
		}
	}
	return nil
}

func newUnsafeEditError(edit Edit) error {
	return usererror.New("%s: this cannot be edited without changing other nodes", edit.operand.Position()).
		Hint("write it in plain block style, with one key on a line and no key twice")
}
