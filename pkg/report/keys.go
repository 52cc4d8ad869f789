package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
)

// maxNamedApps is the number of apps up to which "all" is spelled out by name.
const maxNamedApps = 3

// printRowsWithKeys prints each row with the keys that changed for its app alone. Keys that changed for several apps
// follow once.
func printRowsWithKeys(w *textWriter, rows [][]string, differences []inspect.AppDifference) {
	linesByApps := groupKeyLines(differences)
	hasOwnKeys := func(rowIndex int) bool { return len(linesByApps.names[differences[rowIndex].App]) > 0 }
	w.writeChangeTable(rows, hasOwnKeys, func(rowIndex int) {
		if difference := differences[rowIndex]; len(difference.Changes) > 0 || difference.Note != "" {
			printKeyLines(w, "    ", linesByApps.names[difference.App])
		}
	})
	for _, appList := range linesByApps.keys {
		apps := strings.Split(appList, ",")
		if len(apps) == 1 {
			continue
		}
		if w.needsBlankLine = true; len(apps) == len(rows) && len(apps) > maxNamedApps {
			w.writeLine("in all %d:", len(apps))
		} else {
			w.writeList("in", apps, ":")
		}
		printKeyLines(w, "    ", linesByApps.names[appList])
	}
}

// printKeyLines counts the further keys of each operation separately, so that many additions cannot hide a removal.
func printKeyLines(w *textWriter, indent string, lines []string) {
	totalCounts, printedCounts := map[byte]int{}, map[byte]int{}
	for _, line := range lines {
		totalCounts[line[0]]++
	}
	for _, line := range lines {
		symbol := line[0]
		switch printedCounts[symbol]++; {
		case w.showAll || totalCounts[symbol] <= maxEqualLines || printedCounts[symbol] <= sampleLineCount:
			w.writeLine("%s%s", indent, line)
		case printedCounts[symbol] == sampleLineCount+1:
			w.writeLine(
				"%s%c and %d more keys; --show-all lists them", indent, symbol, totalCounts[symbol]-sampleLineCount,
			)
		}
	}
}

// groupKeyLines returns a line for each changed key, grouped by the comma-separated apps that have the change.
func groupKeyLines(differences []inspect.AppDifference) orderedGroups[string] {
	var appsByChange orderedGroups[document.Change]
	for _, difference := range differences {
		for _, change := range difference.Changes {
			appsByChange.add(change, difference.App)
		}
		if difference.Note != "" {
			appsByChange.add(document.Change{Note: difference.Note}, difference.App)
		}
	}
	var linesByApps orderedGroups[string]
	for _, change := range appsByChange.keys {
		line := map[document.Op]string{document.Added: "+ ", document.Changed: "~ ", document.Removed: "- "}[change.Op] + change.Path
		line += formatPublicValues(change)
		if change.OldType != "" {
			line += fmt.Sprintf("  (%s to %s)", change.OldType, change.NewType)
		}
		if change.Note != "" {
			line = strings.TrimSpace(line + "  (" + change.Note + ")")
		}
		linesByApps.add(strings.Join(appsByChange.names[change], ","), line)
	}
	return linesByApps
}

func formatPublicValues(change document.Change) string {
	switch {
	case change.Before == "" && change.After == "":
		return ""
	case change.Op == document.Changed: // one side can be an object, whose keys are not public
		return ": " + cmp.Or(change.Before, "{...}") + " -> " + cmp.Or(change.After, "{...}")
	default:
		return ": " + change.Before + change.After
	}
}
