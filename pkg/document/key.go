package document

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Key identifies the smallest part of an app's value that can change by itself. It is stored in the state.
//
// A leaf of the JSON is its key path, and an array is one leaf. A variable is its name after variablePrefix,
// and a file is its mount path. These cannot collide, because a key path quotes every such character.
type Key string

const (
	// FormatKey is the app's format, with its mount path.
	FormatKey Key = "(format)"
	// OrderKey is the order of the JSON's keys. It counts as changed only if nothing else does.
	OrderKey Key = "(order)"

	variablePrefix = "$"
)

// String returns the key as diff prints it.
func (k Key) String() string { return strings.TrimPrefix(string(k), variablePrefix) }

// IsFile reports whether the key is a mounted file.
func (k Key) IsFile() bool { return strings.HasPrefix(string(k), "/") }

// IsVariable reports whether the key is a variable of naming.FormatEnv.
func (k Key) IsVariable() bool { return strings.HasPrefix(string(k), variablePrefix) }

// HasContent reports whether the key is a part of the value, and not its format or its order.
func (k Key) HasContent() bool { return k != FormatKey && k != OrderKey }

// ToVariableKey returns the key of a key path's variable. Any other key is unchanged.
func (k Key) ToVariableKey() Key {
	if variable := k.toVariable(); variable != "" {
		return Key(variablePrefix + variable)
	}
	return k
}

// toPath returns nil unless the key is a part of the JSON.
func (k Key) toPath() path {
	if k.IsFile() || k.IsVariable() || !k.HasContent() {
		return nil
	}
	keyPath, _ := parseKeyPath(string(k))
	return keyPath
}

// toVariable returns the name that the key has in naming.FormatEnv, or "" if it has none.
func (k Key) toVariable() string {
	if k.IsVariable() {
		return k.String()
	}
	if keyPath := k.toPath(); keyPath != nil {
		return formatVariableName(keyPath)
	}
	return ""
}

// NewKey returns the key of a destination of a KeyMap, or of a mount path.
func NewKey(text string) Key {
	if keyPath := Key(text).toPath(); keyPath != nil {
		return Key(keyPath.String())
	}
	return Key(text)
}

// Covers reports whether other is k or is below it. A key path also covers its variable.
func (k Key) Covers(other Key) bool {
	if other.IsVariable() {
		return k.toVariable() == other.String()
	}
	rest, hasPrefix := strings.CutPrefix(string(other), string(k))
	return hasPrefix && (rest == "" || !k.IsFile() && (rest[0] == '.' || rest[0] == '['))
}

// IsMatchedBy reports whether query names the key or one of its ancestors, in any spelling that Spring accepts.
func (k Key) IsMatchedBy(query string) bool {
	switch {
	case query == k.String():
		return true
	case k.IsFile():
		return strings.HasPrefix(query, "/") && naming.IsPathBelow(string(k), query)
	case Key(query).IsFile():
		return false
	case k.IsVariable():
		variable := NewKey(query).toVariable()
		return variable != "" && strings.HasPrefix(k.String()+"_", variable+"_")
	case !k.HasContent():
		return "("+query+")" == string(k)
	default:
		return NewKey(query).Covers(k) || parsePropertyName(strings.Join(k.toPath(), ".")).isMatchedBy(query)
	}
}

// FormatKeys returns the distinct keys as diff prints them, sorted.
func FormatKeys(keys []Key) []string {
	names := make([]string, len(keys))
	for index, key := range keys {
		names[index] = key.String()
	}
	slices.Sort(names)
	return slices.Compact(names)
}
