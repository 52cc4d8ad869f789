package yamledit_test

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// FuzzSplice asserts that removing an inserted node, also after an update, restores the original bytes.
func FuzzSplice(f *testing.F) {
	for _, seed := range []string{
		"top:\n  map:\n    a: 1 # note\n  list:\n  - a: |+\n      text\n\n",
		"\ufeff# 서울\r\ntop:\r\n    map: ~\r\n    list:\r\n    b: 'x'",
		"a: &a [1]\n---\ntop: !!map &t\n  map: {}\n  list: []\n  c: >-\n    x\n...\n",
		"top: {map: null, list: [ {a: \"b\"}, c ], # note\n  d: }\n",
		"{\n\t\"top\": {\n\t\t\"map\": {\n\t\t\t\"a\": 1\n\t\t},\n\t\t\"list\": null\n\t}\n}\n",
		`{"a": "\/\ud83d\ude00", "top": {"map": {"b": "\\"}, "list": [1]}}`,
		"a: &a {b: 1}\ntop:\n  ? map\n  : <<: *a\n  list:\n    -\n      x: *a\n",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, err := yamledit.Parse("a.yaml", []byte(text))
		// Input that already has a marker comment cannot round-trip.
		if err != nil || len(file.Documents()) == 0 || !getNode(file, "top").Exists() ||
			strings.Contains(text, "before tiersecret") {
			return
		}
		if hasNonStringKey(text) {
			return
		}
		if added, _, err := applyEdit(text, newPrepend("top.list")); err == nil {
			assertSplice(t, added, newRemove("top.list.0"), text)
		}
		added, _, err := applyEdit(text, newSet("top.map.k", "v"))
		if err == nil && !getNode(file, "top.map.k").Exists() {
			changed, _, err := applyEdit(added, newSet("top.map.k", "123"))
			if err != nil {
				t.Fatalf("%q: %v", added, err)
			}
			assertSplice(t, changed, newRemove("top.map.k"), text)
		}
	})
}

// hasNonStringKey detects ambiguous input: kubectl treats 0 and "0" as one key, and keeps either value.
func hasNonStringKey(text string) bool {
	var found bool
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		for i, child := range node.Content {
			found = found || node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!str" && child.Tag != "!!merge"
			visit(child)
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(strings.ToValidUTF8(text, "x")))
	for document := new(yaml.Node); decoder.Decode(document) == nil; document = new(yaml.Node) {
		visit(document)
	}
	return found
}
