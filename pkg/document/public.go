package document

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// maxPublicRunes is the length at which a public value is cut off.
const maxPublicRunes = 300

// PublicKeys decides which values of one app may be printed. Its methods are the only way from a value to output.
// The zero value allows none.
type PublicKeys struct {
	Patterns KeyPatterns
	// Rotating are the keys that are never public, with all that is below them.
	Rotating []Key
}

func (p PublicKeys) allows(name Name) bool {
	return p.Patterns.Match(name) && !slices.ContainsFunc(p.Rotating, func(key Key) bool {
		rotating := ParseName(key.String())
		_, isBelow := name.CutPrefix(rotating)
		_, isAbove := rotating.CutPrefix(name) // a list with a rotating item
		return isBelow || isAbove || rotating.Compact() == name.Compact()
	})
}

// FormatValue returns a leaf as JSON, with the credentials in its URLs masked, or "" if it is not public.
func (p PublicKeys) FormatValue(leaf *Binding) string {
	if !leaf.IsLeaf() || !p.allows(leaf.FullName()) {
		return ""
	}
	text := []rune(string(maskNode(leaf.toNode()).encode(nil)))
	if len(text) > maxPublicRunes {
		return string(text[:maxPublicRunes]) + "..."
	}
	return string(text)
}

// AddSettingValues sets the Value of each public key among the settings of value.
func (p PublicKeys) AddSettingValues(settings []Setting, value *Binding) {
	for index := range settings {
		settings[index].Value = p.formatKey(value, settings[index].Path)
	}
}

// formatKey is FormatValue for the key of value at a Change's or a Setting's path.
func (p PublicKeys) formatKey(value *Binding, keyPath string) string {
	if Key(keyPath).IsFile() {
		return ""
	}
	return p.FormatValue(value.FindName(ParseName(keyPath)))
}

// AddValues returns a copy of the difference between before and after, with both values of each public key.
func (p PublicKeys) AddValues(difference Difference, before, after payload.Payload) Difference {
	if len(p.Patterns) == 0 {
		return difference
	}
	// Without JSON, a variable's name does not tell which key it is. So only the keys of some JSON can be public.
	var templates []*Binding
	for _, content := range []payload.Payload{after, before} {
		if len(content.JSON.Reveal()) > 0 {
			templates = append(templates, BindValue(Value{Payload: content}, nil))
		}
	}
	if len(templates) == 0 {
		return difference
	}
	hasVariables := before.Projection.Format == naming.FormatEnv || after.Projection.Format == naming.FormatEnv
	variablePaths := listVariablePaths(templates)
	old, current := BindValue(Value{Payload: before}, templates[0]), BindValue(Value{Payload: after}, templates[0])
	difference.Changes = slices.Clone(difference.Changes)
	for index := range difference.Changes {
		change := &difference.Changes[index]
		keyPath := change.Path
		if hasVariables {
			keyPath = variablePaths[change.Path]
		}
		if change.Op != Added {
			change.Before = p.formatKey(old, keyPath)
		}
		if change.Op != Removed {
			change.After = p.formatKey(current, keyPath)
		}
	}
	return difference
}

// listVariablePaths returns the key path of each variable of the values.
func listVariablePaths(values []*Binding) map[string]string {
	paths := map[string]string{}
	for _, value := range slices.Backward(values) {
		for leaf := range value.Leaves() {
			paths[formatVariableName(leaf.listKeys())] = strings.Join(leaf.listKeys(), ".")
		}
	}
	return paths
}
