// Package yamledit edits a YAML file and preserves all bytes outside the edits.
//
// The parser only locates nodes. An edit is a byte splice, whose result is parsed again and
// rejected unless it decodes to the intended document. Removing an inserted node restores
// the original bytes. No error quotes a value from the file.
package yamledit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// ErrSyntax is wrapped by every error for text that is not YAML.
var ErrSyntax = errors.New("not valid YAML")

// Origin identifies the source of a text in error messages.
type Origin struct {
	Name string
	// Line is the number of the text's first line in the source, or 0 if the text was generated.
	Line int
}

func (o Origin) formatPosition(line int) string {
	if o.Line == 0 || line == 0 {
		return o.Name
	}
	return fmt.Sprintf("%s:%d", o.Name, o.Line+line-1)
}

// File is an immutable parsed stream of YAML documents.
type File struct {
	origin Origin
	data   []byte
	text   []byte // data, decoded to UTF-8
	roots  []*Node
	starts []int // the line on which each document starts
	// aliased maps an anchored node to one alias that refers to it.
	aliased   map[*yaml.Node]*yaml.Node
	expansion int
}

// Parse parses a whole YAML or JSON file.
func Parse(name string, data []byte) (*File, error) {
	return ParsePart(Origin{Name: name, Line: 1}, data)
}

// ParsePart parses text that was extracted or generated from the file that origin names.
func ParsePart(origin Origin, data []byte) (*File, error) {
	text, err := detectEncoding(data).NewDecoder().Bytes(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin.Name, err)
	}
	if err := cmp.Or(CheckSize(origin, data), CheckSize(origin, text)); err != nil {
		return nil, err
	}
	file := &File{origin: origin, data: data, text: text}
	checker := newLimitChecker(origin)
	decoder := yaml.NewDecoder(bytes.NewReader(normalizeParserInput(text)))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			file.aliased = checker.aliased
			file.expansion = checker.expansion
			return file, nil
		} else if err != nil {
			return nil, file.sanitizeSyntaxError(err)
		}
		root := document.Content[0]
		if _, err := checker.measure(root, 1); err != nil {
			return nil, err
		}
		file.roots = append(file.roots, &Node{file: file, document: len(file.roots), raw: root})
		file.starts = append(file.starts, document.Line)
	}
}

// ParseMapping parses a file that must contain at most one mapping, such as Helm values,
// and returns its root. The root of a file without content is an empty mapping.
func ParseMapping(name string, data []byte) (*Node, error) {
	file, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	file.addRootIfEmpty()
	if root := file.roots[0]; len(file.roots) > 1 || root.kind() != yaml.MappingNode {
		return nil, usererror.New("%s: expected one YAML document with a mapping", root.Position()).
			Hint("write the keys at the top level of one document")
	}
	return file.roots[0], nil
}

func (f *File) addRootIfEmpty() {
	if len(f.roots) == 0 {
		f.roots, f.starts = []*Node{{file: f}}, []int{1}
	}
	if root := f.roots[0]; len(f.roots) == 1 && (!root.Exists() || isImplicitNull(root.raw)) {
		root.raw = &yaml.Node{Kind: yaml.MappingNode, Line: 1}
	}
}

// Documents returns the root node of each document.
func (f *File) Documents() []*Node { return f.roots }

// sanitizeSyntaxError rewrites a parser error. The parser's messages are constants, except for the
// name of an unknown anchor, which may be a password that starts with an asterisk.
func (f *File) sanitizeSyntaxError(err error) error {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		var number string
		number, cause, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	if rest, ok := strings.CutPrefix(cause, "unknown anchor '"); ok {
		anchor, _, _ := strings.Cut(rest, "'")
		before, _, _ := bytes.Cut(f.text, []byte("*"+anchor))
		cause = "an alias has no anchor"
		line = 1 + bytes.Count(before, []byte("\n"))
	}
	if strings.HasPrefix(cause, "exceeded max depth") {
		return newDepthError(f.origin.formatPosition(line))
	}
	return usererror.New("%s: %w: %s", f.origin.formatPosition(line), ErrSyntax, cause).
		Hint("correct the syntax at or just after that line")
}
