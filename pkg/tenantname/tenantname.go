// Package tenantname finds the names of tenants in text. It is pure.
//
// Text names a tenant if it has the name as whole words, in any case and with any separator: tenant-a is named by
// db_Tenant_A, and not by tenant-ab. Where two names overlap, as acme and acme-eu do, the longer one counts.
package tenantname

import (
	"regexp"
	"slices"
	"strings"
)

const separator = '-'

// Set is the names of a fleet. It is immutable, and the zero value is empty.
type Set struct {
	// normalized is sorted.
	normalized []string
}

// NewSet returns the set of names.
func NewSet(names []string) Set {
	normalized := make([]string, len(names))
	for index, name := range names {
		normalized[index] = normalize(name)
	}
	slices.Sort(normalized)
	return Set{slices.Compact(normalized)}
}

// Matcher finds one tenant's name, and those of the rest of its fleet.
type Matcher struct {
	Name  string
	Fleet Set
}

// Mentions counts the names in a text.
type Mentions struct{ Own, Other int }

// CountMentions returns how often text names the tenant, and how often another one.
func (m Matcher) CountMentions(text string) Mentions {
	var mentions Mentions
	own := normalize(m.Name)
	m.visitNames(text, func(_ int, name string) {
		if name == own {
			mentions.Own++
		} else {
			mentions.Other++
		}
	})
	return mentions
}

// FormatPattern returns a regular expression for the tenant's name. Match it against the result of MaskLongerNames.
func (m Matcher) FormatPattern() string {
	return "(?i:" + strings.ReplaceAll(regexp.QuoteMeta(normalize(m.Name)), "-", "[^[:alnum:]]") + ")"
}

// MaskLongerNames overwrites each name of another tenant that contains this tenant's, such as tenant-10 for tenant-1.
func (m Matcher) MaskLongerNames(text string) string {
	masked, own := []byte(text), normalize(m.Name)
	m.visitNames(text, func(start int, name string) {
		if name != own && strings.Contains(name, own) {
			copy(masked[start:], strings.Repeat("x", len(name)))
		}
	})
	return string(masked)
}

// Generalize replaces the tenant's name with {tenant}, so that equal text about several tenants becomes equal.
func Generalize(text, tenant string) string {
	var generalized strings.Builder
	end := 0
	Matcher{Name: tenant}.visitNames(text, func(start int, name string) {
		generalized.WriteString(text[end:start] + "{tenant}")
		end = start + len(name)
	})
	return generalized.String() + text[end:]
}

// visitNames calls visit with the offset and the normalized form of each name in text.
func (m Matcher) visitNames(text string, visit func(start int, name string)) {
	text = normalize(text)
	own := Set{[]string{normalize(m.Name)}}
	for start := 0; start < len(text); {
		rest := text[start:]
		length := max(m.Fleet.measureLongestName(rest), own.measureLongestName(rest))
		if length > 0 {
			visit(start, rest[:length])
		}
		start += findWordEnd(rest, length) + 1
	}
}

// measureLongestName returns the length of the longest name that text starts with, or 0.
func (s Set) measureLongestName(text string) (length int) {
	for end := findWordEnd(text, 0); end > 0; end = findWordEnd(text, end+1) {
		index, isName := slices.BinarySearch(s.normalized, text[:end])
		if isName {
			length = end
		}
		if end == len(text) || index == len(s.normalized) || !strings.HasPrefix(s.normalized[index], text[:end]) {
			break
		}
	}
	return length
}

func findWordEnd(text string, start int) int {
	if length := strings.IndexByte(text[start:], separator); length >= 0 {
		return start + length
	}
	return len(text)
}

// normalize keeps the length of text, so that offsets apply to both.
func normalize(text string) string {
	normalized := []byte(text)
	for index, char := range normalized {
		switch {
		case 'A' <= char && char <= 'Z':
			normalized[index] += 'a' - 'A'
		case 'a' <= char && char <= 'z', '0' <= char && char <= '9':
		default:
			normalized[index] = separator
		}
	}
	return string(normalized)
}
