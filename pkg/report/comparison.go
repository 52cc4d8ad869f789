package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
)

// printComparison prints the exceptions. isSelected also lists the keys without any, because they were asked for.
func printComparison(w *textWriter, comparison *profile.Comparison, isSelected bool) {
	if comparison == nil {
		return
	}
	exceptionCount := printStructure(w, comparison)
	w.needsBlankLine = true
	printSharedValues(w, comparison, isSelected || w.showAll)
	w.needsBlankLine = true
	tenants := formatCount(len(comparison.Tenants), "tenant")
	if exceptionCount == 0 {
		w.writeLine("%s with the same keys and types", tenants)
	} else {
		w.writeLine("%s; %d with other keys or types than the rest", tenants, exceptionCount)
	}
}

// printStructure prints each group of tenants that deviate in the same way, and returns the number of those tenants.
func printStructure(w *textWriter, comparison *profile.Comparison) (tenantCount int) {
	linesByTenant := map[string][]string{}
	for _, key := range comparison.Keys {
		addDeviations(linesByTenant, key)
	}
	var groups orderedGroups[string]
	for _, tenant := range comparison.Tenants {
		if lines := linesByTenant[tenant]; len(lines) > 0 {
			groups.add(strings.Join(lines, "\n"), tenant)
		}
	}
	for _, identity := range groups.keys {
		tenants := groups.names[identity]
		w.writeLine("%s:", w.formatTenants(tenants))
		printKeyLines(w, "    ", linesByTenant[tenants[0]])
	}
	return len(linesByTenant)
}

// addDeviations adds a line for each tenant that is in the minority.
func addDeviations(linesByTenant map[string][]string, key profile.KeyComparison) {
	add := func(tenants []string, symbol, description string) {
		for _, tenant := range tenants {
			linesByTenant[tenant] = append(linesByTenant[tenant], symbol+" "+formatKey(key)+"  "+description)
		}
	}
	var present []string
	for _, group := range key.Types {
		present = append(present, group.Tenants...)
	}
	if len(key.Missing) > len(present) {
		add(present, "+", "missing in "+formatCount(len(key.Missing), "other tenant"))
	} else {
		add(key.Missing, "-", "missing, and present in "+formatCount(len(present), "other tenant"))
	}
	usual := key.Types[0]
	for _, group := range key.Types[1:] {
		others := formatCount(len(usual.Tenants), "other tenant")
		add(group.Tenants, "~", fmt.Sprintf("%s, and %s in %s", group.Type, usual.Type, others))
	}
}

func formatKey(key profile.KeyComparison) string {
	switch {
	case len(key.Apps) == 0:
		return key.Path
	case len(key.Apps) > maxNamedApps:
		return key.Path + " (in " + formatCount(len(key.Apps), "app") + ")"
	default:
		return key.Path + " (in " + strings.Join(key.Apps, ", ") + ")"
	}
}

// printSharedValues prints the groups of each key whose value only some tenants share, and summarizes the other keys.
func printSharedValues(w *textWriter, comparison *profile.Comparison, listsAllKeys bool) {
	var equalKeys, distinctKeys []string
	var keysByGroups orderedGroups[string]
	for _, key := range comparison.Keys {
		isPublic := slices.ContainsFunc(key.Values, func(group profile.ValueGroup) bool { return group.Value != "" })
		isEqual, isDistinct := len(key.Values) == 1, len(key.Values[0].Tenants) == 1
		showsValues := isPublic && (listsAllKeys || isDistinct && len(key.Values) <= maxEqualLines)
		switch {
		case showsValues || !isEqual && !isDistinct:
			keysByGroups.add(strings.Join(w.formatValueGroups(key.Values, listsAllKeys), "\n"), formatKey(key))
		case isEqual && isDistinct: // only one tenant has the key
		case isEqual:
			equalKeys = append(equalKeys, formatKey(key))
		default:
			distinctKeys = append(distinctKeys, formatKey(key))
		}
	}
	for _, lines := range keysByGroups.keys {
		w.writeLine("%s:", formatNames(keysByGroups.names[lines], listsAllKeys))
		for line := range strings.SplitSeq(lines, "\n") {
			w.writeLine("    %s", line)
		}
	}
	w.needsBlankLine = true
	if len(distinctKeys) > 0 {
		w.writeLine("another value in each tenant: %s", formatNames(distinctKeys, listsAllKeys))
	}
	if len(equalKeys) > 0 {
		w.writeLine("one value wherever it is set: %s", formatNames(equalKeys, listsAllKeys))
	}
}

// formatValueGroups returns a line for each group. The tenants with a value of their own share one, unless it is shown.
func (w *textWriter) formatValueGroups(groups []profile.ValueGroup, listsAllValues bool) []string {
	var lines, singles []string
	for _, group := range groups {
		hasOwnLine := listsAllValues || len(groups) <= maxEqualLines || len(group.Tenants) > 1
		switch {
		case group.Value != "" && hasOwnLine:
			lines = append(lines, group.Value+" in "+w.formatTenants(group.Tenants))
		case len(group.Tenants) > 1:
			lines = append(lines, "one value in "+w.formatTenants(group.Tenants))
		default:
			singles = append(singles, group.Tenants...)
		}
	}
	if omittedCount := len(lines) - sampleLineCount; len(lines) > maxEqualLines && !listsAllValues {
		lines = append(lines[:sampleLineCount], fmt.Sprintf("and %d more groups; --key lists them", omittedCount))
	}
	if len(singles) > 0 {
		lines = append(lines, "a value of its own in "+w.formatTenants(singles))
	}
	return lines
}

func (w *textWriter) formatTenants(tenants []string) string {
	if w.showAll || len(tenants) <= maxEqualLines {
		return strings.Join(tenants, ", ")
	}
	return fmt.Sprintf("%d tenants (%s, ...)", len(tenants), strings.Join(tenants[:maxNamedTenants], ", "))
}

func formatNames(names []string, listsAll bool) string {
	if listsAll {
		return strings.Join(names, ", ")
	}
	return wording.FormatList(names)
}
