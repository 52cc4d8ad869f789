// Package suggest finds the intended name for a misspelled one.
package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Normalize folds case and width, and removes separators and invisible characters.
func Normalize(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, width.Fold.String(name))
}

// IsWithinOneEdit reports whether a and b are equal, or differ by one insertion, deletion, substitution or adjacent
// transposition. An edit that involves a digit does not count: web1 and web2 are distinct apps.
func IsWithinOneEdit(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a)+len(b) > 8 || strings.ContainsFunc(a+b, unicode.IsDigit) {
		return false
	}
	x, y := []rune(a), []rune(b)
	isTransposition := len(x) == 2 && len(y) == 2 && x[0] == y[1] && x[1] == y[0]
	return len(x) <= 1 && len(y) <= 1 || isTransposition
}

// FindNearest returns up to three of the names, in order of edit distance from input.
func FindNearest(input string, names []string) []string {
	normalized := []rune(Normalize(input))
	distances := make(map[string]int, len(names))
	for _, name := range names {
		distances[name] = computeEditDistance(normalized, []rune(Normalize(name)))
	}
	sorted := slices.Clone(names)
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	sorted = slices.Compact(sorted)
	return sorted[:min(len(sorted), 3)]
}

// FormatNearest formats the result of FindNearest as a hint.
func FormatNearest(input string, names []string) string {
	nearest := FindNearest(input, names)
	if len(nearest) == 0 {
		return "there are none"
	}
	for i, name := range nearest {
		nearest[i] = strconv.Quote(name)
	}
	return "the nearest: " + strings.Join(nearest, ", ")
}

// computeEditDistance returns the Levenshtein distance.
func computeEditDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			replace := diagonal
			if a[i] != b[j] {
				replace++
			}
			diagonal, row[j+1] = row[j+1], min(replace, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
