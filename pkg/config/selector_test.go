package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeConfig(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// describeTenants returns each tenant's name, context and first source, or the error.
func describeTenants(tenants []Tenant, err error) string {
	if err != nil {
		return err.Error()
	}
	descriptions := make([]string, len(tenants))
	for index, tenant := range tenants {
		descriptions[index] = tenant.Name + ":" + tenant.Context + ":" + tenant.Tiers[0].Ref.Name
	}
	return strings.Join(descriptions, " ")
}

func TestSelectorsNarrowTheSelectionAndNotTheFleet(t *testing.T) {
	path := filepath.Join(t.TempDir(), DefaultName)
	writeConfig(t, path, "tenants: [b, a]")
	onlyA := Selection{Names: []string{"a"}}
	flags := Flags{Context: "prod", Sources: []TierEntry{{URL: "aws-sm://{tenant}-x"}}}
	for name, testCase := range map[string]struct {
		selector      TenantSelector
		selected, all string
	}{
		"flags for one tenant": {FileSelector{Path: path, Selection: onlyA, Flags: flags}, "a:prod:a-x", "a:prod:a b:prod:b"},
		"flags for the fleet": {
			FileSelector{Path: path, Selection: onlyA, Flags: flags, IsFleet: true}, "a:prod:a-x", "a:prod:a-x b:prod:b-x",
		},
		"a filter": {
			FilteredSelector{FileSelector{Path: path, Selection: Selection{All: true}}, func(name string) bool { return name == "b" }},
			"b::b", "a::a b::b",
		},
	} {
		selected, all := describeTenants(testCase.selector.ListSelected()), describeTenants(testCase.selector.ListAll())
		if selected != testCase.selected || all != testCase.all {
			t.Errorf("%s: got %q of %q, expected %q of %q", name, selected, all, testCase.selected, testCase.all)
		}
	}
}

func TestFileSelectorReadsTheFileInEachCall(t *testing.T) {
	selector := FileSelector{Path: filepath.Join(t.TempDir(), DefaultName), Selection: Selection{All: true}}
	for _, step := range []struct {
		text        string
		tenantCount int
		hasWaves    bool
	}{
		{"tenants: [a]", 1, false},
		{"{tenants: [a, b], rollout: {waves: [{percent: 100}]}}", 2, true},
		{"{tenants: [a, b], rollout: {waves: [{percent: 100}]}", 0, false},
	} {
		writeConfig(t, selector.Path, step.text)
		tenants, err := selector.ListSelected()
		if len(tenants) != step.tenantCount || (err != nil) != (step.tenantCount == 0) ||
			selector.HasWaves() != step.hasWaves {
			t.Errorf(
				"%s: got %d tenants and %v; HasWaves returned %t", step.text, len(tenants), err, selector.HasWaves(),
			)
		}
	}
}
