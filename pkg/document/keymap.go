package document

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// MaxMappedKeys is the limit of one KeyMap.
const MaxMappedKeys = 200

// wholeText is the source key that selects the source's text as one string.
const wholeText = "."

// KeyMap makes a document from parts of another secret. It maps a destination key path to a key of the source, or to ".".
type KeyMap map[string]string

// Validate rejects a map that selects nothing, and a destination that is invalid or that overlaps another.
func (m KeyMap) Validate() error {
	if len(m) == 0 || len(m) > MaxMappedKeys {
		return usererror.New("map has %d keys, and must have 1 to %d", len(m), MaxMappedKeys).
			Hint("write it like map: {spring.datasource.password: password}")
	}
	root := &node{kind: kindObject}
	for _, destination := range slices.Sorted(maps.Keys(m)) {
		keyPath, isValid := parseKeyPath(destination)
		switch {
		case !isValid:
			return usererror.New("map destination %.80q is not a key path of at most %d keys and %d bytes", destination, MaxDepth, MaxPathBytes).
				Hint(`join keys with dots, and write a key that contains a dot as ["a.b"]; an array item cannot be a destination`)
		case slices.Contains(keyPath, perAppKey):
			return usererror.New("map destination %q contains %s", destination, perAppKey).
				Hint("limit the source to some apps with group")
		case m[destination] == "":
			return usererror.New("map destination %q has no source key", destination).
				Hint(`name a key of the source, or "." for its whole text`)
		case !root.insert(keyPath, &node{kind: kindNull}):
			return usererror.New("map destination %q overlaps another destination", destination).
				Hint("map either an object or the keys inside it")
		}
	}
	return nil
}

// Apply returns the document that has only the mapped values of data, with its keys in sorted order. m must be valid.
// Errors are stored as findings, as by Parse.
func (m KeyMap) Apply(source string, data sensitive.Bytes) *Document {
	doc := &Document{source: source}
	findings := &doc.findings
	root := &node{kind: kindObject, layer: &layer{document: doc}, offset: noOffset}
	var sourceRoot *node
	if slices.ContainsFunc(slices.Collect(maps.Values(m)), func(key string) bool { return key != wholeText }) {
		sourceRoot = doc.parse(data, findings)
		if sourceRoot == nil {
			findings.list[len(findings.list)-1].Hint += `; to map a text that is not JSON, use "." as the source key`
			return doc
		}
	}
	for _, destination := range slices.Sorted(maps.Keys(m)) {
		keyPath, _ := parseKeyPath(destination)
		value := sourceRoot.findMappedValue(m[destination])
		switch text := data.Reveal(); {
		case m[destination] == wholeText && len(text) > MaxBytes:
			findings.add(
				Error,
				"too-large",
				root,
				keyPath,
				fmt.Sprintf("the text for %s is larger than %d bytes", keyPath, MaxBytes),
				"check that this is the right source",
			)
		case m[destination] == wholeText && !utf8.Valid(text):
			findings.add(
				Error,
				"encoding",
				root,
				keyPath,
				fmt.Sprintf("the text for %s is not UTF-8", keyPath),
				"mount binary data with files in appOverrides",
			)
		case m[destination] == wholeText && len(text) > 0:
			root.insert(keyPath, &node{kind: kindString, scalar: appendString(nil, string(text)), offset: noOffset})
		case m[destination] == wholeText || value == nil || value.kind == kindNull:
			findings.add(
				Error,
				"mapped-key-missing",
				root,
				keyPath,
				fmt.Sprintf("the source has no value for the key %q, which is mapped to %s", m[destination], keyPath),
				"add the key to the source, or correct map in the config; keys are case-sensitive",
			)
		default:
			root.insert(keyPath, value)
		}
	}
	if len(findings.list) == 0 {
		root.setLayer(root.layer)
		doc.common = root
		checkLayer(root, path{}, 0, findings)
	}
	return doc
}

// findMappedValue returns the value of the key or, if the object has none, the value at that key path, or nil.
func (n *node) findMappedValue(key string) *node {
	keyPath, isValid := parseKeyPath(key)
	if value := n.findMember(key); value != nil || !isValid {
		return value
	}
	for _, name := range keyPath {
		n = n.findMember(name)
	}
	return n
}

// insert adds value at keyPath, and creates the objects above it. It returns false if the path is occupied.
func (n *node) insert(keyPath path, value *node) bool {
	child := n.findMember(keyPath[0])
	if len(keyPath) == 1 {
		n.members = append(n.members, member{name: keyPath[0], value: value})
		return child == nil
	}
	if child == nil {
		child = &node{kind: kindObject, offset: noOffset}
		n.members = append(n.members, member{name: keyPath[0], value: child})
	}
	return child.kind == kindObject && child.insert(keyPath[1:], value)
}
