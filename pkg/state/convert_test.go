package state_test

import (
	"encoding/json/v2"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// newFormat2Object returns a state Secret of format 2. In the JSON texts, @NAME stands for the source's identity.
func newFormat2Object(t *testing.T, tiers, headerMembers, revisions string) *corev1.Secret {
	t.Helper()
	replacements := []string{"@file", `{"url":"file"}`, "@hash", strings.Repeat("a", 64)}
	for name, value := range map[string]any{
		"@platform": newIdentity("platform"), "@own": newIdentity("own"), "@db": newIdentity("db"),
		"@names": naming.NewDefaultScheme(),
	} {
		encoded, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		replacements = append(replacements, name, string(encoded))
	}
	expand := strings.NewReplacer(replacements...).Replace
	object := readFixture(t, "format-2.yaml")
	header := `{"format":2,"config":{"names":@names,"sources":[` + tiers + `]},` + headerMembers + `}`
	object.Annotations[headerAnnotation] = expand(header)
	object.Data["revisions.json"] = []byte(expand("[" + revisions + "]"))
	return object
}

func TestFormat2FixtureIsConverted(t *testing.T) {
	formerNames := naming.NewDefaultScheme()
	formerNames.Key = "config.json"
	expected := state.State{
		Config: state.Config{
			Names: naming.NewDefaultScheme(), Immutable: true, AppImmutable: map[string]bool{"db": false},
			ArgoCD: state.ArgoCD{PublishAs: "tenant-a", Namespace: "argocd", Server: "https://hub.example.com"},
			Tiers: []state.Tier{
				{Source: source.Identity{URL: "file"}, Group: []string{}},
				{Source: newIdentity("platform"), Group: []string{"api"}, Pin: "stage=stable"},
				{Source: newIdentity("own")},
			},
		},
		FormerSchemes: []naming.Scheme{formerNames},
		FormerApps:    []string{"old"},
		Holds: state.Holds{
			{
				Cause: state.CauseRollback, Scope: &state.HoldScope{},
				Versions:        source.Versions{newVersion("own", "t2")},
				EarlierVersions: source.Versions{newVersion("own", "t1")},
			},
			{
				Cause: state.CauseRollback,
				Scope: &state.HoldScope{Apps: state.AppList{"api", "web"}, Sources: newVersions("p1", "t1")},
			},
		},
		Revisions: state.Revisions{
			{
				Number: 2, Time: newTime(9), Cause: state.CauseUpdate, Deliveries: []string{"argocd"}, IsPinned: true,
				Sources: source.Versions{newVersion("own", "t2")}, SourcesWithCommonKeys: []string{"aws-sm://own"},
				Apps: state.Injections{"api": newInjection("api", 2), "web": newInjection("web", 2), "docs": {}},
			},
			{
				Number: 3, Parent: 2, Time: newTime(10), Cause: state.CauseRollback, Reverts: []int{2}, RollbackTo: 1,
				Sources: newVersions("p1", "t1"), IsPinned: true, Pending: true,
				Apps: state.Injections{"a": newInjection("a", 1), "web": newInjection("web", 1)},
			},
		},
	}
	converted := decodeValid(t, readFixture(t, "format-2.yaml"))
	if diff := diffStates(t, expected, converted); diff != "" {
		t.Errorf("converting: %s", diff)
	}
	rewritten, _ := buildWithinLimit(t, converted)
	if diff := diffStates(t, expected, rewritten); diff != "" {
		t.Errorf("rewriting in format 3: %s", diff)
	}
}

func TestFormat2HoldsAreConverted(t *testing.T) {
	const sourceHold = `"sources":[{"source":@own,"rejectedVersions":["t2","t3"],"version":"t1"}]`
	newSourceHold := func(cause state.Cause) state.Holds {
		return state.Holds{{
			Cause: cause, Scope: &state.HoldScope{},
			Versions:        source.Versions{newVersion("own", "t2"), newVersion("own", "t3")},
			EarlierVersions: source.Versions{newVersion("own", "t1")},
		}}
	}
	file := source.Identity{URL: "file"}
	for name, testCase := range map[string]struct {
		holds    string
		cause    state.Cause
		expected state.Holds
	}{
		"none":                        {"", state.CauseRollback, nil},
		"a source after a rollback":   {sourceHold, state.CauseRollback, newSourceHold(state.CauseRollback)},
		"a source after a revert":     {sourceHold, state.CauseRevert, newSourceHold(state.CauseRevert)},
		"a source after a restore":    {sourceHold, state.CauseRestore, newSourceHold(state.CauseRestore)},
		"a source without its origin": {sourceHold, state.CauseUpdate, newSourceHold(state.CauseRollback)},
		"a file": {
			`"sources":[{"source":@file,"rejectedVersions":["d2"],"version":"d1"}]`, state.CauseRollback,
			state.Holds{{
				Cause: state.CauseRollback, Scope: &state.HoldScope{},
				Versions:        source.Versions{{Source: file, Digest: "d2"}},
				EarlierVersions: source.Versions{{Source: file, Digest: "d1"}},
			}},
		},
		"apps": {
			`"apps":{"apps":["web"],"sources":[{"source":@file,"version":"file"},{"source":@own,"version":"t2"}]}`,
			state.CauseRevert,
			state.Holds{{Cause: state.CauseRevert, Scope: &state.HoldScope{
				Apps: state.AppList{"web"}, Sources: source.Versions{{Source: file}, newVersion("own", "t2")},
			}}},
		},
	} {
		revisions := `{"number":1,"cause":"` + string(testCase.cause) + `"},{"number":2,"cause":"update"}`
		actual := decodeValid(t, newFormat2Object(t, "", `"holds":{`+testCase.holds+`}`, revisions)).Holds
		if diff := diffStates(t, testCase.expected, actual); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFormat2RevisionsAreConverted(t *testing.T) {
	const tiers = `{"source":@own},{"source":@db,"group":["api"],"map":{"db.password":"password"}}`
	converted := decodeValid(t, newFormat2Object(t, tiers, `"holds":{}`, `
		{"number":4,"sources":[{"source":@own,"version":"t1"}],"apps":[{"secret":"s","hash":"@hash","apps":["api"]}]},
		{"number":5,"sources":[{"source":@db,"version":"d1"}],"apps":[{"secret":"s","hash":"@hash","apps":["api","web"]}],
			"branch":"review"},
		{"number":6,"rollbackFrom":5,"rollbackTo":2},
		{"number":7,"rollbackFrom":6}`))
	if tiers := converted.Config.Tiers; tiers[0].Rotates || !tiers[1].Rotates {
		t.Errorf("got the tiers %+v, expected only the mapped one to rotate", tiers)
	}
	password := state.RotatingKey{Key: "db.password", Source: "aws-sm://db", Mapping: "password"}
	for index, expected := range []state.Revision{
		{},
		{Parent: 4, Branches: []string{"review"}, RotatingKeys: state.GroupByApp(map[string][]state.RotatingKey{"api": {password}})},
		{Parent: 5, Reverts: []int{3, 4, 5}},
		{Parent: 6, Reverts: []int{6}},
	} {
		r := converted.Revisions[index]
		actual := state.Revision{
			Parent:       r.Parent,
			Branches:     r.Branches,
			RotatingKeys: r.RotatingKeys,
			Reverts:      r.Reverts,
		}
		if diff := diffStates(t, expected, actual); diff != "" {
			t.Errorf("revision %d: %s", r.Number, diff)
		}
	}
}

func TestFormat2ProgressIsConverted(t *testing.T) {
	object := newFormat2Object(t, "", `
		"holds":{"sources":[{"source":@platform,"rejectedVersions":["p2","p3"],"version":"p1"}]},
		"progress":{"sharedVersions":[{"source":@platform,"version":"p1"},{"source":@db,"version":"d1"}],
			"apps":["api","web"],"failingApps":["api"],"baseRevision":2}`,
		`{"number":2},{"number":3},{"number":4}`)
	expected := state.Progress{
		SharedVersions: source.Versions{newVersion("platform", "p3"), newVersion("db", "d1")},
		Own: state.Verification{
			Revisions:     state.ByApp[int]{{Apps: []string{"api", "web"}, Items: []int{3, 4}}},
			UnhealthyApps: []string{"api"},
		},
	}
	if diff := diffStates(t, expected, decodeValid(t, object).Progress); diff != "" {
		t.Error(diff)
	}
}

func TestFormat1ConfigIsConverted(t *testing.T) {
	stored := secret.NewDecoder("").Decode(readFixture(t, "../../secret/testdata/format-1.yaml")).Format1
	expected := state.Config{
		Names: naming.NewDefaultScheme(), Immutable: true,
		ArgoCD: state.ArgoCD{PublishAs: "tenant-a", Namespace: "argocd"},
		Tiers:  []state.Tier{{Source: source.Identity{URL: "file"}}, {Source: newIdentity("tenant-a")}},
	}
	if diff := diffStates(t, expected, state.ConvertFormat1Config(stored)); diff != "" {
		t.Errorf("ConvertFormat1Config: %s", diff)
	}
	expected.Tiers = []state.Tier{{Source: newIdentity("platform")}, {Source: newIdentity("db")}, expected.Tiers[0]}
	if diff := diffStates(t, expected, newFormat3State().Config.ReduceToFormat1()); diff != "" {
		t.Errorf("ReduceToFormat1: %s", diff)
	}
}
