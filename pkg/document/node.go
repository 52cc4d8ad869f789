package document

import (
	"encoding/json/jsontext"
	"strconv"
	"strings"
	"unicode"
)

const (
	kindObject jsontext.Kind = '{'
	kindArray  jsontext.Kind = '['
	kindString jsontext.Kind = '"'
	kindNumber jsontext.Kind = '0'
	kindNull   jsontext.Kind = 'n'
)

// node is a JSON value with its key order, layer and position.
type node struct {
	kind    jsontext.Kind
	scalar  []byte // already encoded
	items   []*node
	members []member
	layer   *layer
	offset  int // of its key, or of the value if it has no key
}

type member struct {
	name  string
	value *node
	// replaced is the lower values that merging discarded under this name.
	replaced []*node
}

// layer is the common keys of a document, or one of its blocks.
type layer struct {
	document *Document
	block    string
	rank     int // 0 for the common keys, then the blocks in order
}

func (n *node) setLayer(l *layer) {
	n.layer = l
	for _, item := range n.items {
		item.setLayer(l)
	}
	for _, entry := range n.members {
		entry.value.setLayer(l)
	}
}

// visitLeaves calls visit for the node at the end of each key path. An array is a leaf, so that output does not reveal
// its length.
func (n *node) visitLeaves(keyPath path, visit func(keyPath path, leaf *node)) {
	if len(n.members) == 0 {
		visit(keyPath, n)
	}
	for _, entry := range n.members {
		entry.value.visitLeaves(append(keyPath, entry.name), visit)
	}
}

// path is the keys from the root to a node. Traversals reuse its backing array, so a visitor must copy it to retain it.
type path []string

// String joins the keys with dots, and quotes a key that would otherwise be ambiguous.
func (p path) String() string {
	var text strings.Builder
	for i, key := range p {
		switch {
		case key == "" || strings.ContainsFunc(key, needsQuotes):
			text.WriteString("[" + strconv.Quote(key) + "]")
		case i > 0:
			text.WriteString("." + key)
		default:
			text.WriteString(key)
		}
	}
	return text.String()
}

func needsQuotes(r rune) bool {
	return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
