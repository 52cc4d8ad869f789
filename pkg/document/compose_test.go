package document_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

func TestReplaceInJSON(t *testing.T) {
	for name, testCase := range map[string]struct {
		base, donor string
		keys        keyList
		expected    string
	}{
		"no keys":               {`{"a":1}`, `{"a":2}`, nil, `{"a":1}`},
		"a leaf":                {`{"a":{"b":1,"c":1}}`, `{"a":{"c":2,"b":2}}`, keyList{"a.b"}, `{"a":{"b":2,"c":1}}`},
		"an array":              {`{"a":[1,2],"z":1}`, `{"a":[3]}`, keyList{"a"}, `{"a":[3],"z":1}`},
		"null":                  {`{"a":1,"z":1}`, `{"a":null}`, keyList{"a"}, `{"a":null,"z":1}`},
		"a number's spelling":   {`{"a":1,"z":1e3}`, `{"a":1.50}`, keyList{"a"}, `{"a":1.50,"z":1e3}`},
		"a removal":             {`{"a":{"b":1,"c":1}}`, `{"z":1}`, keyList{"a.b"}, `{"a":{"c":1}}`},
		"an emptied parent":     {`{"a":{"b":1},"z":1}`, `{"y":1}`, keyList{"a.b"}, `{"z":1}`},
		"an empty object":       {`{"a":{"b":1},"z":1}`, `{"a":{}}`, keyList{"a.b"}, `{"a":{},"z":1}`},
		"the last key":          {`{"a":1}`, `{"z":1}`, keyList{"a"}, ``},
		"no config":             {`{}`, `{"a":1,"z":1}`, keyList{"a"}, `{"a":1}`},
		"insertions":            {`{"z":1,"b":1}`, `{"a":2,"b":2,"c":2,"x":2,"d":2}`, keyList{"d", "c", "a"}, `{"a":2,"z":1,"b":1,"c":2,"d":2}`},
		"a new parent":          {`{"z":1}`, `{"a":{"b":2,"c":2}}`, keyList{"a.b"}, `{"a":{"b":2},"z":1}`},
		"an object to a scalar": {`{"a":{"b":1},"z":1}`, `{"a":2}`, keyList{"a", "a.b"}, `{"a":2,"z":1}`},
		"a scalar to an object": {`{"a":1,"z":1}`, `{"a":{"b":2}}`, keyList{"a", "a.b"}, `{"a":{"b":2},"z":1}`},
		"a key with dots":       {`{"a.b":1,"a":{"b":1}}`, `{"a.b":2,"a":{"b":2}}`, keyList{`["a.b"]`}, `{"a.b":2,"a":{"b":1}}`},
		"a path with dots":      {`{"a.b":1,"a":{"b":1}}`, `{"a.b":2,"a":{"b":2}}`, keyList{"a.b"}, `{"a.b":1,"a":{"b":2}}`},
		"quotes and no name":    {`{"":{"q\"]":1},"z":1}`, `{"":{"q\"]":2}}`, keyList{`[""]["q\"]"]`}, `{"":{"q\"]":2},"z":1}`},
		"a variable":            {`{"a":{"b":1,"c":1}}`, `{"a":{"b":2,"c":2}}`, keyList{"$A_B"}, `{"a":{"b":2,"c":1}}`},
		"the donor's bytes":     {`{"a":1,"b":2}`, `{"b":2,"a":2}`, keyList{"a"}, `{"b":2,"a":2}`},
	} {
		for _, format := range []naming.Format{naming.FormatSpringJSON, naming.FormatFile} {
			base, donor := indexStored(format, testCase.base), indexStored(format, testCase.donor)
			actual := base.Replace(testCase.keys, donor)
			text := string(actual.JSON.Reveal())
			if text != testCase.expected || actual.Hash != indexStored(format, testCase.expected).Hash {
				t.Errorf(
					"%s in %s: got %s with the hash %s, expected %s",
					name,
					format,
					text,
					actual.Hash,
					testCase.expected,
				)
			}
		}
	}
}

func TestReplaceVariablesFilesAndFormat(t *testing.T) {
	formatKey := keyList{document.FormatKey}
	for name, testCase := range map[string]struct {
		base, donor   document.KeyedValue
		keys          keyList
		expected      document.KeyedValue
		needsTemplate bool
	}{
		"variables": {
			base: indexEnv(`{"a":1,"b":1,"c":1}`), donor: indexEnv(`{"a":2,"c":2,"d":""}`), keys: keyList{"$A", "$B", "$D"},
			expected: indexEnv(`{"a":2,"c":1,"d":""}`),
		},
		"a key path in env": {
			base: indexEnv(`{"a":{"b":1},"c":1}`), donor: indexJSON(`{"a":{"b":2}}`), keys: keyList{"a.b"},
			expected: indexEnv(`{"a":{"b":2},"c":1}`),
		},
		"a stored variable in JSON": {
			base: indexJSON(`{"a":{"b":1,"c":"x"},"d":1}`), donor: indexEnv(`{"a":{"b":2,"c":3}}`), keys: keyList{"a.b", "a.c"},
			expected: indexJSON(`{"a":{"b":2,"c":"3"},"d":1}`),
		},
		"the last variable": {base: indexEnv(`{"a":1}`), donor: indexEnv(`{"b":1}`), keys: keyList{"$A"}},
		"a file": {
			base: indexJSON(`{"a":1}`, "x", "y"), donor: indexJSON(`{"a":2}`, "z", "z"), keys: keyList{"/f1"},
			expected: indexJSON(`{"a":1}`, "x", "z"),
		},
		"the last file": {
			base: indexJSON(`{"a":1}`, "x"), donor: indexJSON(`{"a":2}`), keys: keyList{"/f0"}, expected: indexJSON(`{"a":1}`),
		},
		"a file in env": {
			base: indexEnv(`{"a":1}`), donor: indexJSON(`{}`, "\x00\xff"), keys: keyList{"/f0"},
			expected: indexStored(naming.FormatEnv, `{"a":1}`, "\x00\xff"),
		},
		"only a file remains": {
			base: indexJSON(`{"a":1}`, "x"), donor: indexJSON(`{"b":1}`), keys: keyList{"a"}, expected: indexJSON(`{}`, "x"),
		},
		"to the file format": {
			base: indexJSON(`{"a":1}`), donor: indexFileFormat(`{"a":2}`), keys: formatKey, expected: indexFileFormat(`{"a":1}`),
		},
		"to env": {
			base: indexJSON(`{"a":{"b":1}}`), donor: indexEnv(`{"c":2}`), keys: formatKey, expected: indexEnv(`{"a":{"b":1}}`),
		},
		"from env with the donor's nesting": {
			base:  indexEnv(`{"a":{"b":5,"c":"6","d":"text"}}`),
			donor: indexJSON(`{"a":{"b":1,"c":"x","d":1,"e":null}}`), keys: formatKey,
			expected: indexJSON(`{"a":{"b":5,"c":"6","d":"text","e":null}}`),
		},
		"from env with the template's nesting": {
			base: indexEnv(`{"a":1,"new":{"key":2}}`), donor: indexJSON(`{"a":1}`), keys: formatKey,
			expected: indexJSON(`{"a":1,"new":{"key":2}}`), needsTemplate: true,
		},
		"from env without any nesting": {
			base: indexEnv(`{"a":1,"b":{"c":2}}`), donor: indexJSON(`{"a":1}`), keys: formatKey,
			expected: indexJSON(`{"a":1,"b":{"c":"2"}}`), needsTemplate: true,
		},
	} {
		actual := testCase.base.Replace(testCase.keys, testCase.donor, indexJSON(`{"new":{"key":0}}`))
		if actual.Hash != testCase.expected.Hash {
			t.Errorf("%s: the result differs at %q", name, actual.ListChangedKeys(testCase.expected))
		}
		if actual := testCase.base.NeedsTemplate(testCase.keys, testCase.donor); actual != testCase.needsTemplate {
			t.Errorf("%s: NeedsTemplate returned %t", name, actual)
		}
	}
}

// generateObject draws from few names and values, so that two objects often share a key with another type or content.
// No two key paths have the same variable.
func generateObject(random *rand.Rand, depth int) string {
	names := []string{"a", "b", "c.d", "e-f"}
	leaves := []string{`1`, `2`, `"1"`, `""`, `"CANARY"`, `null`, `true`, `[]`, `[1,{"a":"CANARY"}]`, `{}`}
	var members []string
	for _, index := range random.Perm(len(names))[:random.IntN(len(names)+1)] {
		value := leaves[random.IntN(len(leaves))]
		if depth > 0 && random.IntN(2) == 0 {
			value = generateObject(random, depth-1)
		}
		members = append(members, fmt.Sprintf("%q:%s", names[index], value))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func generateKeyedValue(random *rand.Rand, format naming.Format) document.KeyedValue {
	contents := make([]string, random.IntN(3))
	for index := range contents {
		contents[index] = fmt.Sprint("CANARY", random.IntN(2))
	}
	return indexStored(format, generateObject(random, 2), contents...)
}

// checkRandomPairs calls check with the same pairs of values in every run.
func checkRandomPairs(
	t *testing.T,
	baseFormat, donorFormat naming.Format,
	check func(random *rand.Rand, base, donor document.KeyedValue) error,
) {
	t.Helper()
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		base, donor := generateKeyedValue(random, baseFormat), generateKeyedValue(random, donorFormat)
		if err := check(random, base, donor); err != nil {
			t.Errorf("base in %s, donor in %s, seed %d: %v", baseFormat, donorFormat, seed, err)
			return
		}
	}
}

var configurableFormats = []naming.Format{naming.FormatSpringJSON, naming.FormatEnv, naming.FormatFile}

func TestReplacingEveryChangedKeyYieldsTheDonor(t *testing.T) {
	check := func(_ *rand.Rand, base, donor document.KeyedValue) error {
		keys := base.ListChangedKeys(donor)
		actual := base.Replace(keys, donor)
		if actual.Hash != donor.Hash {
			return fmt.Errorf("after replacing %q, the result differs at %q", keys, actual.ListChangedKeys(donor))
		}
		if strings.Contains(fmt.Sprintf("%+v %q", actual, keys), "CANARY") {
			return fmt.Errorf("the result or one of its %d keys prints a value", len(keys))
		}
		return nil
	}
	for _, baseFormat := range configurableFormats {
		for _, donorFormat := range configurableFormats {
			checkRandomPairs(t, baseFormat, donorFormat, check)
		}
	}
}

// selectIndependentKeys returns a random subset of keys. It selects a key together with those below it, because a
// scalar and the members of an object cannot coexist.
func selectIndependentKeys(random *rand.Rand, keys keyList) keyList {
	isSelected := map[document.Key]bool{}
	for _, key := range keys {
		ancestor := keys[slices.IndexFunc(keys, func(other document.Key) bool { return other.Covers(key) })]
		if ancestor == key && random.IntN(2) == 0 || isSelected[ancestor] {
			isSelected[key] = true
		}
	}
	return slices.Sorted(maps.Keys(isSelected))
}

// storeAgain returns value as it is read from the Secret that it is written to.
func storeAgain(value document.KeyedValue) document.KeyedValue {
	if value.IsEmpty() {
		return value
	}
	return document.IndexKeys(document.NewValue(payload.FromData(value.Projection, "key", value.ToData("key"))))
}

func TestReplacingSomeKeysLeavesTheOthers(t *testing.T) {
	check := func(random *rand.Rand, base, donor document.KeyedValue) error {
		keys := selectIndependentKeys(random, base.ListChangedKeys(donor))
		actual := storeAgain(base.Replace(keys, donor))
		for _, key := range slices.Concat(base.ListChangedKeys(document.KeyedValue{}), base.ListChangedKeys(donor)) {
			expected := base
			if slices.Contains(keys, key) {
				expected = donor
			}
			if key != document.OrderKey && !actual.IsEqualAt(expected, key) {
				return fmt.Errorf("after replacing %q, the result has the wrong content at %s", keys, key)
			}
		}
		if len(base.ListChangedKeys(storeAgain(base)))+len(donor.ListChangedKeys(storeAgain(donor))) > 0 {
			return fmt.Errorf("replacing %q modified base or donor", keys)
		}
		return nil
	}
	for _, format := range configurableFormats {
		checkRandomPairs(t, format, format, check)
	}
}
