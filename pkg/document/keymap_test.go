package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
)

const rdsSecret = `{"engine":"mysql","username":"admin","password":"CANARY\"1","port":3306,"empty":"","none":null,"a.b":1,"a":{"b":2,"c":[3]},"_perApp":5}`

func resolveMapped(keys document.KeyMap, text string) (document.Value, document.Findings) {
	mapped := keys.Apply("rds", sensitive.New([]byte(text)))
	values, findings := document.Stack{Apps: []string{"web"}, Tiers: []document.Tier{{Document: mapped}}}.Resolve()
	return values["web"], findings
}

func TestKeyMapSelectsKeys(t *testing.T) {
	for _, c := range []struct {
		keys           document.KeyMap
		text, expected string
	}{
		{document.KeyMap{"db.port": "port", "db.password": "password"}, rdsSecret, `{"db":{"password":"CANARY\"1","port":3306}}`},
		{document.KeyMap{`["db.user"]`: "username", `x["a.b"].y`: "empty"}, rdsSecret, `{"db.user":"admin","x":{"a.b":{"y":""}}}`},
		{document.KeyMap{"flat": "a.b", "nested": "a.c", "object": "a", "quoted": `["a"].b`}, rdsSecret, `{"flat":1,"nested":[3],"object":{"b":2,"c":[3]},"quoted":2}`},
		{document.KeyMap{"token": "."}, "line 1\n\"é\"\n", `{"token":"line 1\n\"é\"\n"}`},
		{document.KeyMap{"all": ".", "one": "a"}, `{"a":1}`, `{"all":"{\"a\":1}","one":1}`},
	} {
		value, findings := resolveMapped(c.keys, c.text)
		actual := string(value.JSON.Reveal())
		if actual != c.expected || c.keys.Validate() != nil || findings.Err() != nil {
			t.Errorf("%v: got %s, expected %s: %v", c.keys, actual, c.expected, findings)
		}
	}
}

func TestKeyMapRejectsSource(t *testing.T) {
	for _, c := range []struct{ key, text, expected string }{
		{"Password", rdsSecret, "error mapped-key-missing"},
		{"none", rdsSecret, "error mapped-key-missing"},
		{"port.x", rdsSecret, "error mapped-key-missing"},
		{".", "", "error mapped-key-missing"},
		{".", "CANARY\xff", "error encoding"},
		{".", strings.Repeat("x", document.MaxBytes+1), "error too-large"},
		{"password", "CANARY", "error not-an-object"},
		{"password", `{"password":"CANARY","password":"CANARY"}`, "error duplicate-key"},
		{"a", `{"a":{"_perApp":{"api":{"b":"CANARY"}}}}`, "error per-app-nested"},
	} {
		_, findings := resolveMapped(document.KeyMap{"db.password": c.key}, c.text)
		actual := summarizeFindings(findings)
		if actual != c.expected || strings.Contains(fmt.Sprintf("%#v", findings), "CANARY") {
			t.Errorf("%q of %.40q: got %v, expected %s", c.key, c.text, findings, c.expected)
		}
	}
}

func TestKeyMapValidateRejectsTargets(t *testing.T) {
	tooMany := document.KeyMap{}
	for index := range document.MaxMappedKeys + 1 {
		tooMany[fmt.Sprint("k", index)] = "a"
	}
	for _, keys := range []document.KeyMap{
		{}, tooMany, {"a": ""}, {"": "a"}, {".a": "a"}, {"a.": "a"}, {"a..b": "a"}, {"a[0]": "a"}, {`a["b"`: "a"}, {`["a"]b`: "a"}, {"a]": "a"}, {"_perApp.web.a": "a"},
		{"a": "x", "a.b": "y"}, {`["a"].b`: "x", "a": "y"}, {`["a"]`: "x", "a": "y"}, {strings.Repeat("a.", document.MaxDepth) + "a": "a"},
	} {
		if keys.Validate() == nil {
			t.Errorf("%v is accepted", keys)
		}
	}
}
