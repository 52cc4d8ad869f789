package model

import (
	"maps"
	"slices"
	"strings"
)

// absent is the value of a key that an app lacks.
const absent = ""

// appKey is a leaf of one app's value.
type appKey struct{ app, path string }

func (k appKey) String() string { return k.app + ":" + k.path }

// content has the leaves of all of a tenant's apps. It has no entry for an absent key.
type content map[appKey]string

func (c content) setValue(key appKey, value string) {
	if value == absent {
		delete(c, key)
	} else {
		c[key] = value
	}
}

// addLeaves adds the leaves of a decoded JSON object below prefix. An empty object is a leaf, and so is any other type.
func (c content) addLeaves(app, prefix string, object map[string]any) {
	for name, member := range object {
		child, _ := member.(map[string]any)
		text, _ := member.(string)
		switch {
		case len(child) > 0:
			c.addLeaves(app, prefix+name+".", child)
		case text != absent:
			c[appKey{app, prefix + name}] = text
		default:
			c[appKey{app, prefix + name}] = formatJSON(member, "")
		}
	}
}

// listChangedKeys returns the keys that differ, in a deterministic order.
func listChangedKeys(before, after content) []appKey {
	union := content{}
	maps.Copy(union, before)
	maps.Copy(union, after)
	keys := slices.SortedFunc(maps.Keys(union), func(a, b appKey) int {
		return strings.Compare(a.String(), b.String())
	})
	return selectKeys(keys, func(key appKey) bool { return before[key] != after[key] })
}

func selectKeys(keys []appKey, isSelected func(appKey) bool) []appKey {
	return slices.DeleteFunc(slices.Clone(keys), func(key appKey) bool { return !isSelected(key) })
}

func selectKeysAtPath(keys []appKey, path string) []appKey {
	return selectKeys(keys, func(key appKey) bool { return key.path == path })
}

func omitRotatingKeys(keys []appKey) []appKey {
	return selectKeys(keys, func(key appKey) bool { return key.path != rotatingPath })
}

func containsApp(keys []appKey, app string) bool {
	return slices.ContainsFunc(keys, func(key appKey) bool { return key.app == app })
}

// listDistinctPaths returns the sorted paths of keys.
func listDistinctPaths(keys []appKey) []string {
	var paths []string
	for _, key := range keys {
		paths = append(paths, key.path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
