package yamledit_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// getNode returns the node at a path such as "top.list.0" in the last document.
func getNode(file *yamledit.File, path string) *yamledit.Node {
	node := file.Documents()[len(file.Documents())-1]
	for name := range strings.SplitSeq(path, ".") {
		if index := strings.Index("0123456789", name); index >= 0 {
			node = node.Items()[index]
		} else {
			node = node.Get(name)
		}
	}
	return node
}

type editFunc func(*yamledit.File) yamledit.Edit

func newSet(path, text string) editFunc {
	return func(f *yamledit.File) yamledit.Edit { return getNode(f, path).Set(text) }
}

func newPrepend(path string) editFunc {
	item := yamledit.Map{
		{Name: "name", Value: yamledit.Text("new")},
		{Name: "from", Value: yamledit.Map{{Name: "k", Value: yamledit.Text("v")}}},
	}
	return func(f *yamledit.File) yamledit.Edit { return getNode(f, path).Prepend(item) }
}

func newRemove(path string) editFunc {
	return func(f *yamledit.File) yamledit.Edit { return getNode(f, path).Remove(getNode(f, "top")) }
}

func applyEdit(text string, edit editFunc) (string, []yamledit.Change, error) {
	file, err := yamledit.Parse("a.yaml", []byte(text))
	if err != nil {
		return "", nil, err
	}
	data, changes, err := file.Splice([]yamledit.Edit{edit(file)})
	return string(data), changes, err
}

func assertSplice(t *testing.T, before string, edit editFunc, expected string) {
	t.Helper()
	actual, _, err := applyEdit(before, edit)
	if err != nil {
		t.Fatal(err)
	}
	if actual != expected {
		t.Fatalf("got  %q\nexpected %q", actual, expected)
	}
}

func TestRemoveRevertsSet(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"among others":          {"top:\n  map: # note\n    # of a\n    a: 1\n", "top:\n  map: # note\n    k: v\n    # of a\n    a: 1\n"},
		"absent parent":         {"top:\n    a: 1\n", "top:\n    map:\n        k: v\n    a: 1\n"},
		"implicit null":         {"top:\n  map:", "top:\n  map:\n    # was empty before tiersecret\n    k: v"},
		"null":                  {"top:\n  map: ~  # note\n", "top:\n  map: # was ~ before tiersecret  # note\n    k: v\n"},
		"null grandparent":      {"top: null\n", "top: # was null before tiersecret\n  map:\n    k: v\n"},
		"empty":                 {"top:\n  map: {}\n", "top:\n  map: {k: v}\n"},
		"CRLF and BOM":          {"\ufefftop:\r\n  a: 1", "\ufefftop:\r\n  map:\r\n    k: v\r\n  a: 1"},
		"odd line breaks":       {"a: \"\u2028\u0085\"\rtop:\r  a: 1\r", "a: \"\u2028\u0085\"\rtop:\r  map:\r    k: v\r  a: 1\r"},
		"legacy encoding":       {"top: # \xbc\xad\xbf\xef\n  a: 1\n", "top: # \xbc\xad\xbf\xef\n  map:\n    k: v\n  a: 1\n"},
		"unused anchor":         {"top:\n  map: &m\n    a: 1\n", "top:\n  map: &m\n    k: v\n    a: 1\n"},
		"repeated key":          {"a: 1\na: 2\ntop: {}\n", "a: 1\na: 2\ntop: {map: {k: v}}\n"},
		"second document":       {"a: |+\n  x\n\n---\ntop: {}\n...\n", "a: |+\n  x\n\n---\ntop: {map: {k: v}}\n...\n"},
		"flow after Hangul":     {"top: {서울: 값, map: { a: 1 }}", "top: {서울: 값, map: { k: v, a: 1 }}"},
		"empty in flow":         {"top: {map: {}}", "top: {map: { k: v}}"},
		"null in flow":          {"top: {map: null}", "top: {map: {  k: v}}"},
		"implicit null in flow": {"top: {map: , a: 1}", "top: {map: {    k: v} , a: 1}"},
		"JSON's own escapes":    {`{"\/\\/": "\ud83d\ude00\u00e9\"", "top": {"a": 1}}`, `{"\/\\/": "\ud83d\ude00\u00e9\"", "top": {"map": {"k": "v"}, "a": 1}}`},
		"JSON":                  {"{\"top\": {\n\t\"a\": 1\n}}", "{\"top\": {\n\t\"map\": {\"k\": \"v\"},\n\t\"a\": 1\n}}"},
	} {
		t.Run(name, func(t *testing.T) {
			assertSplice(t, test.before, newSet("top.map.k", "v"), test.after)
			assertSplice(t, test.after, newRemove("top.map.k"), test.before)
		})
	}
}

func TestRemoveRevertsPrepend(t *testing.T) {
	for name, test := range map[string]struct{ before, after string }{
		"flush list": {
			"top:\n- list:\n  - a\n",
			"top:\n- list:\n  - name: new\n    from:\n      k: v\n  - a\n",
		},
		"absent, in the style of the list above": {
			"top:\n    -   a: 1\n        b: |+\n          text\n\n",
			"top:\n    -   a: 1\n        list:\n            -   name: new\n                from:\n                  k: v\n        b: |+\n          text\n\n",
		},
		"item under a lone dash": {
			"top:\n- list:\n  -\n    a: 1\n",
			"top:\n- list:\n  - name: new\n    from:\n      k: v\n  -\n    a: 1\n",
		},
		"empty": {"top:\n- list: []\n", "top:\n- list: [{name: new, from: {k: v}}]\n"},
		"flow":  {"top: [{a: 'it''s'}]", "top: [{list: [{name: new, from: {k: v}}], a: 'it''s'}]"},
	} {
		t.Run(name, func(t *testing.T) {
			assertSplice(t, test.before, newPrepend("top.0.list"), test.after)
			assertSplice(t, test.after, func(f *yamledit.File) yamledit.Edit {
				return getNode(f, "top.0.list.0").Remove(getNode(f, "top.0"))
			}, test.before)
		})
	}
}

func TestSetPreservesQuoteStyle(t *testing.T) {
	for _, test := range []struct{ old, text, expected string }{
		{" old  # note", "new", " new  # note"},
		{` "o\"ld"`, "new", ` "new"`},
		{" 'old'", "new", " 'new'"},
		{" !!str old", "new", " !!str new"},
		{" >- # note\n    old", "new", " >- # note\n    new"},
		{"\n    old", "new", "\n    new"},
		{"", "new", " new"},
		{" null", "new", " new"},
		{" old", "0123", ` "0123"`},
		{" old", "12e999", ` "12e999"`},
		{" old", "0b101", ` "0b101"`},
		{" old", "on", ` "on"`},
		{" 'old'", "a: 'b'\n- c", ` "a: 'b'\n- c"`},
	} {
		t.Run(test.old+" to "+test.text, func(t *testing.T) {
			assertSplice(t, "top:\n  k:"+test.old+"\n", newSet("top.k", test.text), "top:\n  k:"+test.expected+"\n")
		})
	}
}

func TestRemoveHandwrittenEntries(t *testing.T) {
	for name, test := range map[string]struct{ path, before, after string }{
		"comments stay":      {"top.list.1", "top:\n  list:\n  - a\n  - b: 1\n    # why\n    c: 2\n\n  # next\n", "top:\n  list:\n  - a\n    # why\n\n  # next\n"},
		"commented parent":   {"top.map.k", "top:\n  map: # why\n    k: v\n", "top:\n  map: # why\n"},
		"parent after dash":  {"top.0.map.k", "top:\n- map:\n    k: v\n  a: 1\n", "top:\n- map:\n  a: 1\n"},
		"last in flow":       {"top.k", "top: { a: [1], k: v }", "top: { a: [1] }"},
		"last line of JSON":  {"top.k", "{\"top\": {\n  \"a\": 1,\n  \"k\": {\n    \"b\": 2\n  }\n}}", "{\"top\": {\n  \"a\": 1\n}}"},
		"middle of the flow": {"top.1", "top: [a, b, c]", "top: [a, c]"},
	} {
		t.Run(name, func(t *testing.T) { assertSplice(t, test.before, newRemove(test.path), test.after) })
	}
}

func TestSplicePreservesUTF16(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encode := func(text string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
		assertSplice(
			t, encode("top: # 😀\r\n  a: 1\r\n"), newSet("top.k", "v"), encode("top: # 😀\r\n  k: v\r\n  a: 1\r\n"),
		)
	}
}

func TestSpliceRejectsUnsafeEdits(t *testing.T) {
	for name, test := range map[string]struct {
		text, expected string
		edit           editFunc
		shared         bool
	}{
		"alias":                    {"a: &a {}\ntop: *a\n", "a.yaml:2: this is an alias", newSet("top.k", "v"), true},
		"anchor in use":            {"top: &a {}\nb: *a\n", "a.yaml:1: an alias at a.yaml:2", newSet("top.k", "v"), true},
		"anchored scalar":          {"top: &a old\nb: *a\n", "a.yaml:1: an alias at a.yaml:2", newSet("top", "v"), true},
		"merge key":                {"a: &a {}\ntop:\n  <<: *a\n", "a.yaml:3: this is a merge key", newSet("top.k", "v"), true},
		"not a mapping":            {"top: canary\n", "a.yaml:1: expected a mapping", newSet("top.k", "v"), false},
		"not a list":               {"top: {a: canary}\n", "a.yaml:1: expected a list", newPrepend("top"), false},
		"not a scalar":             {"top: [canary]\n", "a.yaml:1: expected a string", newSet("top", "v"), false},
		"duplicate key":            {"top:\n  k: canary\n  k: v\n", "a.yaml:3: this cannot be edited", newRemove("top.k"), false},
		"tagged empty node":        {"top: !", "a.yaml:1: this cannot be edited", newSet("top.k", "v"), false},
		"gains a newline":          {"top: |\n  canary\na: 1\n", "a.yaml:1: this cannot be edited", newSet("top", "v"), false},
		"template":                 {"a: {{ canary }}\ntop: {}\n", "a.yaml:1: this document has no JSON form", newSet("top.k", "v"), false},
		"template beside a value":  {"a: {{ canary }}\ntop: old\n", "a.yaml:1: this document has no JSON form", newSet("top", "v"), false},
		"key that kubectl repeats": {"top: old\n!!binary dG9w: canary\n", "a.yaml:1: this cannot be edited", newSet("top", "v"), false},
		"damaged UTF-16":           {"\xff\xfet\x00:\x00 \x00a\x00 \x00#\x00\x00\xd8", "not valid UTF-16", newSet("t", "v"), false},
		"password with asterisk":   {"a: 1\ntop: *canary\n", "a.yaml:2: not valid YAML", newSet("top", "v"), false},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := applyEdit(test.text, test.edit)
			if err == nil || !strings.Contains(err.Error(), test.expected) || strings.Contains(err.Error(), "canary") {
				t.Fatalf("got %v, expected %q and no value", err, test.expected)
			}
			if errors.Is(err, yamledit.ErrShared) != test.shared {
				t.Errorf("%v: expected ErrShared to be %t", err, test.shared)
			}
		})
	}
}

func TestChangesContainOnlyEditedText(t *testing.T) {
	for name, test := range map[string]struct {
		text     string
		edit     editFunc
		expected []yamledit.Change
	}{
		"block value": {"top:\n  k: old # canary\n", newSet("top.k", "new"), []yamledit.Change{{Line: 2, Text: "  k: old"}, {Line: 2, Added: true, Text: "  k: new"}}},
		"block lines": {"top:\r\n  a: canary\r\n", newSet("top.m.k", "v"), []yamledit.Change{{Line: 2, Added: true, Text: "  m:"}, {Line: 3, Added: true, Text: "    k: v"}}},
		"flow value":  {"top: {a: canary, k: old}", newSet("top.k", "new"), []yamledit.Change{{Line: 1, Text: "k: old"}, {Line: 1, Added: true, Text: "k: new"}}},
		"flow added":  {"top: {a: canary}", newSet("top.k", "v"), []yamledit.Change{{Line: 1, Added: true, Text: "k: v, "}}},
		"flow gone":   {"top: {a: canary, k: v}", newRemove("top.k"), []yamledit.Change{{Line: 1, Text: ", k: v"}}},
	} {
		t.Run(name, func(t *testing.T) {
			_, actual, err := applyEdit(test.text, test.edit)
			if diff := cmp.Diff(test.expected, actual); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestRemoveRevertsAppend(t *testing.T) {
	appendItem := func(f *yamledit.File) yamledit.Edit { return getNode(f, "top.list").Append(yamledit.Text("new")) }
	for name, test := range map[string]struct{ before, after, path string }{
		"absent":       {"top:\n  a: 1\n", "top:\n  list:\n  - new\n  a: 1\n", "top.list.0"},
		"block":        {"top:\n  list:\n    - a # note\n  b: 1\n", "top:\n  list:\n    - a # note\n    - new\n  b: 1\n", "top.list.1"},
		"block scalar": {"top:\n  list:\n  - |-\n    a\n    b", "top:\n  list:\n  - |-\n    a\n    b\n  - new", "top.list.1"},
		"flow":         {"top: {list: [a, 'b' ]}", "top: {list: [a, 'b', new ]}", "top.list.2"},
	} {
		t.Run(name, func(t *testing.T) {
			assertSplice(t, test.before, appendItem, test.after)
			assertSplice(t, test.after, newRemove(test.path), test.before)
		})
	}
}

func TestRemoveRevertsSetAtRoot(t *testing.T) {
	for before, after := range map[string]string{
		"":                     "m:\n  k: v\n",
		"# note\n":             "# note\nm:\n  k: v\n",
		"---\n":                "---\nm:\n  k: v\n",
		"a:\r\n  b: 1\r\n\r\n": "a:\r\n  b: 1\r\nm:\r\n  k: v\r\n\r\n",
		"{}":                   `{"m": {"k": "v"}}`,
	} {
		root, err := yamledit.ParseMapping("a.yaml", []byte(before))
		if err != nil {
			t.Fatal(err)
		}
		inserted, _, err := root.File().Splice([]yamledit.Edit{root.GetPath("m", "k").Set("v")})
		if err != nil || string(inserted) != after {
			t.Fatalf("got %q, %v, expected %q", inserted, err, after)
		}
		assertSplice(
			t,
			after,
			func(f *yamledit.File) yamledit.Edit { return getNode(f, "m.k").Remove(f.Documents()[0]) },
			before,
		)
	}
}

func TestRenameKey(t *testing.T) {
	renameKey := func(f *yamledit.File) yamledit.Edit { return getNode(f, "top.old").RenameKey("a/new") }
	assertSplice(t, "top:\n  'old': v # note\n", renameKey, "top:\n  a/new: v # note\n")
	assertSplice(t, `{"top": {"old": "v"}}`, renameKey, `{"top": {"a/new": "v"}}`)
}
