package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
)

const (
	// lineWidth is the column at which lists of names wrap.
	lineWidth = 100
	// maxEqualLines is the number of equal changes up to which each gets a line.
	maxEqualLines = 8
	// sampleLineCount is how many of a longer list of keys are printed.
	sampleLineCount = 5
)

// textWriter accumulates lines. It escapes everything that is formatted into it, because most of that comes from users.
type textWriter struct {
	text     strings.Builder
	useColor bool
	showAll  bool
	// omitsTenantNames leaves out Secret names and paths, so that equal changes of several tenants produce equal text.
	omitsTenantNames bool
	// needsBlankLine inserts a blank line before any further text.
	needsBlankLine bool
}

func (w *textWriter) writeLine(format string, args ...any) {
	if w.needsBlankLine && w.text.Len() > 0 {
		w.text.WriteByte('\n')
	}
	w.needsBlankLine = false
	text := terminal.Escape(strings.TrimRight(fmt.Sprintf(format, args...), " "))
	if trimmed := strings.TrimLeft(text, " "); w.useColor && len(trimmed) > 1 && trimmed[1] == ' ' {
		if code, isMarked := map[byte]string{'+': "32", '~': "33", '-': "31", '!': "1;31"}[trimmed[0]]; isMarked {
			text = "\x1b[" + code + "m" + text + "\x1b[0m"
		}
	}
	w.text.WriteString(text + "\n")
}

// writeList writes a label, the names and a suffix, or nothing if there are no names.
func (w *textWriter) writeList(label string, names []string, suffix string) {
	text := label
	for index, name := range names {
		if name += ","; index == len(names)-1 {
			name = names[index] + suffix
		}
		if index > 0 && len(text)+len(name) >= lineWidth {
			w.writeLine("%s", text)
			text = strings.Repeat(" ", len(label)-len(strings.TrimLeft(label, " "))+1)
		}
		text += " " + name
	}
	if len(names) > 0 {
		w.writeLine("%s", text)
	}
}

// formatKeys counts all but the first few keys, unless all are to be shown.
func (w *textWriter) formatKeys(keys []string) string {
	if w.showAll {
		return strings.Join(keys, ", ")
	}
	return wording.FormatList(keys)
}

// writeTable writes rows in aligned columns. Unless afterRow is nil, it is called after each row.
func (w *textWriter) writeTable(rows [][]string, afterRow func(rowIndex int)) {
	var widths []int
	for _, row := range rows {
		for column, cell := range row {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], len([]rune(cell)))
		}
	}
	for rowIndex, row := range rows {
		var text strings.Builder
		for column, cell := range row {
			if widths[column] > 0 {
				fmt.Fprintf(&text, "%-*s  ", widths[column], cell)
			}
		}
		if w.writeLine("%s", text.String()); afterRow != nil {
			afterRow(rowIndex)
		}
	}
}

// writeChangeTable writes rows of a symbol with an app, a name, and a description. Many rows
// with the same symbol and description become one list of apps, except those that have details.
func (w *textWriter) writeChangeTable(
	rows [][]string,
	hasDetails func(rowIndex int) bool,
	afterRow func(rowIndex int),
) {
	type change struct{ symbol, description string }
	var appsByChange orderedGroups[change]
	changes := make([]change, len(rows))
	for rowIndex, row := range rows {
		if symbol, app, _ := strings.Cut(row[0], " "); !w.showAll && !hasDetails(rowIndex) {
			changes[rowIndex] = change{symbol, row[2]}
			appsByChange.add(changes[rowIndex], app)
		}
	}
	var separateRows [][]string
	var separateIndexes []int
	for rowIndex, row := range rows {
		if len(appsByChange.names[changes[rowIndex]]) <= maxEqualLines {
			separateRows, separateIndexes = append(separateRows, row), append(separateIndexes, rowIndex)
		}
	}
	w.writeTable(separateRows, func(index int) { afterRow(separateIndexes[index]) })
	for _, key := range appsByChange.keys {
		if apps := slices.Compact(appsByChange.names[key]); len(appsByChange.names[key]) > maxEqualLines {
			w.writeList(fmt.Sprintf("%s %s %s:", key.symbol, formatCount(len(apps), "app"), key.description), apps, "")
		}
	}
}

func formatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(count) + " " + noun + "s"
}

// orderedGroups collects names by key, and keeps the keys in insertion order.
type orderedGroups[K comparable] struct {
	keys  []K
	names map[K][]string
}

func (g *orderedGroups[K]) add(key K, name string) {
	if g.names == nil {
		g.names = map[K][]string{}
	}
	if g.names[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.names[key] = append(g.names[key], name)
}
