package check_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

const metadataText = `{"properties": [
	{"name": "server.port", "type": "java.lang.Integer"},
	{"name": "app.timeout", "type": "java.time.Duration"},
	{"name": "app.label", "type": "java.lang.String"},
	{"name": "logging.level", "type": "java.util.Map<java.lang.String,java.lang.String>"},
	{"name": "logging.file", "type": "java.lang.String", "deprecation": {"level": "error", "replacement": "logging.file.name"}},
	{"name": "logging.file.name", "type": "java.lang.String"},
	{"name": "app.legacy", "type": "java.lang.String", "deprecation": {}}
]}`

// scenario is one edit of the tenant acme, whose only app is web.
type scenario struct {
	// before is empty for a tenant without a delivered value. sibling is that of another app.
	before, sibling, after string
	format                 naming.Format
	schema                 string
	hasMetadata            bool
	uniqueKeys, allowed    []string
	// sources and cluster have the other tenants' documents. The run reads no cluster if cluster is nil.
	sources, cluster []string
	readErr          error
	// expected has "SEVERITY CODE PATH" for each finding.
	expected []string
}

type fakeFleet map[check.Origin]check.FleetValues

func (f fakeFleet) GetFleetValues(query check.FleetQuery) check.FleetValues { return f[query.Origin] }

func (fakeFleet) IsIncomplete() bool { return false }

func newMatcher(tenant string) tenantname.Matcher {
	return tenantname.Matcher{Name: tenant, Fleet: tenantname.NewSet([]string{"acme", "acme-eu", "globex"})}
}

func (s scenario) newStack(text string) document.Stack {
	tier := document.Tier{Document: document.Parse("doc", sensitive.New([]byte(text)))}
	formats := naming.Formats{Default: naming.AppFormat{Format: s.format}}
	return document.Stack{Tiers: []document.Tier{tier}, Apps: []string{"web"}, Formats: formats}
}

// readSecret returns the value as a Secret holds it.
func (s scenario) readSecret(text string) document.Value {
	if text == "" {
		return document.Value{}
	}
	values, _ := s.newStack(text).Resolve()
	return document.NewValue(payload.FromData(values["web"].Projection, "key", values["web"].ToData("key")))
}

func (s scenario) indexTenants(own string, others []string) *profile.Index {
	if others == nil {
		return nil
	}
	index := &profile.Index{}
	add := func(tenant, text string) {
		summary := profile.New(newMatcher(tenant))
		summary.AddValue([]string{"web"}, document.BindValue(s.readSecret(text), nil), document.PublicKeys{})
		index.Add(summary)
	}
	add("acme", own)
	for number, text := range others {
		add(fmt.Sprint("t", number), text)
	}
	return index
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s scenario) check() document.Findings {
	change := check.Change{Apps: []string{"web"}, Current: s.readSecret(s.before), Sibling: s.readSecret(s.sibling)}
	if s.schema != "" {
		read := func(string) ([]byte, error) { return []byte(s.schema), nil }
		change.Rules.Schema = must(schema.Compile("schema.json", read)).GetView("web")
	}
	if s.hasMetadata {
		change.Rules.Metadata = must(spring.ParseMetadata([]byte(metadataText)))
	}
	sources := check.FleetValues{Index: s.indexTenants(s.after, s.sources)}
	if s.readErr != nil {
		sources.Errors = map[string]error{"globex": s.readErr}
	}
	return check.Tenant{
		Matcher:      newMatcher("acme"),
		Stack:        s.newStack(s.after),
		UniqueKeys:   must(document.ParseKeyPatterns(s.uniqueKeys)),
		AllowedCodes: s.allowed,
		IsDelivered:  s.before+s.sibling != "",
		IsNew:        s.before+s.sibling == "" && s.cluster != nil,
		Fleet: fakeFleet{
			check.FromSources: sources,
			check.FromCluster: {Index: s.indexTenants(s.before, s.cluster)},
		},
	}.Check([]check.Change{change})
}

func runScenarios(t *testing.T, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			var actual []string
			for _, finding := range s.check() {
				line := fmt.Sprint(finding.Severity, " ", finding.Code, " ", finding.Path)
				actual = append(actual, strings.TrimSpace(line))
				if _, isLeaked := canary.Find(finding.String() + finding.Hint); isLeaked {
					t.Errorf("a finding has a value: %s", finding)
				}
				if finding.Line == 0 || finding.Hint == "" || len(finding.Apps) == 0 {
					t.Errorf("a finding lacks its line, hint or apps: %#v", finding)
				}
			}
			if diff := cmp.Diff(s.expected, actual); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTypeChanges(t *testing.T) {
	rejected := []string{"error type-changed a"}
	scenarios := map[string]scenario{
		"object to scalar":  {before: `{"a":{"b":1}}`, after: `{"a":"CANARY"}`, expected: rejected},
		"scalar to object":  {before: `{"a":"x"}`, after: `{"a":{"b":1}}`, expected: rejected},
		"boolean to a word": {before: `{"a":true}`, after: `{"a":"CANARY"}`, expected: rejected},
		"boolean to text":   {before: `{"a":true}`, after: `{"a":"on"}`},
		"text to text":      {before: `{"a":"10"}`, after: `{"a":"CANARY"}`},
		"a longer logger":   {before: `{"level.com":"x"}`, after: `{"level.com.shop":"x"}`},
		"another spelling": {
			before: `{"pool":{"maxSize":1}}`, after: `{"pool.max-size":"CANARY"}`,
			expected: []string{"error type-changed pool.max-size"},
		},
		"allowed": {
			before: `{"a":1}`, after: `{"a":"x"}`, allowed: []string{"type-changed"},
			expected: []string{"warning type-changed a"},
		},
		"the schema decides": {
			before: `{"a":1}`,
			after:  `{"a":"x"}`,
			schema: `{"properties":{"a":{"type":"string"}}}`,
		},
		"the schema is silent": {
			before:   `{"a":1}`,
			after:    `{"a":"x"}`,
			schema:   `{"required":["a"]}`,
			expected: rejected,
		},
		"the metadata decides": {before: `{"app.label":1}`, after: `{"app.label":"x"}`, hasMetadata: true},
		"a variable": {
			before:   `{"a":10}`,
			after:    `{"a":"CANARY"}`,
			format:   naming.FormatEnv,
			expected: rejected,
		},
		"a variable with a PIN": {before: `{"a":"482913"}`, after: `{"a":"CANARY"}`, format: naming.FormatEnv},
		"a variable for Go":     {before: `{"a":10}`, after: `{"a":"1h30m"}`, format: naming.FormatEnv},
		"emptied": {
			before:   `{"a":"x"}`,
			after:    `{"a":""}`,
			expected: []string{"warning value-emptied a"},
		},
		"renamed": {
			before:   `{"host":1}`,
			after:    `{"hots":1}`,
			expected: []string{"warning key-renamed hots"},
		},
	}
	for _, text := range []string{"10", "1.5", "0x1F", "30s", "PT30S", "10MB", "${POOL}", "ENC(abc)"} {
		scenarios["accepts "+text] = scenario{before: `{"a":5}`, after: `{"a":"` + text + `"}`}
	}
	for _, text := range []string{"ten", "1O", "30 s", "1,000", "true"} {
		scenarios["rejects "+text] = scenario{before: `{"a":5}`, after: `{"a":"` + text + `"}`, expected: rejected}
	}
	runScenarios(t, scenarios)
}

func listDocuments(format string, count int) []string {
	documents := make([]string, count)
	for index := range documents {
		documents[index] = fmt.Sprintf(format, index)
	}
	return documents
}

func TestOtherTenants(t *testing.T) {
	const own, taken = `{"url":"CANARY-token-own"}`, `{"url":"CANARY-token-0"}`
	rejected, others := []string{"error other-tenant url"}, listDocuments(`{"url":"CANARY-token-%d"}`, 4)
	sharing := append(listDocuments(`{"url":"CANARY-token-%d"}`, 6), `{"url":"CANARY-token-5"}`)
	runScenarios(t, map[string]scenario{
		"another name":       {before: `{"url":"CANARY/acme"}`, after: `{"url":"CANARY/globex"}`, expected: rejected},
		"a longer name":      {before: `{"url":"db_acme"}`, after: `{"url":"db_ACME_eu"}`, expected: rejected},
		"one of two names":   {before: `{"url":"acme.db/acme"}`, after: `{"url":"acme.db/globex"}`, expected: rejected},
		"in a list":          {before: `{"url":["acme"]}`, after: `{"url":["globex"]}`, expected: rejected},
		"no name":            {before: `{"url":"db/acme"}`, after: `{"url":"db/main"}`},
		"an additional name": {before: `{"url":"acme"}`, after: `{"url":"acme,globex"}`},
		"a copied document":  {after: `{"url":"CANARY/globex"}`, expected: []string{"warning other-tenant"}},

		"a copied first document": {
			after:    `{"url":"CANARY/globex"}`,
			cluster:  others,
			expected: []string{"error other-tenant"},
		},
		"a first one with both names": {after: `{"url":"CANARY/acme","partner":"globex"}`, cluster: others},

		"a taken value":          {before: own, after: taken, sources: others, cluster: others, expected: rejected},
		"a copy as a new tenant": {after: taken, sources: others, cluster: others, expected: rejected},
		"too few tenants":        {before: own, after: taken, sources: others[:3], cluster: others[:3]},
		"a key that some share":  {before: own, after: taken, sources: sharing, cluster: sharing},
		"another is rejected":    {before: own, after: taken, sources: sharing, cluster: others, expected: rejected},
		"no cluster":             {after: taken, sources: others, expected: []string{"warning other-tenant url"}},
		"a short value": {
			before: `{"url":"own"}`, after: `{"url":"v0"}`,
			sources: listDocuments(`{"url":"v%d"}`, 4), cluster: listDocuments(`{"url":"v%d"}`, 4),
		},
	})
}

func TestUniqueKeys(t *testing.T) {
	const own, taken = `{"db":{"jdbcUrl":"own"}}`, `{"db":{"jdbcUrl":"CANARY"}}`
	keys, holder, none := []string{"db.jdbc-url"}, []string{`{"db.jdbc-url":"CANARY"}`}, []string{}
	rejected := []string{"error not-unique db.jdbcUrl"}
	runScenarios(t, map[string]scenario{
		"in a source": {
			before:     own,
			after:      taken,
			uniqueKeys: keys,
			sources:    holder,
			cluster:    none,
			expected:   rejected,
		},
		"held": {
			before:     own,
			after:      taken,
			uniqueKeys: keys,
			sources:    none,
			cluster:    holder,
			expected:   rejected,
		},
		"unreadable": {
			before:     own,
			after:      taken,
			uniqueKeys: keys,
			readErr:    errors.New("denied"),
			expected:   rejected,
		},
		"unique":          {before: taken, after: own, uniqueKeys: keys, sources: holder, cluster: holder},
		"unchanged":       {before: taken, after: taken, uniqueKeys: keys, sources: holder, cluster: holder},
		"in a new app":    {sibling: taken, after: taken, uniqueKeys: keys, sources: holder, cluster: holder},
		"without cluster": {after: taken, uniqueKeys: keys, sources: holder, expected: rejected},
	})
}

func TestMisspelledKeys(t *testing.T) {
	const schemaText = `{"properties":{"db":{"properties":{"url":{},"pri":{}}}}}`
	fleet := listDocuments(`{"db":{"user":%d}}`, 4)
	runScenarios(t, map[string]scenario{
		"schema": {
			after:    `{"db":{"ulr":1}}`,
			schema:   schemaText,
			expected: []string{"error key-misspelled db.ulr"},
		},
		"both keys":   {after: `{"db":{"urls":1,"url":1}}`, schema: schemaText},
		"another key": {after: `{"db":{"pool":1,"pro":1}}`, schema: schemaText},
		"metadata": {
			after:       `{"sever.port":1}`,
			hasMetadata: true,
			expected:    []string{"error key-misspelled sever.port"},
		},
		"below a scalar":  {after: `{"server.ports.admin":1}`, hasMetadata: true},
		"known to schema": {after: `{"server.ports":1}`, hasMetadata: true, schema: `{"required":["server.ports"]}`},
		"above a map": {
			after: `{"logging.levl.com.shop":"x"}`, hasMetadata: true,
			expected: []string{"error key-misspelled logging.levl.com.shop"},
		},
		"fleet": {
			before: `{"db":{"user":9}}`, after: `{"db":{"usr":9}}`, sources: fleet,
			expected: []string{"error key-misspelled db.usr"},
		},
		"already delivered": {before: `{"db":{"usr":9}}`, after: `{"db":{"usr":8}}`, sources: fleet},
	})
}

func TestMetadata(t *testing.T) {
	scenarios := map[string]scenario{
		"valid": {
			after: `{"server":{"port":"80"},"app.timeout":"PT1S","logging":{"file":{"name":"x"}},"other":1}`,
		},
		"type":       {after: `{"app":{"timeout":"CANARY"}}`, expected: []string{"error spring-type app.timeout"}},
		"removed":    {after: `{"logging.file":"CANARY"}`, expected: []string{"error spring-removed logging.file"}},
		"deprecated": {after: `{"app.legacy":"CANARY"}`, expected: []string{"warning spring-deprecated app.legacy"}},
	}
	for name, s := range scenarios {
		s.hasMetadata = true
		scenarios[name] = s
	}
	runScenarios(t, scenarios)
}

func TestExistingViolations(t *testing.T) {
	const text = `{"required":["url"],"properties":{"a":{"type":"integer"}}}`
	runScenarios(t, map[string]scenario{
		"unchanged": {
			before: `{"a":"CANARY"}`, after: `{"a":"CANARY","b":1}`, schema: text,
			expected: []string{"warning schema url", "warning schema a"},
		},
		"another wrong value": {
			before:   `{"a":"x","url":1}`,
			after:    `{"a":"CANARY","url":1}`,
			schema:   text,
			expected: []string{"error schema a"},
		},
		"newly missing": {
			before:   `{"a":1,"url":1}`,
			after:    `{"a":1}`,
			schema:   text,
			expected: []string{"error schema url"},
		},
		"a new app": {
			sibling: `{"a":"x"}`, after: `{"a":"x"}`, schema: text,
			expected: []string{"error schema url", "warning schema a"},
		},
	})
}

func TestPositionIsThatOfTheOverride(t *testing.T) {
	s := scenario{before: `{"a":1}`, after: "\uFEFF{\"a\": 1,\r\n \"_perApp\": {\"web\": {\r\n   \"a\": \"ten\"}}}"}
	const expected = "doc: line 3, column 4: a was a number, and is now text that cannot be one (in web) [type-changed]"
	if err := s.check().Err(); err == nil || err.Error() != expected {
		t.Errorf("got %v, expected %s", err, expected)
	}
}
