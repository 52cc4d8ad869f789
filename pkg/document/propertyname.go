package document

import (
	"slices"
	"strings"
	"unicode"
)

// element is one part of a property name: the text between two dots, or between a pair of brackets.
type element struct {
	text      string
	isIndexed bool
}

// propertyName is a flattened key, split as Spring Boot's ConfigurationPropertyName splits it.
type propertyName []element

// parsePropertyName splits at dots and brackets. Dots and nested brackets inside brackets are literal, and empty
// elements are omitted.
func parsePropertyName(text string) propertyName {
	name := make(propertyName, 0, strings.Count(text, ".")+1)
	start, depth := 0, 0
	endElement := func(end int, isIndexed bool) {
		if end > start {
			name = append(name, element{text[start:end], isIndexed})
		}
		start = end + 1
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[':
			depth++
			if depth == 1 {
				endElement(i, false)
			}
		case c == ']' && depth > 0:
			depth--
			if depth == 0 {
				endElement(i, true)
			}
		case c == '.' && depth == 0:
			endElement(i, false)
		}
	}
	endElement(len(text), false)
	return name
}

// keepAlphanumerics returns the letters, in lowercase, and the digits of text. Spring also drops non-ASCII letters.
// They are kept here because only a lookup by exact name can read such a key, and that lookup distinguishes them.
func keepAlphanumerics(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z': // the common case
			return r
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		default:
			return -1
		}
	}, text)
}

// getUniformText returns the form in which the Binder compares the element: case and punctuation count only inside
// brackets. An element with no letter or digit, such as "*", is compared literally.
func (e element) getUniformText() string {
	if !e.isIndexed {
		if uniform := keepAlphanumerics(e.text); uniform != "" {
			return uniform
		}
	}
	return e.text
}

// isListIndex reports whether the element makes its parent a list. The Binder also reads a.0 as a[0];
// other unbracketed numbers, such as status.404, are map keys unless index 0 exists too.
func (e element) isListIndex() bool {
	return e.text == "0" || e.isIndexed && strings.Trim(e.text, "0123456789") == ""
}

// countCommonElements returns the length of the prefix that the Binder considers equal in both names.
func (n propertyName) countCommonElements(other propertyName) int {
	count := 0
	for count < min(len(n), len(other)) {
		if n[count] != other[count] && n[count].getUniformText() != other[count].getUniformText() {
			break
		}
		count++
	}
	return count
}

// isSameProperty reports whether both names can bind to one property: they are equal to the Binder,
// or they are one key of a Map, such as m[a.b] and m.a.b.
func (n propertyName) isSameProperty(other propertyName) bool {
	count := n.countCommonElements(other)
	if count < min(len(n), len(other)) {
		// Most unequal names differ in their next element already, which avoids formatting the rest.
		a, b := n[count:count+1].formatMapKey(), other[count:count+1].formatMapKey()
		if !strings.HasPrefix(a+".", b+".") && !strings.HasPrefix(b+".", a+".") {
			return false
		}
	}
	return n[count:].formatMapKey() == other[count:].formatMapKey()
}

// formatMapKey returns the key that MapBinder derives from the elements below a Map.
func (n propertyName) formatMapKey() string {
	parts := make([]string, len(n))
	for i, e := range n {
		parts[i] = e.text
		if !e.isIndexed && keepAlphanumerics(e.text) != "" {
			parts[i] = strings.Map(func(r rune) rune {
				if r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) {
					return r
				}
				return -1
			}, e.text)
		}
	}
	return strings.Join(parts, ".")
}

// isMatchedBy reports whether key names this property, one of its ancestors or one of its list items,
// in any spelling that Spring accepts.
func (n propertyName) isMatchedBy(key string) bool {
	query := parsePropertyName(key)
	count := n.countCommonElements(query)
	isAncestorOrSelf := count == len(query)
	selectsListItem := !isAncestorOrSelf && count == len(n) && query[count].isListIndex()
	if count > 0 && (isAncestorOrSelf || selectsListItem) || n.isSameProperty(query) {
		return true
	}
	// In an environment variable, an underscore separates either two elements or two words.
	remainder := keepAlphanumerics(key)
	if strings.Contains(key, ".") || !strings.Contains(key, "_") {
		return false
	}
	isPrefix := true
	return slices.ContainsFunc(n, func(e element) bool {
		if isPrefix {
			remainder, isPrefix = strings.CutPrefix(remainder, keepAlphanumerics(e.text))
		}
		return isPrefix && remainder == ""
	})
}
