package state_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func newIdentity(name string) source.Identity {
	return source.Identity{URL: "aws-sm://" + name, Account: "123456789012", Region: "eu-west-1"}
}

func newVersion(name, id string) source.Version {
	return source.Version{Source: newIdentity(name), ID: id}
}

func newVersions(platform, own string) source.Versions {
	return source.Versions{newVersion("platform", platform), newVersion("own", own)}
}

func newInjection(app string, number int) naming.Injection {
	return newInjectionWithHash(app, fmt.Sprintf("%010x%054x", number, number))
}

func newInjectionWithHash(app, hash string) naming.Injection {
	return naming.Injection{Secret: naming.NewDefaultScheme().FormatImmutableName("tenant-a", app, hash), Hash: hash}
}

func parseValue(text string) document.KeyedValue {
	return document.Parse("doc", sensitive.New([]byte(text))).IndexKeys("web")
}

func TestGroupByAppStoresEachItemOnce(t *testing.T) {
	itemsByApp := map[string][]string{"web": {"a", "b", "c"}, "api": {"a", "b"}, "docs": nil}
	grouped := state.GroupByApp(itemsByApp)
	expected := state.ByApp[string]{
		{Apps: state.AppList{"api", "web"}, Items: []string{"a", "b"}},
		{Apps: state.AppList{"web"}, Items: []string{"c"}},
	}
	if diff := cmp.Diff(expected, grouped); diff != "" {
		t.Error(diff)
	}
	for app, items := range itemsByApp {
		if actual := grouped.List(app); !slices.Equal(actual, items) {
			t.Errorf("List(%q) returned %q, expected %q", app, actual, items)
		}
	}
	if actual := grouped.ListApps(); !slices.Equal(actual, state.AppList{"api", "web"}) {
		t.Errorf("ListApps returned %q", actual)
	}
}

func TestCompareFindsMissingSources(t *testing.T) {
	newConfig := func(names string) (config state.Config) {
		for name := range strings.FieldsSeq(names) {
			config.Tiers = append(config.Tiers, state.Tier{Source: source.Identity{URL: name}})
		}
		return config
	}
	for name, testCase := range map[string]struct {
		run, recorded string
		missingCount  int
	}{
		"a tier added anywhere": {"a x b y", "a b", 0},
		"a tier dropped":        {"b", "a b", 1},
		"tiers swapped":         {"b a", "a b", 1},
		"one of two files":      {"file", "file file", 1},
	} {
		difference := newConfig(testCase.run).Compare(newConfig(testCase.recorded))
		if len(difference.Missing) != testCase.missingCount {
			t.Errorf("%s: got %q", name, difference.Missing)
		}
	}
}

func TestCompareReportsRotatesAsAnEdit(t *testing.T) {
	recorded := state.Config{Tiers: []state.Tier{{Source: newIdentity("db"), Rotates: true}}}
	run := state.Config{Tiers: []state.Tier{{Source: newIdentity("db")}}}
	expected := state.ConfigDifference{Edited: []string{newIdentity("db").String() + " with rotates: true"}}
	if diff := cmp.Diff(expected, run.Compare(recorded)); diff != "" || run.Equal(recorded) {
		t.Errorf("Equal returned %t\n%s", run.Equal(recorded), diff)
	}
}
