// Package templatepatch adds lines to a Helm template, so that a value reaches a list or the annotations of a pod
// template. It reads a template by its indentation, so each result must be proven by building. It performs no I/O.
package templatepatch

import (
	"regexp"
	"strings"
)

var (
	keyPattern = regexp.MustCompile(`^( *(?:- +)?)([A-Za-z]\w*):(?:\s+(.*))?$`)
	// controlPattern matches the keyword of an action that opens, divides or closes a block.
	controlPattern = regexp.MustCompile(`\{\{-?\s*(if|with|range|define|block|else|end)\b`)
)

// line is a line of a template.
type line struct {
	// text includes the line ending.
	text   string
	indent int
	// isYAML is false for a blank line, a comment, and a line that starts with an action.
	isYAML bool
	// key, keyColumn and value are set if the line starts an entry of a mapping.
	key, value string
	keyColumn  int
}

func parseLines(template []byte) []line {
	var lines []line
	for text := range strings.Lines(string(template)) {
		content := strings.TrimSpace(text)
		current := line{text: text, indent: len(text) - len(strings.TrimLeft(text, " "))}
		current.isYAML = content != "" && !strings.HasPrefix(content, "#") && !strings.HasPrefix(content, "{{")
		if match := keyPattern.FindStringSubmatch(strings.TrimRight(text, " \t\r\n")); match != nil {
			current.keyColumn, current.key = len(match[1]), match[2]
			if !strings.HasPrefix(match[3], "#") {
				current.value = match[3]
			}
		}
		lines = append(lines, current)
	}
	return lines
}

func (l line) listKeywords() []string {
	var keywords []string
	for _, match := range controlPattern.FindAllStringSubmatch(l.text, -1) {
		keywords = append(keywords, match[1])
	}
	return keywords
}

// endsMapping reports whether the line cannot be part of a mapping whose keys are at column.
func (l line) endsMapping(column int) bool {
	keywords := l.listKeywords()
	return l.isYAML && (l.indent < column || strings.HasPrefix(l.text, "---")) ||
		len(keywords) > 0 && keywords[0] == "define"
}

// mapping is the lines from start up to end, whose keys are at column.
type mapping struct {
	start, end, column int
	// newKeyIndex is the index before which a key can be added.
	newKeyIndex int
}

// findMapping returns the mapping that has the key at index.
func findMapping(lines []line, index int) mapping {
	found := mapping{start: index, end: index + 1, column: lines[index].keyColumn, newKeyIndex: index}
	isListItem := lines[index].indent < found.column
	for !isListItem && found.start > 0 && !lines[found.start-1].endsMapping(found.column) {
		found.start--
	}
	for found.end < len(lines) && !lines[found.end].endsMapping(found.column) {
		found.end++
	}
	return found
}

// findKeys returns the index of each line with this key. Branches of a condition can each have one.
func (m mapping) findKeys(lines []line, key string) []int {
	var indexes []int
	for index := m.start; index < m.end; index++ {
		if lines[index].key == key && lines[index].keyColumn == m.column {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// findConditionEnd returns the line that ends the condition which directly precedes the line at index. It returns -1
// if there is no such condition, or if it has an else.
func findConditionEnd(lines []line, index int) int {
	opening := lines[max(index-1, 0)].listKeywords()
	if len(opening) != 1 || opening[0] != "if" && opening[0] != "with" {
		return -1
	}
	depth := 0
	for ; index < len(lines); index++ {
		for _, keyword := range lines[index].listKeywords() {
			switch {
			case keyword == "end" && depth == 0:
				return index
			case keyword == "else" && depth == 0:
				return -1
			case keyword == "end":
				depth--
			case keyword != "else":
				depth++
			}
		}
	}
	return -1
}
