package document

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Wildcard is the element of a Name that stands for any element.
const Wildcard = "*"

// Name is a property name in the form in which Spring compares it: its elements, without case and punctuation.
type Name []string

// ParseName splits text at dots and brackets. A key in brackets may be quoted, as in a key path.
func ParseName(text string) Name {
	elements := splitName(text)
	name := make(Name, len(elements))
	for index, e := range elements {
		name[index] = e.getUniformText()
	}
	return name
}

// ListSpellings returns each element of ParseName as text spells it.
func ListSpellings(text string) []string {
	var spellings []string
	for _, e := range splitName(text) {
		spellings = append(spellings, e.text)
	}
	return spellings
}

func splitName(text string) propertyName {
	if strings.Contains(text, `["`) {
		if keyPath, isValid := parseKeyPath(text); isValid {
			text = strings.Join(keyPath, ".")
		}
	}
	return parsePropertyName(text)
}

// String joins the elements with dots.
func (n Name) String() string { return strings.Join(n, ".") }

// Compact returns the letters and digits of the name. They are the same for a key and for its variable.
func (n Name) Compact() string { return keepAlphanumerics(strings.Join(n, "")) }

// CutPrefix returns the elements after prefix, and whether n starts with it.
func (n Name) CutPrefix(prefix Name) (rest Name, hasPrefix bool) {
	if len(prefix) > len(n) || !slices.Equal(n[:len(prefix)], prefix) {
		return nil, false
	}
	return n[len(prefix):], true
}

// KeyPatterns select keys by name. An element "*" matches any one element, and at the end also everything below it.
type KeyPatterns []Name

// ParseKeyPatterns rejects a pattern that could select other keys than its author expects.
func ParseKeyPatterns(texts []string) (KeyPatterns, error) {
	var patterns KeyPatterns
	for _, text := range texts {
		name := ParseName(text)
		literals := slices.DeleteFunc(slices.Clone(name), func(e string) bool { return e == Wildcard })
		switch {
		case Key(text).IsFile():
			return nil, usererror.New("%q is a file, not a key", text).Hint("list only keys of the document")
		case len(literals) == 0:
			return nil, usererror.New("%q names no key", text).Hint(`write it like datasource.url or "feature.*"`)
		case strings.Count(text, Wildcard) != len(name)-len(literals):
			return nil, usererror.New("%q has * inside an element", text).
				Hint(`* stands for a whole element, as in "feature.*"`)
		}
		patterns = append(patterns, name)
	}
	return patterns, nil
}

// Match reports whether any pattern selects the name.
func (p KeyPatterns) Match(name Name) bool {
	return slices.ContainsFunc(p, func(pattern Name) bool {
		compared := name
		if pattern[len(pattern)-1] == Wildcard {
			compared = name[:min(len(name), len(pattern))]
		}
		return slices.EqualFunc(pattern, compared, func(a, b string) bool { return a == b || a == Wildcard })
	})
}
