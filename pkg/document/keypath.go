package document

import (
	"strconv"
	"strings"
)

// parseKeyPath is the inverse of path.String, except that an unquoted key may contain any character but dots and
// brackets.
func parseKeyPath(text string) (keyPath path, isValid bool) {
	for rest := text; rest != ""; {
		var key string
		if inner, isQuoted := strings.CutPrefix(rest, "["); isQuoted {
			quoted, err := strconv.QuotedPrefix(inner)
			rest, isQuoted = strings.CutPrefix(inner[len(quoted):], "]")
			if err != nil || !isQuoted {
				return nil, false
			}
			key, _ = strconv.Unquote(quoted) // QuotedPrefix has validated it
		} else {
			var hasDot bool
			rest, hasDot = strings.CutPrefix(rest, ".")
			if hasDot != (len(keyPath) > 0) {
				return nil, false
			}
			end := strings.IndexAny(rest+".", ".[]")
			key, rest = rest[:end], rest[end:]
			if key == "" {
				return nil, false
			}
		}
		keyPath = append(keyPath, key)
	}
	return keyPath, len(keyPath) > 0 && len(keyPath) <= MaxDepth && len(text) <= MaxPathBytes
}

// findMember returns the value of the object's key, or nil. n may be nil or of any kind.
func (n *node) findMember(name string) *node {
	if n == nil {
		return nil
	}
	for _, entry := range n.members {
		if entry.name == name {
			return entry.value
		}
	}
	return nil
}
