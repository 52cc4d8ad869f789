package document

import (
	"bytes"
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// Position is a location in a source. It is comparable.
type Position struct {
	Document *Document
	offset   int
}

// Locate returns where a source sets subject, which may be a part of another value. If b lacks it, the result is that of
// its nearest ancestor. b must be a result of Stack.Bind.
func (b *Binding) Locate(subject *Binding) Position {
	found := b.FindCounterpart(subject)
	for ; found == nil; found = b.FindCounterpart(subject) {
		subject = subject.parent
	}
	var fallback Position
	for _, n := range found.appendNodes(nil) {
		if n.layer == nil {
			continue
		}
		position := Position{n.layer.document, n.offset}
		if found.IsLeaf() || !position.Document.isMapped() { // nobody can add a key to a mapped source
			return position
		}
		fallback = Position{position.Document, noOffset}
	}
	return fallback
}

// appendNodes appends b's own JSON values and, unless one of them can serve as its position, those below it.
func (b *Binding) appendNodes(nodes []*node) []*node {
	for _, n := range []*node{b.scalar, b.array, b.object} {
		if n == nil {
			continue
		}
		nodes = append(nodes, n)
		if n.layer != nil && !n.layer.document.isMapped() {
			return nodes
		}
	}
	for _, children := range [][]*Binding{b.items, b.members} {
		for _, child := range children {
			nodes = child.appendNodes(nodes)
		}
	}
	return nodes
}

func (d *Document) isMapped() bool { return d.common != nil && d.common.offset == noOffset }

// Describe returns the finding with the position's source, line and column.
func (p Position) Describe(finding Finding) Finding {
	if p.Document == nil {
		return finding
	}
	finding.Source = p.Document.source
	if p.offset != noOffset {
		before := p.Document.text.Reveal()[:p.offset]
		finding.Line = bytes.Count(before, []byte("\n")) + 1
		finding.Column = utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	}
	return finding
}

// VisitStrings calls visit with each string of the document, which must have parsed.
func (d *Document) VisitStrings(visit func(position Position, text sensitive.Bytes)) {
	var visitNode func(n *node)
	visitNode = func(n *node) {
		if n.kind == kindString {
			visit(Position{d, n.offset}, sensitive.New(n.formatVariableValue()))
		}
		for _, item := range n.items {
			visitNode(item)
		}
		for _, entry := range n.members {
			visitNode(entry.value)
		}
	}
	visitNode(d.common)
	for _, b := range d.blocks {
		visitNode(b.value)
	}
}
