package yamledit

import (
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	byteOrderMark = "\ufeff"
	blankChars    = " \t"
	// lineBreakChars are the characters that the parser treats as a line ending.
	lineBreakChars = "\n\r\u0085\u2028\u2029"
)

// source maps the parser's lines and columns to byte offsets. Line numbers start at 1.
type source struct {
	text  string
	lines []line
}

// line is a range of the text, without its ending.
type line struct {
	start, end int
	ascii      bool
}

func newSource(text string) source {
	start := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
	s := source{text: text}
	current := line{start: start, ascii: true}
	for at := start; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if strings.HasPrefix(text[at:], "\r\n") {
			size = 2
		}
		if strings.ContainsRune(lineBreakChars, r) {
			current.end = at
			s.lines = append(s.lines, current)
			current = line{start: at + size, ascii: true}
		} else if r >= utf8.RuneSelf {
			current.ascii = false
		}
		at += size
	}
	current.end = len(text)
	s.lines = append(s.lines, current)
	return s
}

func (s source) getLine(number int) line { return s.lines[min(number, len(s.lines))-1] }

func (s source) getLineText(number int) string {
	return s.text[s.getLine(number).start:s.getLine(number).end]
}

func (s source) findLineAt(offset int) int {
	return sort.Search(len(s.lines), func(i int) bool { return s.lines[i].start > offset })
}

// findOffset returns the offset at which node starts, including its anchor and tag.
func (s source) findOffset(node *yaml.Node) int {
	line := s.getLine(node.Line)
	if line.ascii {
		return min(line.start+node.Column-1, line.end)
	}
	at := line.start
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:line.end])
		at += size
	}
	return at
}

// getLineEnding returns the ending of a line or, for the last line, that of the previous one.
func (s source) getLineEnding(number int) string {
	number = min(number, len(s.lines)-1)
	if number > 0 {
		if ending := s.text[s.getLine(number).end:s.getLine(number+1).start]; ending[0] == '\r' {
			return ending
		}
	}
	return "\n"
}

// measureIndentation returns the width of a line's indentation, and whether the line has more than a comment.
func (s source) measureIndentation(number int) (width int, hasContent bool) {
	text := s.getLineText(number)
	rest := strings.TrimLeft(text, blankChars)
	return len(text) - len(rest), rest != "" && rest[0] != '#'
}

// skipSpace returns the offset of the next token, past blanks, line ends and comments.
func (s source) skipSpace(at int) int {
	for {
		at = len(s.text) - len(strings.TrimLeft(s.text[at:], blankChars+lineBreakChars))
		if !s.hasPrefixAt(at, "#") {
			return at
		}
		at = s.getLine(s.findLineAt(at)).end
	}
}

func (s source) hasPrefixAt(at int, prefix string) bool {
	return strings.HasPrefix(s.text[at:], prefix)
}

// getDocumentText returns the text of one document, given the lines on which all of them start.
func (s source) getDocumentText(starts []int, index int) string {
	start, end := 0, len(s.text)
	if index > 0 {
		start = s.getLine(starts[index]).start
	}
	if index+1 < len(starts) {
		end = s.getLine(starts[index+1]).start
	}
	return s.text[start:end]
}
