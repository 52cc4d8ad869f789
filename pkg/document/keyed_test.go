package document_test

import (
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

type keyList = []document.Key

// indexStored returns the value as it is read from a Secret. It mounts each of contents at /f0, /f1 and so on.
func indexStored(format naming.Format, text string, contents ...string) document.KeyedValue {
	stored := storeInFormat(format, text, contents...)
	if stored.IsEmpty() {
		return document.KeyedValue{}
	}
	return document.IndexKeys(document.NewValue(stored))
}

func indexJSON(text string, contents ...string) document.KeyedValue {
	return indexStored(naming.FormatSpringJSON, text, contents...)
}

func indexEnv(text string) document.KeyedValue { return indexStored(naming.FormatEnv, text) }

func indexFileFormat(text string) document.KeyedValue { return indexStored(naming.FormatFile, text) }

func TestListChangedKeys(t *testing.T) {
	for name, testCase := range map[string]struct {
		before, after document.KeyedValue
		expected      keyList
	}{
		"equal values":           {indexJSON(`{"a":1}`), indexJSON(`{ "a": 1 }`), nil},
		"leaves":                 {indexJSON(`{"a":{"b":1,"c":1},"d":1}`), indexJSON(`{"a":{"b":2,"c":1},"e":1}`), keyList{"a.b", "d", "e"}},
		"an array":               {indexJSON(`{"a":[1,{"b":1}]}`), indexJSON(`{"a":[1,{"b":2}]}`), keyList{"a"}},
		"null":                   {indexJSON(`{"a":1}`), indexJSON(`{"a":1,"b":null}`), keyList{"b"}},
		"a scalar and an object": {indexJSON(`{"a":1}`), indexJSON(`{"a":{"b":1}}`), keyList{"a", "a.b"}},
		"an empty object":        {indexJSON(`{"a":{}}`), indexJSON(`{"a":{"b":1}}`), keyList{"a.b"}},
		"a key with dots":        {indexJSON(`{"a.b":1}`), indexJSON(`{"a":{"b":1}}`), keyList{`["a.b"]`, "a.b"}},
		"reserved names":         {indexJSON(`{"/f0":1,"$A":1,"(format)":1}`), indexJSON(`{}`), keyList{`["$A"]`, `["(format)"]`, `["/f0"]`}},
		"only the order":         {indexJSON(`{"a":1,"b":1}`), indexJSON(`{"b":1,"a":1}`), keyList{document.OrderKey}},
		"the order and a leaf":   {indexJSON(`{"a":1,"b":1}`), indexJSON(`{"b":2,"a":1}`), keyList{"b"}},
		"variables":              {indexEnv(`{"a":{"b":1},"c":1}`), indexEnv(`{"a.b":2,"c":"1","d":""}`), keyList{"$A_B", "$D"}},
		"the file format":        {indexJSON(`{"a":1}`), indexFileFormat(`{"a":1}`), keyList{document.FormatKey}},
		"the env format":         {indexJSON(`{"a":1,"b":1}`), indexEnv(`{"a":1,"b":2}`), keyList{"$B", document.FormatKey}},
		"files":                  {indexJSON(`{"a":1}`, "x", "y"), indexJSON(`{"a":1}`, "x", "z", "w"), keyList{"/f1", "/f2"}},
		"only a file":            {indexJSON(`{}`, "x"), indexJSON(`{"a":1}`, "x"), keyList{"a"}},
	} {
		forward := testCase.after.ListChangedKeys(testCase.before)
		backward := testCase.before.ListChangedKeys(testCase.after)
		if !slices.Equal(forward, testCase.expected) || !slices.Equal(backward, testCase.expected) {
			t.Errorf("%s: got %q and, in reverse, %q; expected %q", name, forward, backward, testCase.expected)
		}
	}
}

// Holds store digests of the content, so it must never change.
func TestContentIsPinned(t *testing.T) {
	value := indexJSON(`{"a":{"b":"x","c":[1, null]},"d":1}`, "file")
	for key, expected := range map[document.Key]string{
		"a":                "{}",
		"a.b":              `"x"`,
		"a.c":              "[1,null]",
		"a.absent":         "",
		"d.e.f":            "below 1",
		"$A_B":             "=x",
		"$ABSENT":          "",
		"/f0":              "=file",
		"/absent":          "",
		document.FormatKey: "spring-json",
		document.OrderKey:  "a\na.b\na.c\nd\n",
	} {
		if actual := string(value.GetContent(key).Reveal()); actual != expected {
			t.Errorf("%s: got %q, expected %q", key, actual, expected)
		}
		if content := (document.KeyedValue{}).GetContent(key); len(content.Reveal()) > 0 {
			t.Errorf("%s: the zero KeyedValue has content", key)
		}
	}
}

func TestHasAcceptsOnlyLeavesVariablesAndFiles(t *testing.T) {
	value := indexJSON(`{"a":{"b":null},"c":{},"d":""}`, "x")
	if actual, expected := value.ListKeys(), (keyList{"/f0", "a.b", "c", "d"}); !slices.Equal(actual, expected) {
		t.Errorf("ListKeys returned %q, expected %q", actual, expected)
	}
	for key, expected := range map[document.Key]bool{
		"a.b": true, "c": true, "$D": true, "/f0": true, "a": false, "d.e": false, "$A_B": false, "/f1": false,
	} {
		if actual := value.Has(key); actual != expected {
			t.Errorf("%s: got %t, expected %t", key, actual, expected)
		}
	}
	if !indexFile("/empty", "").Has("/empty") {
		t.Error("an empty file counts as absent")
	}
}

func TestIsEqualAtComparesKeyPathsWithStoredVariables(t *testing.T) {
	stored, desired := indexEnv(`{"db":{"port":1,"host":"a"}}`), indexJSON(`{"db":{"port":"1","host":"b"}}`)
	for key, expected := range map[document.Key]bool{"db.port": true, "db.host": false, "$DB_HOST": false, "x": true} {
		if stored.IsEqualAt(desired, key) != expected || desired.IsEqualAt(stored, key) != expected {
			t.Errorf("%s: expected %t in both directions", key, expected)
		}
	}
}

func TestListOriginsNamesTheHighestTier(t *testing.T) {
	stack := newStack(`{"a":{"b":1,"c":1}}`, `{"_perApp":{"web":{"a":{"c":2}}}}`)
	stack.Formats.Default.Format = naming.FormatEnv
	values, _ := stack.Resolve()
	origins := stack.IndexKeys("web", values["web"]).ListOrigins()
	tierIndexes := map[document.Key]int{"a.b": 0, "$A_B": 0, "a.c": 1, "$A_C": 1}
	for key, tierIndex := range tierIndexes {
		if origins[key] != stack.Tiers[tierIndex].Document || len(origins) != len(tierIndexes) {
			t.Errorf("%s is not from tier %d, or there are other keys among the %d", key, tierIndex, len(origins))
		}
	}
}

func TestInvalidDocumentHasNoKeys(t *testing.T) {
	for text, expected := range map[string]keyList{
		`{"a":1,"_perApp":{"web":{"b":1},"api":{"c":1}}}`: {"a", "b"},
		`{"a":1`:              nil,
		`{"a":1,"_perApp":1}`: nil,
	} {
		actual := document.Parse("doc", sensitive.New([]byte(text))).IndexKeys("web").ListKeys()
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: got %q, expected %q", text, actual, expected)
		}
	}
}

func TestKeyedValueDoesNotPrintItsContent(t *testing.T) {
	const canary = "CANARY"
	text := `{"a":"` + canary + `"}`
	resolved, _ := resolveInFormat(naming.FormatEnv, text)
	for name, value := range map[string]document.KeyedValue{
		"spring-json": indexJSON(text, canary),
		"stored env":  indexEnv(text),
		"new env":     document.IndexKeys(resolved),
		"composed":    indexJSON(`{"b":1}`).Replace(keyList{"a"}, indexFileFormat(text)),
		"file":        indexFile("/f", canary),
	} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d", "%x"} {
			output := fmt.Sprintf(verb+verb, value, value.GetContent("a"))
			// fmt prints a byte slice as text, as decimal numbers or as hexadecimal ones.
			for _, encoded := range []string{canary, "67 65 78", "43414e", "0x43, 0x41"} {
				if strings.Contains(output, encoded) {
					t.Errorf("%s: %s prints the content", name, verb)
				}
			}
		}
		if _, err := json.Marshal(value); err == nil {
			t.Errorf("%s: json.Marshal succeeded", name)
		}
	}
}

func indexFile(mountPath, content string) document.KeyedValue {
	file := document.File{Content: sensitive.New([]byte(content)), MountPaths: map[string][]string{"web": {mountPath}}}
	return file.IndexKeys("web")
}
