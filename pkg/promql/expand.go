// Package promql substitutes names into a PromQL query, so that each stays text. It is pure.
//
// It scans only strings, comments and brackets. The rest of the syntax is left to the server.
package promql

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// labelReplaceRegexIndex is the index of label_replace's regular expression among its arguments.
const labelReplaceRegexIndex = 4

// bracket is one that is open at the scanner's position.
type bracket struct {
	closing        byte
	isLabelReplace bool
	argumentIndex  int
}

type scanner struct {
	names map[string]string
	// code is the query so far without strings, comments and white space.
	code     []byte
	brackets []bracket
}

// Expand replaces each key of names, such as "{app}", with its value. A key must be inside a string. Its value is
// escaped for that string's quotes and, in a regular expression, matches only itself.
func Expand(query string, names map[string]string) (string, error) {
	s := scanner{names: names}
	var expanded strings.Builder
	for rest := query; rest != ""; {
		length, replacement, err := s.scanToken(rest)
		if err != nil {
			return "", err
		}
		expanded.WriteString(replacement)
		rest = rest[length:]
	}
	if len(s.brackets) > 0 {
		return "", usererror.New("the query lacks a closing %c", s.brackets[len(s.brackets)-1].closing).Hint(syntaxHint)
	}
	return expanded.String(), nil
}

const syntaxHint = "try the query in Prometheus; in YAML, a # after a space starts a comment unless the text is quoted"

// scanToken returns the length and the replacement of the string, comment or single byte that text starts with.
func (s *scanner) scanToken(text string) (length int, replacement string, err error) {
	switch text[0] {
	case '"', '\'', '`':
		length = measureString(text)
		if length == 0 {
			return 0, "", usererror.New("the query lacks a closing %c", text[0]).Hint(syntaxHint)
		}
		return length, s.expandString(text[:length]), nil
	case '#':
		comment, _, _ := strings.Cut(text, "\n")
		return len(comment), comment, nil
	case ' ', '\t', '\r', '\n':
		return 1, text[:1], nil
	default:
		return 1, text[:1], s.scanCode(text)
	}
}

// measureString returns the length, with both quotes, of the string that text starts with, or 0 if it does not end.
func measureString(text string) int {
	for index := 1; index < len(text); index++ {
		switch {
		case text[index] == text[0]:
			return index + 1
		case text[index] == '\\' && text[0] != '`':
			index++
		}
	}
	return 0
}

func (s *scanner) scanCode(text string) error {
	for placeholder := range s.names {
		if strings.HasPrefix(text, placeholder) {
			return usererror.New("the query has %s outside of a string, where a name would be read as PromQL", placeholder).
				Hint(`put it in a label's value, as in {job="%[1]s"} or {__name__="%[1]s_errors_total"}`, placeholder)
		}
	}
	last := len(s.brackets) - 1
	switch character := text[0]; character {
	case '(', '{', '[':
		closing := ")}]"[strings.IndexByte("({[", character)]
		s.brackets = append(s.brackets, bracket{closing: closing, isLabelReplace: s.follows("label_replace")})
	case ')', '}', ']':
		if last < 0 || s.brackets[last].closing != character {
			return usererror.New("the query has an unmatched %c", character).Hint(syntaxHint)
		}
		s.brackets = s.brackets[:last]
	case ',':
		if last >= 0 {
			s.brackets[last].argumentIndex++
		}
	}
	s.code = append(s.code, text[0])
	return nil
}

func (s *scanner) follows(token string) bool {
	return len(s.code) >= len(token) && string(s.code[len(s.code)-len(token):]) == token
}

func (s *scanner) isInRegex() bool {
	if s.follows("=~") || s.follows("!~") {
		return true
	}
	return slices.ContainsFunc(s.brackets, func(open bracket) bool {
		return open.isLabelReplace && open.argumentIndex == labelReplaceRegexIndex
	})
}

// expandString takes and returns a string with its quotes.
func (s *scanner) expandString(literal string) string {
	var pairs []string
	for _, placeholder := range slices.Sorted(maps.Keys(s.names)) {
		name := s.names[placeholder]
		if s.isInRegex() {
			name = regexp.QuoteMeta(name)
		}
		pairs = append(pairs, placeholder, name)
	}
	quote, content := literal[0], literal[1:len(literal)-1]
	if quote == '`' { // a raw string cannot contain its quote, so it becomes an interpreted one
		expanded := strings.NewReplacer(pairs...).Replace(content)
		if expanded == content {
			return literal
		}
		return strconv.Quote(expanded)
	}
	escaper := strings.NewReplacer(`\`, `\\`, "\n", `\n`, string(quote), `\`+string(quote))
	for index := 1; index < len(pairs); index += 2 {
		pairs[index] = escaper.Replace(pairs[index])
	}
	return strings.NewReplacer(pairs...).Replace(literal)
}
