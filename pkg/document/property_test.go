package document_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// generateDocuments generates valid documents with few keys, so that merges collide, and only numbers that all jq
// versions print identically.
func generateDocuments() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		names := rapid.SampledFrom(
			[]string{"web", "api", "web,api", " api , web ", "api,", "other, web", "\u00a0web\u3000"},
		)
		var blocks []string
		for _, name := range rapid.SliceOfNDistinct(names, 0, 4, rapid.ID).Draw(t, "blocks") {
			blocks = append(blocks, quoteString(t, name)+": {"+strings.Join(generateMembers(t, 3), ",")+"}")
		}
		all := append(generateMembers(t, 3), `"_perApp": {`+strings.Join(blocks, ",\n")+"}")
		return "{" + strings.Join(rapid.Permutation(all).Draw(t, "order"), " ,\t") + "}"
	})
}

func generateMembers(t *rapid.T, depth int) []string {
	var all []string
	for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "키", "q\"\\", "\x7f\n"}), 0, 4, rapid.ID).Draw(t, "keys") {
		all = append(all, quoteString(t, key)+":"+generateValue(t, depth-1))
	}
	return all
}

func generateValue(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 7).Draw(t, "kind"); {
	case kind <= 3 && depth > 0:
		return "{" + strings.Join(generateMembers(t, depth), ", ") + "}"
	case kind == 4 && depth > 0:
		return "[" + generateValue(t, depth-1) + ", " + generateValue(t, depth-1) + "]"
	case kind == 5:
		return strconv.Itoa(rapid.IntRange(-1e9, 1e9).Draw(t, "number"))
	case kind == 6:
		return rapid.SampledFrom([]string{"null", "true", "false", "[]", "0.5"}).Draw(t, "literal")
	default:
		return quoteString(t, rapid.StringN(0, 8, -1).Draw(t, "text"))
	}
}

// quoteString escapes either the required characters or all of them.
func quoteString(t *rapid.T, text string) string {
	escapeAll := rapid.Bool().Draw(t, "escape")
	var quoted strings.Builder
	for _, r := range text {
		if !escapeAll && r >= ' ' && r != '"' && r != '\\' {
			quoted.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&quoted, `\u%04X`, unit)
		}
	}
	return `"` + quoted.String() + `"`
}

// checkValues asserts that text is rejected, or that each value is JSON that resolves to itself.
func checkValues(t *testing.T, text string) (accepted bool) {
	t.Helper()
	s := newStack(text)
	values, findings := s.Resolve()
	if findings.Err() != nil {
		return false
	}
	for app, value := range values {
		if value.Hash == "" {
			continue
		}
		data := value.JSON.Reveal()
		resolvedAgain, _ := newStack(string(data)).Resolve()
		if !json.Valid(data) || !bytes.Equal(resolvedAgain[app].JSON.Reveal(), data) {
			t.Fatalf("%q gives %s, which gives %s", text, data, resolvedAgain[app].JSON.Reveal())
		}
		settings, _ := s.Explain(app, "")
		if added := document.Diff(sensitive.Bytes{}, value.JSON).Changes; len(added) != len(settings) {
			t.Fatalf("%q: diff has %d keys, and explain %d", text, len(added), len(settings))
		}
	}
	return true
}

func TestGeneratedDocumentsResolve(t *testing.T) {
	for seed := range 300 {
		if text := generateDocuments().Example(seed); !checkValues(t, text) {
			t.Fatalf("seed %d is rejected: %s", seed, text)
		}
	}
}

func FuzzDocument(f *testing.F) {
	for seed := range 20 {
		f.Add(generateDocuments().Example(seed))
	}
	f.Add("\xff\xfe{\x00}\x00")
	f.Add(`{"a.b":[{"c":null}],"a":{"B_":"${x}"},"_perApp":{"wbe，api":{"a":{"b[0]":1e3}}}}`)
	f.Fuzz(func(t *testing.T, text string) { checkValues(t, text) })
}
