package document_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

func summarizeFindings(findings document.Findings) string {
	var parts []string
	for _, finding := range findings {
		if finding.Code != "hash-guessable" { // applies to nearly every short test document; see TestGuessableValues
			parts = append(parts, fmt.Sprintf("%s %s", finding.Severity, finding.Code))
		}
	}
	return strings.Join(parts, ", ")
}

func TestFindings(t *testing.T) {
	block := func(name string) string { return `{"_perApp":{"` + name + `":{"a":"CANARY"}}}` }
	for _, c := range []struct{ text, expected, expectedText string }{
		{"", "error empty", ""},
		{" \r\n", "error empty", ""},
		{"CANARY", "error not-an-object", ""},
		{"[]", "error not-an-object", ""},
		{"null", "error not-an-object", ""},
		{`"{\"a\":\"CANARY\"}"`, "error encoded-twice", "encoded twice"},
		{"{}\n{}", "error trailing-text", "line 2, column 1"},
		{"{\n \"a\": \"CANARY\",\n}", "error syntax", "line 2, column 15: invalid JSON: a trailing comma"},
		{"// CANARY\n{}", "error syntax", "a comment"},
		{`{"a":1, /* CANARY */ "b":2}`, "error syntax", "a comment"},
		{`{"a":[1,]}`, "error syntax", "trailing comma"},
		{"{\"a\":\"CAN\nARY\"}", "error syntax", "raw line break"},
		{`{"a":"CANARY"`, "error syntax", "ends too early"},
		{`{"a":"x"CANARY":"y"}`, "error syntax", "line 1, column 9"},
		{`{“a”:1}`, "error syntax", "plain double quotes"},
		{"{\"a\":\"\xbc\xad\"}", "error encoding", "UTF-8"},
		{"{\x00\"\x00a\x00", "error encoding", "UTF-8"},
		{`{"a":"\ud83d"}`, "error encoding", "surrogate"},
		{"\xff\xfe{\x00\"\x00\x3d\xd8\"\x00:\x001\x00}\x00", "error encoding", "UTF-16"},
		{`{"a":{"b":1,"b":2},"\u0061":3}`, "error duplicate-key, error duplicate-key", "a.b is a duplicate key"},
		{`{"_perApp":{"web":{},"web":{}}}`, "error duplicate-key", ""},
		{`{"_perapp":{}}`, "error per-app-misspelled", ""},
		{`{"perApp":{}}`, "error per-app-misspelled", ""},
		{`{"_per_app":{}}`, "error per-app-misspelled", ""},
		{`{"_preApp":{}}`, "error per-app-misspelled", ""},
		{`{"_perApp ":{}}`, "error per-app-misspelled", ""},
		{`{"_perApp":{"web":{"_perApp":{}}}}`, "error per-app-nested", "_perApp.web._perApp"},
		{`{"spring":{"_perApp":{}}}`, "error per-app-nested", ""},
		{`{"_perApp.api.db.password":"CANARY","a":1}`, "error per-app-flattened", `["_perApp.api.db.password"]`},
		{`{"_perApp.api":{"db":{"password":"CANARY"}}}`, "error per-app-flattened", ""},
		{`{"_perApp[api].password":"CANARY"}`, "error per-app-flattened", ""},
		{`{"[_perApp]":{"api":{"password":"CANARY"}}}`, "error per-app-flattened", ""},
		{`{"per-app.api.password":"CANARY"}`, "error per-app-flattened", ""},
		{`{"_preApp.api.password":"CANARY"}`, "error per-app-flattened", ""},
		{`{"_perApp/api/password":"CANARY"}`, "error per-app-flattened", ""},
		{`{"_PERAPP_API_PASSWORD":"CANARY"}`, "error per-app-flattened", ""},
		{`{"spring._perApp.api.password":"CANARY"}`, "error per-app-flattened", ""},
		{`{"_perApp":{"web":{"_perApp.api.password":"CANARY"}}}`, "error per-app-flattened", ""},
		{`{"list":[{"_perApp.api.password":"CANARY"}]}`, "error per-app-flattened", ""},
		{`{"limit.perApp":5,"perAppLimit":5,"per_app_quota":5}`, "", ""},
		{`{"_perApp":[]}`, "error per-app-not-object", ""},
		{`{"_perApp":{"web":"CANARY","api":null}}`, "error block-not-object, error block-not-object", ""},
		{block("Web"), "error app-misspelled", `did you mean "web"`},
		{block("wbe"), "error app-misspelled", `did you mean "web"`},
		{block("w-e_b"), "error app-misspelled", ""},
		{block("ｗｅｂ"), "error app-misspelled", ""},
		{block("wеb"), "error app-misspelled", ""},
		{block("web，api"), "error app-misspelled", `did you mean "web, api"`},
		{block("web api"), "error app-misspelled", ""},
		{block(`web\u200b`), "error app-misspelled", `"web\u200b"`},
		{block("web2"), "warning app-unknown", ""},
		{block("billing"), "warning app-unknown", ""},
		{block("web, Web"), "warning app-unknown", ""},
		{block("web.db"), "error app-misspelled", `did you mean "web": {"db": ...}`},
		{block(" , "), "warning block-without-app", ""},
		{`{"db.url":"a","_perApp":{"web":{"db":{"url":"b"}}}}`, "note property-twice", ""},
		{`{"db":{"x":1},"db.url":"a","_perApp":{"web":{"db":{"url":"b"}}}}`, "error override-loses", `spell and nest it as ["db.url"]`},
		{`{"db":{"jdbc-url":"a"},"_perApp":{"web":{"db":{"jdbcUrl":"b"}}}}`, "error override-loses", ""},
		{`{"db":{"jdbc_url":"a"},"_perApp":{"web":{"db":{"jdbcUrl":"b"}}}}`, "error override-loses", ""},
		{`{"db":{"jdbcUrl":"a"},"_perApp":{"web":{"db":{"jdbcurl":"b"}}}}`, "error override-loses", ""},
		{`{"db":{"jdbcUrl":"a"},"_perApp":{"web":{"db":{"jdbc-url":"b"}}}}`, "error override-loses", ""},
		{`{"h":[1],"h[0]":2,"_perApp":{"web":{"h":[3]}}}`, "note property-twice, error override-loses", ""},
		{`{"map":{"[A]":1},"_perApp":{"web":{"map":{"[a]":2}}}}`, "", ""},
		{`{"a":"${CANARY}","b":["#{x}"]}`, "note placeholder, note placeholder", ""},
		{`{"url":"$(DB_HOST)/CANARY","list":["$(a.b)"]}`, "note variable-reference, note variable-reference", "not expanded"},
		{`{"password":"CANARY$(","price":"$(5)"}`, "", ""},
		{`{"name":"CANARY 서울","\u00e9":1,"list":["\u00e9"]}`, "note non-ascii, note non-ascii, note non-ascii", "needs a UTF-8 locale"},
		{`{"a":1,"_perApp":{"web":{"a":null}}}`, "note null-override", ""},
		{strings.Repeat(`{"a":`, document.MaxDepth) + "1" + strings.Repeat("}", document.MaxDepth), "", ""},
		{`{"a":` + strings.Repeat("[", document.MaxDepth), "error too-deep", ""},
		{`{"` + strings.Repeat("k", document.MaxPathBytes) + `":1}`, "", ""},
		{`{"a":{"` + strings.Repeat("k", document.MaxPathBytes-1) + `":1}}`, "error path-too-long", ""},
		{`{"` + strings.Repeat("k.", 500) + `k":[` + strings.Repeat("0,", 5000) + `0]}`, "error value-too-large", "flattened"},
		{"{}" + strings.Repeat(" ", document.MaxBytes), "error too-large", ""},
	} {
		_, findings := newStack(c.text).Resolve()
		name, output := fmt.Sprintf("%.70q", c.text), ""
		for _, finding := range findings {
			if output += finding.String() + " " + finding.Hint + "\n"; finding.Hint == "" {
				t.Errorf("%s: no hint", name)
			}
		}
		if actual := summarizeFindings(findings); actual != c.expected || !strings.Contains(output, c.expectedText) {
			t.Errorf("%s: got %q, expected %q containing %q:\n%s", name, actual, c.expected, c.expectedText, output)
		}
		if strings.Contains(output, "CAN") || strings.Contains(output, "ARY") {
			t.Errorf("%s: a value is quoted: %s", name, output)
		}
	}
}

func TestNamesAcrossTiers(t *testing.T) {
	for name, c := range map[string]struct {
		block    string
		change   func(*document.Stack)
		expected string
	}{
		"a shared tier may name other apps":   {"billing", func(s *document.Stack) { s.Tiers[0].Shared = true }, ""},
		"a typo in a shared tier is an error": {"wbe", func(s *document.Stack) { s.Tiers[0].Shared = true }, "error app-misspelled"},
		"an app of the fleet is no typo":      {"wob", func(s *document.Stack) { s.OtherApps = []string{"wob"} }, "warning app-unknown"},
		"a former app is no typo":             {"wob", func(s *document.Stack) { s.FormerApps = []string{"wob"} }, "warning app-unknown"},
		"the flag overrides":                  {"wbe", func(s *document.Stack) { s.AllowUnknownApps = true }, "warning app-unknown"},
		"a block outside the tier's group":    {"web", func(s *document.Stack) { s.Tiers[0].Apps = []string{"api"} }, "warning app-outside-group"},
	} {
		s := newStack(`{"_perApp":{"`+c.block+`":{"a":1}}}`, `{"b":1}`)
		c.change(&s)
		if _, findings := s.Resolve(); summarizeFindings(findings) != c.expected {
			t.Errorf("%s: got %q, expected %q", name, summarizeFindings(findings), c.expected)
		}
	}
}

func TestMisspelledAppThatAnotherBlockNames(t *testing.T) {
	for block, isTypo := range map[string]bool{
		"SP-back, web": true, "sp_back": true, "spback": true, "ps-back": true, "sp-bac": true, "sp-bаck": true, "web; sp-back": true,
		"mp-back": false, "sp-back2": false, "SP-back, sp-back": false,
	} {
		for _, isShared := range []bool{false, true} {
			s := newStack(`{"db":"common","_perApp":{"sp-back":{"a":1},"` + block + `":{"db":"own"}}}`)
			s.Apps, s.Tiers[0].Shared = []string{"sp-back", "web"}, isShared
			if _, findings := s.Resolve(); (summarizeFindings(findings) == "error app-misspelled") != isTypo {
				t.Errorf(
					"block %q, shared %t: got %q, expected a typo: %t",
					block,
					isShared,
					summarizeFindings(findings),
					isTypo,
				)
			}
		}
	}
}

func TestGuessableValues(t *testing.T) {
	for text, isGuessable := range map[string]bool{
		"hunter2":                                           true,
		"kR9vQ2xL7mT4zW8pB3n":                               true, // 19 characters
		"correct-horse-battery-staple":                      true,
		strings.Repeat("x7", 20):                            true,
		"2026-01-05T12:30:45.123+09:00":                     true,
		"com.zaxxer.hikari.HikariDataSource":                true,
		"The quick brown fox jumps over it":                 true,
		"서울특별시 강남구 테헤란로":                                    true,
		"jdbc:mysql://db.example.com:3306/db_a?useSSL=true": true,
		"jdbc:postgresql://10.20.30.145:5432/orders":        true,
		"https://sqs.ap-northeast-2.amazonaws.com/queue":    true,
		"kR9vQ2xL7mT4zW8pB3nY":                              false,
		"9f86d081884c7d659a2feaa0c55ad015":                  false,
		"4f1c9a2e-90ab-4def-8edc-ba987f5ec0e1":              false,
		"ENC(G6N718UuyPE5bHyWKyuLQSm02auQPUtm)":             false,
		"qzxkvbnwrtplmjhgfdsc":                              false,
		"p@9!Lz#2&k^W7*e(Q4)x~":                             false,
	} {
		_, findings := newStack(`{"list":[{"key":"` + text + `"}]}`).Resolve()
		if actual := slices.ContainsFunc(findings, isGuessableNote); actual != isGuessable {
			t.Errorf("%q: guessable is %t, expected %t", text, actual, isGuessable)
		}
	}
	_, findings := newStack(`{"a":1,"_perApp":{"api":{"key":"9f86d081884c7d659a2feaa0c55ad015"}}}`).Resolve()
	if len(findings) != 1 || findings[0].Severity != document.Note ||
		!strings.Contains(findings[0].Message, "the value of web has") {
		t.Errorf("got %v, expected one note, for web only", findings)
	}
}

func isGuessableNote(finding document.Finding) bool { return finding.Code == "hash-guessable" }

// The note's hint must make the note disappear.
func TestRandomSaltIsRecognized(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for range 1000 {
		salt := make([]byte, 32)
		_, _ = random.Read(salt) // never fails
		if _, findings := newStack(fmt.Sprintf(`{"_salt":"%x"}`, salt)).Resolve(); len(findings) > 0 {
			t.Fatalf("salt %x: got %v", salt, findings)
		}
	}
}

func TestSpellingAcrossTiers(t *testing.T) {
	_, findings := newStack(`{"_perApp":{"web":{"jdbc-url":"a"}}}`, `{"jdbcUrl":"b"}`).Resolve()
	findings = findings.FilterBySeverity(document.Error)
	if len(findings) != 1 || findings[0].Code != "override-loses" || findings[0].Source != "tier1" {
		t.Errorf("got %v", findings)
	}
}
