package document

import (
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// Replace returns v with the content that donor has at keys. A key that donor lacks is removed. The other keys keep
// their order, and an inserted key follows the one that precedes it in donor.
//
// If the result has the content of donor, it is donor, with its bytes and its hash.
//
// A Secret in naming.FormatEnv does not contain the nesting of its keys. If the result needs it, it is taken from the
// other value, and then from templates.
func (v KeyedValue) Replace(keys []Key, donor KeyedValue, templates ...KeyedValue) KeyedValue {
	format := v.Projection.AppFormat
	if donor.hasFormat() && (!v.hasFormat() || slices.Contains(keys, FormatKey)) {
		format = donor.Projection.AppFormat
	}
	var content payload.Payload
	var tree *node
	if format.Format == naming.FormatEnv {
		content = encodeVariables(v.replaceVariables(keys, donor))
	} else if tree = v.replaceMembers(keys, donor, templates); tree != nil {
		content = payload.Payload{Projection: naming.Projection{AppFormat: format}, JSON: encodeJSON(tree)}
	}
	content = attachFiles(content, v.replaceFiles(keys, donor))
	if content.IsEmpty() {
		return KeyedValue{}
	}
	result := newKeyedValue(NewValue(content), tree)
	if result.HasSameContent(donor) {
		return donor
	}
	return result
}

// HasSameContent reports whether the values differ at most in the order of their keys.
func (v KeyedValue) HasSameContent(other KeyedValue) bool {
	return v.Hash == other.Hash || slices.Equal(v.ListChangedKeys(other), []Key{OrderKey})
}

// NeedsTemplate reports whether Replace must recover the nesting of variables that donor does not have.
func (v KeyedValue) NeedsTemplate(keys []Key, donor KeyedValue) bool {
	if !v.lacksJSON() || !donor.hasFormat() || donor.isEnv() || !slices.Contains(keys, FormatKey) {
		return false
	}
	return slices.ContainsFunc(v.Projection.Variables, func(name string) bool {
		key := Key(variablePrefix + name)
		return !donor.Has(key) && !slices.Contains(keys, key)
	})
}

func (v KeyedValue) replaceVariables(keys []Key, donor KeyedValue) map[string]sensitive.Bytes {
	var names []string
	for _, key := range keys {
		names = append(names, key.toVariable())
	}
	return replaceEntries(v.listVariables(), donor.listVariables(), names)
}

func (v KeyedValue) replaceFiles(keys []Key, donor KeyedValue) map[string]sensitive.Bytes {
	var mountPaths []string
	for _, key := range keys {
		mountPaths = append(mountPaths, string(key))
	}
	return replaceEntries(listFiles(v.Payload), listFiles(donor.Payload), mountPaths)
}

func replaceEntries(base, donor map[string]sensitive.Bytes, names []string) map[string]sensitive.Bytes {
	entries := map[string]sensitive.Bytes{}
	maps.Copy(entries, base)
	for _, name := range names {
		if content, isPresent := donor[name]; isPresent {
			entries[name] = content
		} else {
			delete(entries, name)
		}
	}
	return entries
}

// replaceMembers returns nil if no key remains.
func (v KeyedValue) replaceMembers(keys []Key, donor KeyedValue, templates []KeyedValue) *node {
	baseTree := v.getTree(append([]KeyedValue{donor}, templates...))
	donorTree := donor.getTree(append([]KeyedValue{v}, templates...))
	selected, variables := &pathSet{}, map[string]bool{}
	for _, key := range keys {
		if key.IsVariable() {
			variables[key.String()] = true
		} else if keyPath := key.toPath(); keyPath != nil {
			selected.add(keyPath)
		}
	}
	for _, tree := range []*node{baseTree, donorTree} {
		if len(variables) == 0 {
			break
		}
		tree.visitMembers(nil, func(keyPath path, n *node) {
			if len(n.members) == 0 && variables[formatVariableName(keyPath)] {
				selected.add(keyPath)
			}
		})
	}
	if tree := overlay(baseTree, donorTree, selected); tree != nil && len(tree.members) > 0 {
		return tree
	}
	return nil
}

// getTree returns the value's JSON. Variables are nested as in the first template that has each, and otherwise as
// Spring reads them.
func (v KeyedValue) getTree(templates []KeyedValue) *node {
	if !v.lacksJSON() {
		return v.tree
	}
	root, remaining := &node{kind: kindObject}, maps.Clone(v.listVariables())
	insert := func(keyPath path, leaf *node) bool {
		parent := root
		for _, name := range keyPath[:len(keyPath)-1] {
			parent = parent.findMember(name)
		}
		return parent.findMember(keyPath[len(keyPath)-1]) == nil && root.insert(keyPath, leaf)
	}
	for index, template := range templates {
		template.tree.visitMembers(nil, func(keyPath path, leaf *node) {
			name := formatVariableName(keyPath)
			text, isSet := remaining[name]
			switch {
			case len(leaf.members) > 0:
			case isSet && insert(keyPath, parseVariable(text, leaf)):
				delete(remaining, name)
			case leaf.kind == kindNull && index == 0: // a null has no variable
				insert(keyPath, leaf)
			}
		})
	}
	for _, name := range slices.Sorted(maps.Keys(remaining)) {
		leaf := parseVariable(remaining[name], &node{kind: kindString})
		keyPath := path(strings.Split(strings.ToLower(name), "_"))
		if slices.Contains(keyPath, "") || formatVariableName(keyPath) != name || !insert(keyPath, leaf) {
			insert(path{name}, leaf)
		}
	}
	return root
}

// parseVariable returns a new node for a variable's text. It is a string, unless template is not and the text is JSON.
func parseVariable(text sensitive.Bytes, template *node) *node {
	if template.kind != kindString {
		wrapped := parseValue(sensitive.New(slices.Concat([]byte(`{"":`), text.Reveal(), []byte("}"))))
		if wrapped != nil && len(wrapped.members) == 1 && wrapped.members[0].value.kind != kindString {
			return wrapped.members[0].value
		}
	}
	return &node{kind: kindString, scalar: appendString(nil, string(text.Reveal()))}
}
