package document

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

var (
	errTooDeep     = errors.New("too deep")
	errPathTooLong = errors.New("key path too long")
)

// parser builds nodes from tokens. jsontext's errors quote the input, so this package never returns them.
type parser struct {
	text     []byte
	decoder  *jsontext.Decoder
	layer    *layer
	findings *collector
}

// parse returns the root object. If there is none, it adds a finding and returns nil.
func (d *Document) parse(data sensitive.Bytes, findings *collector) *node {
	p := &parser{layer: &layer{document: d}, findings: findings}
	if len(data.Reveal()) > MaxBytes {
		return p.reject(noOffset, "too-large", fmt.Sprintf("the document is larger than %d bytes", MaxBytes),
			"check that this is the right source; large data belongs in a volume")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data.Reveal())
	replacement := []byte("\uFFFD")
	if err != nil || bytes.Count(text, replacement) > bytes.Count(data.Reveal(), replacement) {
		return p.reject(noOffset, "encoding", "the text is invalid UTF-16", "encode it as UTF-8")
	}
	d.text, p.text = sensitive.New(text), text
	// parseMembers detects duplicates itself, so that it can report all of them.
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))

	root, err := p.parseValue(nil, 0, p.findNextToken())
	if err != nil {
		return p.reportSyntaxError(err)
	}
	rest := int(p.decoder.InputOffset())
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return p.reject(
			p.skipCharacters(rest, whitespace),
			"trailing-text",
			"more text follows the end of the document",
			"keep one JSON object, and check that its braces match",
		)
	}
	if root.kind == kindString && bytes.HasPrefix(root.scalar, []byte(`"{`)) {
		return p.reject(root.offset, "encoded-twice", "the document is a JSON string, not an object",
			"it seems to have been encoded twice: store the object itself, without the outer quotes and backslashes")
	}
	if root.kind != kindObject {
		return p.reject(root.offset, "not-an-object", "the document is not a JSON object", `write it as {"key": ...}`)
	}
	return root
}

func (p *parser) parseValue(keyPath path, pathBytes, offset int) (*node, error) {
	token, err := p.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	if p.decoder.StackDepth() > MaxDepth {
		return nil, errTooDeep
	}
	n := &node{kind: token.Kind(), layer: p.layer, offset: offset}
	switch n.kind {
	case kindObject:
		err = p.parseMembers(n, keyPath, pathBytes)
	case kindArray:
		err = p.parseItems(n, keyPath, pathBytes)
	case kindString:
		n.scalar = appendString(nil, token.String())
	default:
		n.scalar = []byte(token.String()) // a number keeps its text
	}
	return n, err
}

func (p *parser) parseMembers(object *node, keyPath path, pathBytes int) error {
	seen := map[string]bool{}
	for p.decoder.PeekKind() != '}' {
		offset := p.findNextToken()
		token, err := p.decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		childPath := append(keyPath, name) //nolint:gocritic // the traversal shares one stack
		childPathBytes := pathBytes + len(name) + 1
		if len(keyPath) == 1 && keyPath[0] == perAppKey {
			childPathBytes = 0 // a block's list of apps is no part of a key path
		}
		if childPathBytes > MaxPathBytes+1 {
			return errPathTooLong
		}
		value, err := p.parseValue(childPath, childPathBytes, offset)
		if err != nil {
			return err
		}
		if seen[name] {
			p.findings.add(
				Error,
				"duplicate-key",
				value,
				childPath,
				childPath.String()+" is a duplicate key",
				"merge the two, or remove one",
			)
			continue
		}
		seen[name] = true
		object.members = append(object.members, member{name: name, value: value})
	}
	_, err := p.decoder.ReadToken()
	return err
}

func (p *parser) parseItems(array *node, keyPath path, pathBytes int) error {
	for p.decoder.PeekKind() != ']' {
		item, err := p.parseValue(keyPath, pathBytes, p.findNextToken())
		if err != nil {
			return err
		}
		array.items = append(array.items, item)
	}
	_, err := p.decoder.ReadToken()
	return err
}

const whitespace = " \t\r\n"

// findNextToken returns the offset at which the next token starts.
func (p *parser) findNextToken() int {
	return p.skipCharacters(int(p.decoder.InputOffset()), whitespace+",")
}

func (p *parser) skipCharacters(offset int, characters string) int {
	return len(p.text) - len(bytes.TrimLeft(p.text[offset:], characters))
}

func (p *parser) reject(offset int, code, message, hint string) *node {
	p.findings.add(Error, code, &node{layer: p.layer, offset: offset}, nil, message, hint)
	return nil
}
