package document_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// formatOverride returns a document whose block for web overrides the common members.
func formatOverride(common, override string) string {
	return fmt.Sprintf(`{%s,"_perApp":{"web":{%s}}}`, common, override)
}

func TestOverrides(t *testing.T) {
	const loses, duplicate = "error override-loses", "note property-twice"
	for _, c := range []struct{ common, override, expected string }{
		{`"allowedHosts":["a","b","c"]`, `"allowed-hosts":["x"]`, loses},
		{`"app":{"hosts":["a","b","c"]}`, `"app.hosts":["x"]`, loses},
		{`"app.hosts":"a,b"`, `"app":{"hosts":["x"]}`, loses},
		{`"db":{"jdbcUrl":"a"}`, `"db":{"jdbc-url":"b"}`, loses},
		{`"m":{"key":"a"}`, `"m":{"[key]":"b"}`, loses},
		{`"m[key]":"a"`, `"m":{"[key]":"b"}`, loses},
		{`"myMap":{"Key":"a"}`, `"my-map":{"[Key]":"b"}`, loses},
		{`"logging":{"level":{"com.example":"a"}}`, `"logging":{"level":{"[com.example]":"b"}}`, loses},
		{`"app.hosts":[]`, `"app":{"hosts":["x"]}`, loses},
		{`"hosts":"a,b"`, `"hosts[0]":"x"`, loses},
		{`"hosts":["a"]`, `"hosts.0":"x"`, loses},
		{`"hosts[1]":"a"`, `"hosts":["x"]`, loses},
		{`"app":{"users":[{"name":"a","role":"admin"}]}`, `"app.users":[{"name":"x"}]`, duplicate + ", " + loses},
		{`"app":{"hosts":["a"]}`, `"app.hosts":null`, "note null-override, " + loses},
		{`"a":{"b":1}`, `"a":{"":{"b":2}}`, loses},

		{`"app":{"hosts":["a"]}`, `"app.hosts":["x","y"]`, duplicate},
		{`"app":{"hosts":["a","b"]}`, `"app.hosts":"x"`, duplicate},
		{`"app":{"hosts":["a","b"]}`, `"app.hosts":[]`, duplicate},
		{`"hosts":["a","b"]`, `"hosts[1]":"x"`, duplicate},
		{`"jdbcUrl":"a","jdbc-url":"b"`, `"other":1`, duplicate},

		{`"hosts":["a"]`, `"hosts[1]":"x"`, ""},
		{`"level.com":"a"`, `"level.com.example":"b"`, ""},
		{`"status":"a"`, `"status.404":"b"`, ""},
		{`"a.bc":1`, `"ab.c":2`, ""},
		{`"m":{"[/api/*]":"a"}`, `"m":{"[/api/**]":"b"}`, ""},
		{`"m":{"/":"a"}`, `"m":{"*":"b"}`, ""},
		{`"dataSource":{"url":"a"}`, `"data-source":{"user":"b"}`, ""},
		{`"hosts":["a","b"],"x.y":1`, `"hosts":["x"]`, ""},
	} {
		text := formatOverride(c.common, c.override)
		if _, findings := newStack(text).Resolve(); summarizeFindings(findings) != c.expected {
			t.Errorf("%s: got %q, expected %q", text, summarizeFindings(findings), c.expected)
		}
	}
}

// assignment is a JSON member that sets a property, with the flattened name and the list items that it is meant to
// bind.
type assignment struct {
	member   string
	flatName string
	items    []string
}

// generateAssignment writes the property app.allowed-hosts with random nesting, spelling and type. label makes its
// items unique.
func generateAssignment(random *rand.Rand, label string) assignment {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	parent := pick("app", "app", "app", "App")
	key := pick(
		"allowedHosts",
		"allowedHosts",
		"allowedHosts",
		"allowed-hosts",
		"allowed_hosts",
		"[allowedhosts]",
		"[allowedHosts]",
	)
	items := make([]string, random.IntN(4))
	for i := range items {
		items[i] = fmt.Sprint(label, i)
	}
	value := `["` + strings.Join(items, `","`) + `"]`
	if len(items) == 0 {
		value = "[]"
	} else if random.IntN(2) == 0 {
		value = `"` + strings.Join(items, ",") + `"`
	}
	format := pick(`%q:{%q:%s}`, `%q:{"`+label+`":"sibling",%q:%s}`, "")
	if format == "" {
		return assignment{fmt.Sprintf(`"%s.%s":%s`, parent, key, value), parent + "." + key, items}
	}
	return assignment{fmt.Sprintf(format, parent, key, value), parent + "." + key, items}
}

// TestOverridesAgainstBinderModel checks both directions: in an accepted document the model binds exactly the override,
// and a document is rejected only if the model can bind something else or the two keys are spelled differently.
func TestOverridesAgainstBinderModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	acceptedCount, rejectedCount := 0, 0
	for range 5000 {
		lower, upper := generateAssignment(random, "lower"), generateAssignment(random, "upper")
		// A preceding sibling gives the override's parent object an earlier position in the merged value.
		common := []string{"", `"app":{"first":"f"},`}[random.IntN(2)] + lower.member
		hasDuplicateKey := strings.Count(common, `"app":`) > 1
		hasEqualValues := len(lower.items)+len(upper.items) == 0
		if hasDuplicateKey || hasEqualValues {
			continue
		}
		text := formatOverride(common, upper.member)
		values, findings := newStack(text).Resolve()
		model := newBinderModel(t, values["web"].JSON.Reveal())
		canBindOther := slices.ContainsFunc(model.listPossibleBindings(upper.flatName), func(items []string) bool {
			return !slices.Equal(items, upper.items)
		})
		if findings.Err() == nil {
			if acceptedCount++; canBindOther {
				t.Fatalf("%s is accepted, but the model binds %q", text, model.listPossibleBindings(upper.flatName))
			}
		} else if rejectedCount++; !canBindOther && (lower.flatName == upper.flatName || !isSameModelProperty(lower.flatName, upper.flatName)) {
			t.Fatalf("%s is rejected, but the model binds the override: %v", text, findings.Err())
		}
	}
	if acceptedCount < 500 || rejectedCount < 500 {
		t.Errorf("the generator is unbalanced: %d accepted, %d rejected", acceptedCount, rejectedCount)
	}
}
