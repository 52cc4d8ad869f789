package yamledit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

func mustParse(t *testing.T, text string) *yamledit.File {
	t.Helper()
	file, err := yamledit.Parse("a.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestGetResolvesMergesLikeKubectl(t *testing.T) {
	const anchors = "a: &a {k: a}\nb: &b {k: b}\n"
	for top, expected := range map[string]string{
		"*a":                "a",
		"{k: own, k: next}": "next",
		"{<<: *a, k: own}":  "own",
		"{k: own, <<: *a}":  "a",
		"{<<: [*b, *a]}":    "b",
		"{k: null}":         "",
		"[k]":               "",
	} {
		if actual := getNode(mustParse(t, anchors+"top: "+top), "top.k").Text(); actual != expected {
			t.Errorf("%s: got %q, expected %q", top, actual, expected)
		}
	}
}

func TestParseEnforcesLimits(t *testing.T) {
	nested := func(depth int, inside string) string {
		return strings.Repeat("[", depth) + inside + strings.Repeat("]", depth)
	}
	var aliasBomb strings.Builder
	aliasBomb.WriteString("- &n0 ha\n")
	for i := range 40 {
		fmt.Fprintf(&aliasBomb, "- &n%d [*n%d, *n%[2]d]\n", i+1, i)
	}
	for name, test := range map[string]struct{ text, expected string }{
		"size":                {strings.Repeat("\n", yamledit.MaxSize+1), "more than 4 MiB"},
		"entries":             {strings.Repeat("- [a]\n", yamledit.MaxEntries/2), "more than 150000 lines and entries"},
		"depth":               {nested(yamledit.MaxDepth+1, ""), "nested more than 128"},
		"the parser's depth":  {nested(100_000, ""), "nested more than 128"},
		"depth through alias": {"- &a " + nested(100, "") + "\n- " + nested(100, "*a"), "a.yaml:2: nested more than 128"},
		"cycle":               {"&a [*a]", "nested more than 128"},
		"many aliases":        {aliasBomb.String(), "aliases expand to more than 1 MiB"},
		"long aliases":        {"- &a " + strings.Repeat("x", yamledit.MaxExpansion/2) + "\n- *a\n- *a\n", "a.yaml:3: aliases expand"},
	} {
		_, err := yamledit.Parse("a.yaml", []byte(test.text))
		if err == nil || !strings.Contains(err.Error(), test.expected) {
			t.Errorf("%s: got %v, expected %q", name, err, test.expected)
		}
	}
	mustParse(t, nested(yamledit.MaxDepth, ""))
}

func TestRewriteExpandsAliasesAndPreservesScalars(t *testing.T) {
	file := mustParse(
		t,
		`{a: &a {b: yes, c: "on", d: 0755, e: 9007199254740993, f: "1_0", g: 2024-01-01, h: 1.5, i: " x\n\x7f\N"}, top: *a}`,
	)
	text, err := file.Rewrite([]yamledit.Edit{getNode(file, "top.k").Set("1e3")})
	if err != nil {
		t.Fatal(err)
	}
	const scalars = `
  b: true
  c: "on"
  d: 493
  e: 9007199254740993
  f: "1_0"
  g: "2024-01-01"
  h: 1.5
  i: " x\n\x7F\N"
`
	if expected := "a:" + scalars + "top:" + scalars + "  k: \"1e3\"\n"; string(text) != expected {
		t.Errorf("got\n%s\nexpected\n%s", text, expected)
	}
}
