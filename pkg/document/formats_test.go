package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

// resolveInFormat resolves text for one app, which mounts each of contents at /f0, /f1 and so on.
func resolveInFormat(format naming.Format, text string, contents ...string) (document.Value, document.Findings) {
	stack := document.Stack{
		Apps:  []string{"web"},
		Tiers: []document.Tier{{Document: document.Parse("doc", sensitive.New([]byte(text)))}},
	}
	if stack.Formats.Default.Format = format; format == naming.FormatFile {
		stack.Formats.Default.MountPath = "/app.json"
	}
	for index, content := range contents {
		stack.Files = append(stack.Files, document.File{
			Source:     "file",
			Exists:     true,
			Content:    sensitive.New([]byte(content)),
			MountPaths: map[string][]string{"web": {fmt.Sprint("/f", index)}},
		})
	}
	values, findings := stack.Resolve()
	return values["web"], findings
}

// storeInFormat returns the payload as it is read from a Secret.
func storeInFormat(format naming.Format, text string, contents ...string) payload.Payload {
	value, _ := resolveInFormat(format, text, contents...)
	return payload.FromData(value.Projection, "key", value.ToData("key"))
}

func TestEnvFormatHasOneVariablePerLeaf(t *testing.T) {
	value, findings := resolveInFormat(
		naming.FormatEnv,
		`{"db":{"pool-size":1.50,"jdbcUrl":"a\n\"é\"","tls":false},"a.b":"","list":[1,{"x":"\u0000"}],"empty":{},"unset":null,"bad key":null,"_salt":"$(A)"}`,
	)
	actual := map[string]string{}
	for name, content := range value.ToData("key") {
		actual[name] = string(content)
	}
	expected := map[string]string{
		"DB_POOL_SIZE": "1.50",
		"DB_JDBCURL":   "a\n\"é\"",
		"DB_TLS":       "false",
		"A_B":          "",
		"LIST":         `[1,{"x":"\u0000"}]`,
		"EMPTY":        "{}",
		"_SALT":        "$(A)",
	}
	if diff := cmp.Diff(expected, actual); diff != "" || summarizeFindings(findings) != "" {
		t.Errorf("%v\n%s", findings, diff)
	}
	if value, _ := resolveInFormat(naming.FormatEnv, `{"a":null}`); value.Hash != "" {
		t.Errorf("a value without variables has the hash %s", value.Hash)
	}
}

func TestFormatFindings(t *testing.T) {
	newString := func(length int) string { return `{"a":"` + strings.Repeat("x", length) + `"}` }
	var manyKeys strings.Builder
	for index := range 20_000 {
		fmt.Fprintf(&manyKeys, `"key%d":1,`, index)
	}
	const springProblems = `{"jdbcUrl":"${CANARY} é","a":1,"_perApp":{"web":{"jdbc-url":"CANARY","a":null}}}`
	for _, c := range []struct {
		format         naming.Format
		text, expected string
		files          []string
	}{
		{format: naming.FormatEnv, text: `{"a":{"b":"CANARY"},"a.b":2}`, expected: "error variable-collision"},
		{format: naming.FormatEnv, text: `{"port":1,"_perApp":{"web":{"PORT":"CANARY"}}}`, expected: "error variable-collision"},
		{format: naming.FormatEnv, text: `{"1a":1,"a=b":2,"":3,"é":4,"a":{"ſ":5,"1":6}}`, expected: strings.Repeat("error variable-invalid, ", 4) + "error variable-invalid"},
		{format: naming.FormatEnv, text: `{"` + strings.Repeat("a", 254) + `":1,"` + strings.Repeat("b", 253) + `":1}`, expected: "error variable-invalid"},
		{format: naming.FormatEnv, text: `{"a":"CANARY\u0000"}`, expected: "error variable-nul"},
		{format: naming.FormatEnv, text: newString(131069)},
		{format: naming.FormatEnv, text: newString(131070), expected: "error value-too-large"},
		{format: naming.FormatEnv, text: "{" + manyKeys.String() + `"a":1}`, expected: "error value-too-large"},
		{format: naming.FormatFile, text: newString(1000), files: []string{strings.Repeat("x", 1<<20-1008)}},
		{format: naming.FormatFile, text: newString(1001), files: []string{strings.Repeat("x", 1<<20-1008)}, expected: "error secret-too-large"},
		{format: naming.FormatSpringJSON, text: "{}", files: []string{strings.Repeat("x", 1<<20+1)}, expected: "error secret-too-large"},
		{format: naming.FormatEnv, text: springProblems},
		{format: naming.FormatFile, text: springProblems},
		{format: naming.FormatSpringJSON, text: springProblems, expected: "note placeholder, note non-ascii, note null-override, error override-loses"},
	} {
		_, findings := resolveInFormat(c.format, c.text, c.files...)
		actual := summarizeFindings(findings)
		if actual != c.expected || strings.Contains(fmt.Sprintf("%#v", findings), "CANARY") {
			t.Errorf("%s, %.60s: got %q, expected %q", c.format, c.text, actual, c.expected)
		}
	}
}

func TestSpringNotesFollowTheApps(t *testing.T) {
	doc := document.Parse(
		"doc",
		sensitive.New([]byte(`{"a":"${x}","_perApp":{"web":{"b":"${x}"},"api":{"c":"${x}"}}}`)),
	)
	stack := document.Stack{Apps: []string{"api", "web"}, Tiers: []document.Tier{{Document: doc}}}
	stack.Formats.SetAppFormat("web", naming.AppFormat{Format: naming.FormatEnv})
	_, findings := stack.Resolve()
	if summarizeFindings(findings) != "note placeholder, note placeholder" ||
		strings.Contains(fmt.Sprint(findings), "_perApp.web") {
		t.Errorf("got %v", findings)
	}
}

func TestHashCoversFormatAndFiles(t *testing.T) {
	hashes, payloadCount := map[string]bool{}, 0
	for _, format := range []naming.Format{naming.FormatSpringJSON, naming.FormatEnv, naming.FormatFile} {
		for _, text := range []string{`{"a":1}`, `{"a":2}`, `{"b":1}`} {
			for _, files := range [][]string{nil, {""}, {"\x00\xff"}, {"", "x"}, {"x", ""}} {
				value, _ := resolveInFormat(format, text, files...)
				if stored := storeInFormat(format, text, files...); stored.ComputeHash() != value.Hash {
					t.Errorf("%s, %s, %q: the stored data has another hash", format, text, files)
				}
				hashes[value.Hash], payloadCount = true, payloadCount+1
			}
		}
	}
	if len(hashes) != payloadCount {
		t.Errorf("%d payloads have %d hashes", payloadCount, len(hashes))
	}
	a, b := storeInFormat(naming.FormatEnv, `{"a":1,"b":2}`), storeInFormat(naming.FormatEnv, `{"b":2,"a":"1"}`)
	if a.ComputeHash() != b.ComputeHash() {
		t.Error("equal variables have different hashes")
	}
}

func TestDiffPayloads(t *testing.T) {
	const env, spring = naming.FormatEnv, naming.FormatSpringJSON
	for _, c := range []struct {
		before, after payload.Payload
		expected      string
	}{
		{storeInFormat(env, `{"a":{"b":1,"c":1}}`), storeInFormat(env, `{"a":{"b":2},"d":1}`), "{[{changed A_B } {added D } {removed A_C }] }"},
		{storeInFormat(env, `{"a":1,"b":1}`), storeInFormat(spring, `{"a":1,"b":2}`), "{[{changed B }] the format changes from env to spring-json}"},
		{storeInFormat(spring, `{"a":1}`, "x", "y"), storeInFormat(spring, `{"a":2}`, "z"), "{[{changed a } {changed /f0 file} {removed /f1 file}] }"},
		{storeInFormat(env, `{"a":1}`, "x"), storeInFormat(env, `{}`, "x"), "{[{removed A }] }"},
		{storeInFormat(env, `{"a":1}`), payload.Payload{}, "{[{removed A }] }"},
	} {
		if actual := "{" + formatDifference(document.DiffPayloads(c.before, c.after)) + "}"; actual != c.expected {
			t.Errorf("got %s, expected %s", actual, c.expected)
		}
	}
}

func TestCompareKeyWithStoredVariablesAndFiles(t *testing.T) {
	running := storeInFormat(
		naming.FormatEnv, `{"db":{"jdbc-url":1,"user":1,"user-name":1},"old":{"a":1}}`, "old", "same",
	)
	newest, _ := resolveInFormat(naming.FormatEnv, `{"db":{"jdbc-url":2,"user":1,"user-name":2}}`, "new", "same")
	for key, expected := range map[string][2]bool{
		"db": {true, false}, "db.jdbcUrl": {true, false}, "DB_JDBC_URL": {true, false}, "db.user": {true, true}, "old": {true, false},
		"/f0": {true, false}, "/f1": {true, true}, "other": {false, true},
	} {
		isPresent, isEqual := document.CompareKey(running, newest.Payload, key)
		if [2]bool{isPresent, isEqual} != expected {
			t.Errorf("%s: got %t, %t, expected %v", key, isPresent, isEqual, expected)
		}
	}
}
