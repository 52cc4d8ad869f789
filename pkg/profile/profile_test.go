package profile_test

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// buildProfiles returns the tenants t0, t1 and so on. They have no list of apps, and the key "public" is public.
func buildProfiles(texts ...string) []*profile.Profile {
	getPublicKeys := func(string) document.PublicKeys {
		return document.PublicKeys{Patterns: document.KeyPatterns{{"public"}}}
	}
	var profiles []*profile.Profile
	for index, text := range texts {
		stack := document.Stack{Tiers: []document.Tier{{Document: document.Parse("doc", sensitive.New([]byte(text)))}}}
		stack.Apps = append(stack.ListNamedApps(), document.UnnamedApp)
		matcher := tenantname.Matcher{Name: fmt.Sprint("t", index)}
		profiles = append(profiles, profile.FromStack(matcher, stack, getPublicKeys))
	}
	return profiles
}

func TestInferSchema(t *testing.T) {
	for name, c := range map[string]struct {
		texts    []string
		expected string
	}{
		"a number as text": {[]string{`{"a":1}`, `{"a":"2"}`, `{"a":"${A}"}`}, `{"type":"number"}`},
		"a rare word":      {append(slices.Repeat([]string{`{"a":1}`}, 9), `{"a":"ten"}`), `{"type":"number"}`},
		"an ID":            {[]string{`{"a":"1"}`, `{"a":"2"}`}, `{"type":"string","minLength":1}`},
		"empty or null":    {[]string{`{"a":""}`, `{"a":null}`}, `{"type":["null","string"]}`},
		"the tenant":       {[]string{`{"a":"x/t0"}`, `{"a":"t1"}`}, `{"type":"string","pattern":"{tenant}","minLength":1}`},
		"a duration": {
			[]string{`{"a":"5s"}`, `{"a":5}`}, `{"type":["number","string"],"format":"spring-duration","minLength":1}`,
		},
		"spellings, an optional key and a typo": {
			[]string{`{"a.max-size":1}`, `{"a":{"maxSize":1,"b":true}}`, `{"a.max-size":1}`, `{"a.maxSzie":1}`},
			`{"type":"object","properties":{"b":{"type":"boolean"},"max-size":{"type":"number"}}}`,
		},
	} {
		actual := jsontext.Value(profile.InferSchema(buildProfiles(c.texts...)).Properties["a"].Encode())
		if err := actual.Compact(); err != nil || string(actual) != c.expected {
			t.Errorf("%s: got %s, expected %s", name, actual, c.expected)
		}
	}
}

func TestInferSchemaRequiresTheKeysOfEachApp(t *testing.T) {
	const text = `{"user":1,"_perApp":{"api, web":{"url":1}}}`
	inferred := profile.InferSchema(buildProfiles(text, text))
	block := inferred.PerApp["api, web"]
	if !slices.Equal(inferred.Required, []string{"user"}) || block == nil ||
		!slices.Equal(block.Required, []string{"url"}) {
		t.Errorf("got %s", inferred.Encode())
	}
}

func TestCompare(t *testing.T) {
	comparison := profile.Compare(buildProfiles(
		`{"public":"x","_perApp":{"web":{"db.url":"CANARY"}}}`,
		`{"public":1,"_perApp":{"web":{"db":{"url":"CANARY"}}}}`,
		`{"public":1}`,
	), "")
	expected := []profile.KeyComparison{{
		Path:    "db.url",
		Apps:    []string{"web"},
		Missing: []string{"t2"},
		Types:   []profile.TypeGroup{{Type: "string", Tenants: []string{"t0", "t1"}}},
		Values:  []profile.ValueGroup{{Tenants: []string{"t0", "t1"}}},
	}, {
		Path: "public",
		Types: []profile.TypeGroup{
			{Type: "number", Tenants: []string{"t1", "t2"}},
			{Type: "string", Tenants: []string{"t0"}},
		},
		Values: []profile.ValueGroup{
			{Value: "1", Tenants: []string{"t1", "t2"}},
			{Value: `"x"`, Tenants: []string{"t0"}},
		},
	}}
	if diff := cmp.Diff(expected, comparison.Keys); diff != "" || !comparison.HasDifference() {
		t.Errorf("expected a difference, with these keys:\n%s", diff)
	}
}
