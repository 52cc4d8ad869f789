package schema_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

func compileFiles(root string, files map[string]string) (*schema.Schema, error) {
	return schema.Compile(root, func(path string) ([]byte, error) {
		if text, exists := files[filepath.Base(path)]; exists {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

func compileText(t *testing.T, text string) *schema.Schema {
	t.Helper()
	compiled, err := compileFiles("s.json", map[string]string{"s.json": text})
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// describeViolations returns a line for each violation of the value of tenant t-1.
func describeViolations(view *schema.View, format naming.Format, text string) string {
	content := payload.Payload{JSON: sensitive.New([]byte(text))}
	content.Projection.Format = format
	tenant := tenantname.Matcher{Name: "t-1", Fleet: tenantname.NewSet([]string{"t-1", "t-10"})}
	var lines []string
	for _, violation := range view.Validate(document.BindValue(document.Value{Payload: content}, nil), tenant).Violations {
		lines = append(lines, fmt.Sprintf("%s %s at %s", violation.Path, violation.Problem, violation.Rule))
	}
	return strings.Join(lines, "\n")
}

func TestNoKeywordRevealsTheValue(t *testing.T) {
	const text, number, list, object = `"CANARY"`, `73519`, `["CANARY","CANARY"]`, `{"x":"CANARY"}`
	for keywords, value := range map[string]string{
		`"type":"integer"`: text, `"const":"x"`: text, `"enum":["x"]`: text, `"format":"email"`: text,
		`"pattern":"^x"`: text, `"minLength":70`: text, `"maxLength":5`: text, `"not":{"const":"CANARY"}`: text,
		`"allOf":[{"const":1}]`: text, `"anyOf":[{"const":1}]`: text, `"oneOf":[{},{}]`: text,
		`"if":{},"then":{"const":1}`: text, `"if":false,"else":{"const":1}`: text,
		`"$ref":"#/$defs/n"`: text, `"$dynamicRef":"#/$defs/n"`: text,
		`"minimum":73520`: number, `"maximum":73518`: number, `"multipleOf":2`: number,
		`"exclusiveMinimum":73519`: number, `"exclusiveMaximum":73519`: number,
		`"items":{"const":1}`: list, `"prefixItems":[{"const":1}]`: list, `"unevaluatedItems":false`: list,
		`"minItems":3`: list, `"maxItems":1`: list, `"uniqueItems":true`: list, `"contains":{"const":1}`: list,
		`"contains":{},"minContains":3`: list, `"contains":{},"maxContains":1`: list,
		`"required":["y"]`: object, `"properties":{"x":false}`: object, `"patternProperties":{"x":{"const":1}}`: object,
		`"additionalProperties":false`: object, `"unevaluatedProperties":false`: object,
		`"propertyNames":{"const":"y"}`: object, `"minProperties":2`: object, `"maxProperties":0`: object,
		`"dependentRequired":{"x":["y"]}`: object, `"dependentSchemas":{"x":false}`: object,
		`"items":[{}],"additionalItems":false`: list, `"dependencies":{"x":["y"]}`: object,
	} {
		dialect := "https://json-schema.org/draft/2020-12/schema"
		if strings.Contains(keywords, "additionalItems") || strings.Contains(keywords, "dependencies") {
			dialect = "http://json-schema.org/draft-07/schema#"
		}
		const format = `{"$schema":%q,"$defs":{"n":{"type":"null"}},"properties":{"a":{%s}}}`
		view := compileText(t, fmt.Sprintf(format, dialect, keywords)).GetView("web")
		output := describeViolations(view, naming.FormatSpringJSON, `{"a":`+value+`}`)
		_, hasCanary := canary.Find(output)
		if !strings.HasPrefix(output, "a") || hasCanary || strings.ContainsAny(output, "123456789") {
			t.Errorf("%s: expected a violation without a value or a length, got %q", keywords, output)
		}
	}
}

func TestValueIsReadAsSpringReadsIt(t *testing.T) {
	view := compileText(t, `{"additionalProperties":false,"properties":{
		"db":{"required":["jdbc-url"],"additionalProperties":false,"properties":{"jdbc-url":{"pattern":"{tenant}"}}},
		"pool.size":{"type":"integer","maximum":50},
		"owner":{"const":"{tenant}"},
		"debug":{"type":"boolean"},
		"name":{"type":"string"},
		"ports":{"type":"array","items":{"type":"integer"}},
		"timeout":{"format":"spring-duration"},
		"level":{"type":"object","additionalProperties":{"enum":["info"]}}
	}}`).GetView("web")
	for value, expected := range map[string]string{
		`{"db.jdbcUrl":"x/T_1","pool":{"size":"0x10"},"owner":"t-1","debug":"ON","name":5}`: "",
		`{"ports":"1, 2","timeout":"30s","level":{"com.shop":"info","com":"info"}}`:         "",
		`{"ports[0]":1,"ports[1]":"2","pool.size":"${POOL}","db.jdbc_url":"${URL}"}`:        "",

		`{"db":{}}`:                         "db.jdbc-url is missing, and the schema requires it at s.json#/properties/db/required",
		`{"db.jdbcUrl":"x/t-10"}`:           "db.jdbcUrl must name its tenant",
		`{"db.jdbcUrl":"${HOST}/t-2"}`:      "db.jdbcUrl must name its tenant",
		`{"owner":"t-10"}`:                  "owner violates the schema's const",
		`{"pool.size":"51"}`:                "pool.size violates the schema's maximum",
		`{"pool.size":1e999999999}`:         "pool.size violates the schema's maximum",
		`{"pool":{"size":1,"other":1}}`:     "pool.other is not allowed",
		`{"ports":"1,x"}`:                   "ports must have the type integer",
		`{"timeout":"1.5s"}`:                "timeout must have the format spring-duration",
		`{"level":{"com":{"shop":"loud"}}}`: "level.com.shop violates the schema's enum",
	} {
		actual := describeViolations(view, naming.FormatSpringJSON, value)
		if !strings.HasPrefix(actual, expected) || expected == "" && actual != "" || strings.Contains(actual, "\n") {
			t.Errorf("%s: got %q, expected %q", value, actual, expected)
		}
	}
	actual := describeViolations(view, naming.FormatFile, `{"debug":"true","NAME":"x"}`)
	if strings.Count(actual, "\n") != 1 {
		t.Errorf("a file is not converted, so two violations are expected, got %q", actual)
	}
}

func TestReferencesAndPerAppSchemas(t *testing.T) {
	compiled, err := compileFiles("s.yaml", map[string]string{
		"s.yaml": "$id: https://example.com/schemas/s.yaml\nproperties:\n  on: {$ref: port.json}\n  404: {type: 'null'}\n" +
			"  child: {$ref: '#'}\nx-perApp:\n  web, api: {required: [url]}\n",
		"port.json": `{"type":"integer"}`,
	})
	if err != nil {
		t.Fatal(err)
	}
	for app, expectedCount := range map[string]int{"api": 3, "job": 2} {
		actual := describeViolations(compiled.GetView(app), naming.FormatSpringJSON, `{"child":{"on":"x"},"404":1}`)
		if strings.Count(actual, "\n")+1 != expectedCount {
			t.Errorf("%s: expected %d violations, got %q", app, expectedCount, actual)
		}
	}
}

func TestInvalidSchemas(t *testing.T) {
	var doubling strings.Builder
	for level := range 40 {
		fmt.Fprintf(&doubling, `"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]},`, level, level+1)
	}
	for text, expected := range map[string]string{
		``:                                      "the file is empty",
		"{\n\"type\": }":                        "line 2: invalid JSON",
		`{"type":"object","type":"array"}`:      "duplicate",
		`{"type":"int"}`:                        "is not a valid schema: at '/type'",
		`{"pattern":"(?=x)"}`:                   "is not a valid schema",
		`{"$ref":"https://example.com/s.json"}`: "it is not a file in the repository",
		`{"$ref":"absent.json"}`:                "cannot load absent.json",
		`{"$ref":"back.json"}`:                  "a cycle of references",
		`{"x-perApp":[]}`:                       "x-perApp is not an object",

		strings.Repeat(`{"not":`, 300):                                        "nested more than 200 levels",
		`{"$ref":"#/$defs/d0","$defs":{` + doubling.String() + `"d40":true}}`: "more than 10000 subschemas",
	} {
		_, err := compileFiles(
			"s.json",
			map[string]string{"s.json": text, "back.json": `{"allOf":[{"$ref":"s.json"}]}`},
		)
		if err == nil || !strings.HasPrefix(err.Error(), "schema s.json: ") ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("%.40s: got %v, expected %q", text, err, expected)
		}
	}
}
