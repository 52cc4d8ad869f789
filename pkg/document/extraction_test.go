package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

// resolveExtractions mounts content at /f in each app, with the app's extraction.
func resolveExtractions(content string, byApp map[string]document.Extraction) (map[string]string, document.Findings) {
	file := document.File{Source: "file", Exists: true, Content: sensitive.New([]byte(content))}
	file.MountPaths, file.Extractions = map[string][]string{}, document.Extractions{}
	stack := document.Stack{Tiers: []document.Tier{{Document: document.Parse("doc", sensitive.New([]byte("{}")))}}}
	for app, extraction := range byApp {
		stack.Apps, file.MountPaths[app] = append(stack.Apps, app), []string{"/f"}
		file.Extractions[app] = map[string]document.Extraction{"/f": extraction}
	}
	stack.Files = []document.File{file}
	values, findings := stack.Resolve()
	contents := map[string]string{}
	for app, value := range values {
		contents[app] = string(value.Entries["file.f"].Reveal())
	}
	return contents, findings.FilterBySeverity(document.Error)
}

func TestExtraction(t *testing.T) {
	for _, testCase := range []struct{ key, decode, content, expected, code string }{
		{key: "pem", content: `{"pem":"a\nb\n","other":1}`, expected: "a\nb\n"},
		{key: "pem", content: "\ufeff{\r\n\"pem\": \"é\"\r\n}\r\n", expected: "é"},
		{key: "tls.crt", content: `{"tls":{"crt":"nested"},"tls.crt":"literal"}`, expected: "literal"},
		{key: "tls.crt", content: `{"tls":{"crt":"nested"}}`, expected: "nested"},
		{key: "account", content: `{"account": {"id": 1}}`, expected: `{"id":1}`},
		{key: ".", content: "text", expected: "text"},
		{decode: "base64", content: "AP8A/w==", expected: "\x00\xff\x00\xff"},
		{decode: "base64", content: "\ufeffAP8A\r\n /w\r\n", expected: "\x00\xff\x00\xff"},
		{key: "p12", decode: "base64", content: `{"p12":"AP8A\n\/w==\n"}`, expected: "\x00\xff\x00\xff"},
		{key: "pem", content: `{"PEM":"CANARY"}`, code: "mapped-key-missing"},
		{key: "pem", content: `{"pem":null}`, code: "mapped-key-missing"},
		{key: "pem", content: `{"pem":"CANARY","pem":"b"}`, code: "duplicate-key"},
		{key: "pem", content: "-----CANARY", code: "not-an-object"},
		{decode: "base64", content: "-----CANARY", code: "file-not-base64"},
		{decode: "base64", content: "AP8A/", code: "file-not-base64"},
		{decode: "base64", content: "AA==AA==", code: "file-not-base64"},
		{decode: "base64", content: strings.Repeat("A", document.MaxBytes) + "\n", code: "too-large"},
	} {
		extraction := document.Extraction{Key: testCase.key, Decode: testCase.decode}
		contents, findings := resolveExtractions(testCase.content, map[string]document.Extraction{"web": extraction})
		isExpected := len(findings) == 0 && contents["web"] == testCase.expected
		if testCase.code != "" {
			isExpected = len(findings) == 1 && findings[0].Code == testCase.code
		}
		if !isExpected || strings.Contains(fmt.Sprint(findings), "CANARY") {
			t.Errorf("%+v of %.40q: got %.40q and %v", extraction, testCase.content, contents["web"], findings)
		}
	}
}

func TestAppsTakeDifferentKeysOfOneFile(t *testing.T) {
	byApp := map[string]document.Extraction{"web": {Key: "a"}, "api": {Key: "b"}, "whole": {}}
	contents, findings := resolveExtractions(`{"a":"1","b":"2"}`, byApp)
	if fmt.Sprint(contents) != `map[api:2 web:1 whole:{"a":"1","b":"2"}]` || len(findings) > 0 {
		t.Errorf("got %q and %v", contents, findings)
	}
}
