package document

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// reportSyntaxError adds a finding with the kind and position of a parse error.
// It names no key, because after a stray quote part of a value parses as a key.
func (p *parser) reportSyntaxError(err error) *node {
	offset := p.findNextToken()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = min(int(syntax.ByteOffset), len(p.text))
	}
	rest := p.text[offset:]
	first, size := utf8.DecodeRune(rest)
	switch {
	case errors.Is(err, errTooDeep):
		return p.reject(
			offset, "too-deep", fmt.Sprintf("the document is nested more than %d deep", MaxDepth), "flatten it",
		)
	case errors.Is(err, errPathTooLong):
		return p.reject(
			offset,
			"path-too-long",
			fmt.Sprintf("a key path is longer than %d bytes", MaxPathBytes),
			"shorten its keys",
		)
	case errors.Is(err, io.EOF):
		return p.reject(noOffset, "empty", "the document is empty", "store a JSON object")
	case first == utf8.RuneError && size == 1, bytes.IndexByte(p.text, 0) >= 0:
		return p.reject(offset, "encoding", "the text is not UTF-8", "encode it as UTF-8")
	case isSurrogateEscape(rest):
		return p.reject(offset, "encoding", "a string contains an unpaired surrogate", "write the whole character")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return p.reject(offset, "syntax", "the document ends too early", "close every string, array and object")
	case bytes.HasPrefix(rest, []byte("//")), bytes.HasPrefix(rest, []byte("/*")):
		return p.reject(offset, "syntax", "invalid JSON: a comment", "JSON has no comments: remove it")
	case p.decoder.StackDepth() == 0:
		return p.reject(
			offset,
			"not-an-object",
			"the text is not a JSON object",
			`write it as {"key": ...}, with nothing before it`,
		)
	case isTrailingComma(rest):
		return p.reject(offset, "syntax", "invalid JSON: a trailing comma", "remove the comma after the last entry")
	case first < ' ':
		return p.reject(offset, "syntax", "invalid JSON: a raw line break or control character in a string",
			"escape it, or add the missing closing quote")
	default:
		return p.reject(offset, "syntax", "invalid JSON",
			"check that position for a missing comma, a bad escape, NaN, or text that is not in plain double quotes")
	}
}

func isTrailingComma(text []byte) bool {
	after, ok := bytes.CutPrefix(text, []byte(","))
	after = bytes.TrimLeft(after, whitespace)
	return ok && len(after) > 0 && (after[0] == '}' || after[0] == ']')
}

func isSurrogateEscape(text []byte) bool {
	return len(text) > 3 && bytes.EqualFold(text[:3], []byte(`\ud`)) && bytes.ContainsAny(text[3:4], "89abcdefABCDEF")
}
