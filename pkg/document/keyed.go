package document

import (
	"bytes"
	"fmt"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// KeyedValue is an app's value, indexed by key. It is immutable. The zero value means no config.
type KeyedValue struct {
	Value
	// tree is nil if the value has no JSON: it has only files, or it was read from a Secret in naming.FormatEnv.
	tree *node
	// nodes has every node of tree that is not inside an array.
	nodes map[Key]*node
	// getVariables returns the variables that the value has in naming.FormatEnv, or would have.
	getVariables func() map[string]sensitive.Bytes
}

// Format implements fmt.Formatter, so that no verb prints the parsed content.
func (KeyedValue) Format(state fmt.State, _ rune) { fmt.Fprint(state, "[redacted]") }

// IndexKeys parses a value, which must have its payload.
func IndexKeys(value Value) KeyedValue {
	if len(value.JSON.Reveal()) == 0 {
		return newKeyedValue(value, nil)
	}
	return newKeyedValue(value, parseValue(value.JSON))
}

// IndexKeys indexes value, which must be the app's result of Resolve. The result can tell which tier set each key.
func (s Stack) IndexKeys(app string, value Value) KeyedValue {
	if len(value.JSON.Reveal()) == 0 {
		return newKeyedValue(value, nil)
	}
	return newKeyedValue(value, s.mergeTiers(app))
}

// IndexKeys returns the keys that the document alone gives the app. It has none if the document has an error.
func (d *Document) IndexKeys(app string) KeyedValue {
	if d.common == nil || d.findings.list.Err() != nil {
		return KeyedValue{}
	}
	tree := d.mergeLayers(app)
	return newKeyedValue(NewValue(payload.Payload{JSON: encodeJSON(tree)}), tree)
}

// IndexKeys returns a value that has nothing but the app's mounts of the file. It is empty if one is invalid,
// because files such as a certificate and its key work only together.
func (f File) IndexKeys(app string) KeyedValue {
	files, findings := map[string]sensitive.Bytes{}, &collector{}
	for _, mountPath := range f.MountPaths[app] {
		files[mountPath], _ = f.extract(app, mountPath, findings)
	}
	if findings.list.Err() != nil {
		files = nil
	}
	return newKeyedValue(NewValue(attachFiles(payload.Payload{}, files)), nil)
}

func newKeyedValue(value Value, tree *node) KeyedValue {
	keyed := KeyedValue{Value: value, tree: tree, nodes: map[Key]*node{}}
	keyed.getVariables = sync.OnceValue(func() map[string]sensitive.Bytes { return listVariables(value.Payload) })
	tree.visitMembers(nil, func(keyPath path, n *node) { keyed.nodes[Key(keyPath.String())] = n })
	return keyed
}

// visitMembers calls visit for every member below n, in document order. n may be nil.
func (n *node) visitMembers(keyPath path, visit func(path, *node)) {
	if n == nil {
		return
	}
	for _, entry := range n.members {
		childPath := append(keyPath, entry.name) //nolint:gocritic // the traversal shares one stack
		visit(childPath, entry.value)
		entry.value.visitMembers(childPath, visit)
	}
}

// hasFormat is false for an app that has no config, or only files.
func (v KeyedValue) hasFormat() bool { return !v.IsEmpty() && v.Projection.Format != naming.FormatNone }

func (v KeyedValue) isEnv() bool { return v.Projection.Format == naming.FormatEnv }

func (v KeyedValue) listVariables() map[string]sensitive.Bytes {
	if v.getVariables == nil {
		return nil
	}
	return v.getVariables()
}

// GetContent returns what the value has at the key, in a form that is only good for comparing. It is empty if the key
// is absent. All objects are equal, because their members are keys of their own. A key whose ancestor has been replaced
// by a scalar or an array has content too, so that it differs from a key that is merely absent.
func (v KeyedValue) GetContent(key Key) sensitive.Bytes {
	switch {
	case key == FormatKey && v.hasFormat():
		return sensitive.New([]byte(v.Projection.Describe()))
	case key == OrderKey:
		var order []byte
		v.tree.visitMembers(nil, func(keyPath path, _ *node) { order = fmt.Appendln(order, keyPath) })
		return sensitive.New(order)
	case key.IsFile():
		return getEntryContent(v.Entries, naming.FormatFileKey(string(key)))
	case key.IsVariable():
		return getEntryContent(v.listVariables(), key.String())
	}
	if n := v.nodes[key]; n != nil && n.kind == kindObject {
		return sensitive.New([]byte("{}"))
	} else if n != nil {
		return sensitive.New(n.encode(nil))
	}
	keyPath := key.toPath()
	for length := len(keyPath) - 1; length > 0; length-- {
		if ancestor := v.nodes[Key(keyPath[:length].String())]; ancestor != nil && ancestor.kind != kindObject {
			return sensitive.New(ancestor.encode([]byte("below ")))
		}
	}
	return sensitive.Bytes{}
}

// getEntryContent distinguishes an empty entry from an absent one.
func getEntryContent(entries map[string]sensitive.Bytes, name string) sensitive.Bytes {
	content, isPresent := entries[name]
	if !isPresent {
		return sensitive.Bytes{}
	}
	return sensitive.New(slices.Concat([]byte("="), content.Reveal()))
}

// Has reports whether the value has the key as a leaf, a variable or a file.
func (v KeyedValue) Has(key Key) bool {
	if key.toPath() == nil {
		return len(v.GetContent(key).Reveal()) > 0
	}
	return v.nodes[key] != nil && len(v.nodes[key].members) == 0
}

// IsEqualAt reports whether both values have the same content at the key.
func (v KeyedValue) IsEqualAt(other KeyedValue, key Key) bool {
	key = other.NormalizeKey(v.NormalizeKey(key))
	return bytes.Equal(v.GetContent(key).Reveal(), other.GetContent(key).Reveal())
}

// NormalizeKey returns the key under which the value has the key's content: its variable, if the value has no JSON.
func (v KeyedValue) NormalizeKey(key Key) Key {
	if v.lacksJSON() {
		return key.ToVariableKey()
	}
	return key
}

func (v KeyedValue) lacksJSON() bool { return v.isEnv() && v.tree == nil }

// ListChangedKeys returns the sorted keys at which v and earlier differ.
// They are variables if either value is in naming.FormatEnv.
func (v KeyedValue) ListChangedKeys(earlier KeyedValue) []Key {
	asVariables := v.isEnv() || earlier.isEnv()
	keys := slices.Concat(v.listKeys(asVariables), earlier.listKeys(asVariables))
	if v.hasFormat() && earlier.hasFormat() {
		keys = append(keys, FormatKey)
	}
	slices.Sort(keys)
	keys = slices.DeleteFunc(slices.Compact(keys), func(key Key) bool {
		return bytes.Equal(v.GetContent(key).Reveal(), earlier.GetContent(key).Reveal())
	})
	if len(keys) == 0 && v.Hash != earlier.Hash {
		return []Key{OrderKey}
	}
	return keys
}

// ListKeys returns the leaves of the JSON, and the files, sorted.
func (v KeyedValue) ListKeys() []Key { return slices.Sorted(slices.Values(v.listKeys(false))) }

func (v KeyedValue) listKeys(asVariables bool) []Key {
	var keys []Key
	for _, mountPath := range v.Projection.Files {
		keys = append(keys, Key(mountPath))
	}
	if asVariables {
		for name := range v.listVariables() {
			keys = append(keys, Key(variablePrefix+name))
		}
		return keys
	}
	for key, n := range v.nodes {
		if len(n.members) == 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

// ListOrigins returns the document that set each leaf, under its key path and, if it has one, under its variable.
// v must be the result of Stack.IndexKeys.
func (v KeyedValue) ListOrigins() map[Key]*Document {
	origins := make(map[Key]*Document, len(v.nodes))
	for key, n := range v.nodes {
		if len(n.members) > 0 {
			continue
		}
		origins[key] = n.layer.document
		if v.isEnv() {
			origins[Key(variablePrefix+key.toVariable())] = n.layer.document
		}
	}
	return origins
}
