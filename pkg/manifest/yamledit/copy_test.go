package yamledit_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

func parseValues(t *testing.T, text string) *yamledit.Node {
	t.Helper()
	root, err := yamledit.ParseMapping("values.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestCommentedCopyKeepsTypesAndIsRemovedWhole(t *testing.T) {
	const original = "a: b\n"
	source := parseValues(t, "x: &x [1, 0x10, yes, 'yes', ~, {}]\nitem: {text: \"a: b\\n\", alias: *x}\n")
	item := yamledit.Commented{Value: source.Get("item").ToValue(), Comment: "item"}
	root := parseValues(t, original)
	list := yamledit.Commented{Value: yamledit.NewList(item), Comment: "key"}
	inserted, _, err := root.File().Splice([]yamledit.Edit{root.Insert(yamledit.Map{{Name: "list", Value: list}})})
	const expected = original + "list: # key\n" + `- {text: "a: b\n", alias: [1, 16, true, "yes", null, {}]} # item` + "\n"
	if err != nil || string(inserted) != expected {
		t.Fatalf("got %q and %v, expected %q", inserted, err, expected)
	}
	root = parseValues(t, expected)
	if node := root.Get(
		"list",
	); !node.HasComment("key") || !node.Items()[0].HasComment("item") ||
		node.HasComment("item") {
		t.Error("the comments were not recognized")
	}
	removed, _, err := root.File().Splice([]yamledit.Edit{root.Get("list").Remove(root)})
	if err != nil || string(removed) != original {
		t.Errorf("got %q and %v, expected %q", removed, err, original)
	}
}
