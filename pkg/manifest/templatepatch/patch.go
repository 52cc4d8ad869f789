package templatepatch

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const defaultIndent = 2

var indentCallPattern = regexp.MustCompile(`\bn?indent\s+(\d+)`)

// Insertion is lines, without line endings, to insert before the line at index.
type Insertion struct {
	index int
	lines []string
}

// AddField returns the insertions that add the content of expression to a field, which is env, envFrom, volumeMounts,
// volumes or annotations. They render nothing while expression is empty. It returns nil if the field's layout is not
// supported.
func (c Container) AddField(field, expression string) []Insertion {
	parent, isFound := c.findParent(field)
	if !isFound {
		return nil
	}
	formatToYAML := func(column int) string { return fmt.Sprintf("{{- toYaml . | nindent %d }}", column) }
	with, end := "{{- with "+expression+" }}", "{{- end }}"
	wholeField := indentLines(parent.column, with, field+":", "  "+formatToYAML(parent.column+defaultIndent), end)
	indexes := parent.findKeys(c.lines, field)
	if len(indexes) == 0 {
		return []Insertion{{parent.newKeyIndex, wholeField}}
	}
	var insertions []Insertion
	for _, index := range indexes {
		if value := c.lines[index].value; value != "" && !indentCallPattern.MatchString(value) {
			return nil
		}
		column := findChildColumn(c.lines, index)
		insertions = append(insertions, Insertion{index + 1, indentLines(column, with, formatToYAML(column), end)})
	}
	if endIndex := findConditionEnd(c.lines, indexes[0]); len(indexes) == 1 && endIndex >= 0 {
		elseBranch := slices.Concat(indentLines(parent.column, "{{- else }}"), wholeField)
		insertions = append(insertions, Insertion{endIndex, elseBranch})
	}
	return insertions
}

// findChildColumn returns the indentation of the content of the key at index.
func findChildColumn(lines []line, index int) int {
	keyColumn := lines[index].keyColumn
	for offset, current := range lines[index:] {
		if offset > 0 && current.isYAML {
			isItem := strings.HasPrefix(current.text[current.indent:], "- ")
			if current.indent > keyColumn || current.indent == keyColumn && isItem {
				return current.indent
			}
			break
		}
		if match := indentCallPattern.FindStringSubmatch(current.text); match != nil {
			if column, err := strconv.Atoi(match[1]); err == nil && column <= 2*keyColumn+8 {
				return column
			}
		}
	}
	return keyColumn + defaultIndent
}

func indentLines(column int, texts ...string) []string {
	lines := make([]string, len(texts))
	for index, text := range texts {
		lines[index] = strings.Repeat(" ", column) + text
	}
	return lines
}

// mergeInsertions returns at most one insertion for each index, in order.
func mergeInsertions(insertions []Insertion) []Insertion {
	var merged []Insertion
	compare := func(a, b Insertion) int { return a.index - b.index }
	for _, insertion := range slices.SortedStableFunc(slices.Values(insertions), compare) {
		if last := len(merged) - 1; last >= 0 && merged[last].index == insertion.index {
			merged[last].lines = slices.Concat(merged[last].lines, insertion.lines)
		} else {
			merged = append(merged, insertion)
		}
	}
	return merged
}

// Apply returns the template with the insertions, which get its line ending.
func Apply(template []byte, insertions []Insertion) []byte {
	lines := slices.Collect(strings.Lines(string(template)))
	ending := "\n"
	if strings.Contains(string(template), "\r\n") {
		ending = "\r\n"
	}
	for _, insertion := range slices.Backward(mergeInsertions(insertions)) {
		text := strings.Join(insertion.lines, ending) + ending
		if insertion.index > 0 && !strings.HasSuffix(lines[insertion.index-1], "\n") {
			text = ending + text
		}
		lines = slices.Insert(lines, insertion.index, text)
	}
	return []byte(strings.Join(lines, ""))
}

// FormatDiff returns the insertions as a unified diff. It omits context lines, which can contain secret values.
func FormatDiff(path string, insertions []Insertion) string {
	lines := []string{"--- a/" + path, "+++ b/" + path}
	addedCount := 0
	for _, insertion := range mergeInsertions(insertions) {
		start := insertion.index + addedCount + 1
		lines = append(lines, fmt.Sprintf("@@ -%d,0 +%d,%d @@", insertion.index, start, len(insertion.lines)))
		for _, text := range insertion.lines {
			lines = append(lines, "+"+text)
		}
		addedCount += len(insertion.lines)
	}
	return strings.Join(lines, "\n")
}
