package state_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func newIdentity(name string) state.Identity {
	return state.Identity{URL: "aws-sm://" + name, Account: "123456789012", Region: "eu-west-1"}
}

func newVersions(platform, own string) state.SourceVersions {
	return state.SourceVersions{
		{Source: newIdentity("platform"), Version: platform},
		{Source: newIdentity("own"), Version: own},
	}
}

func newInjection(app string, number int) naming.Injection {
	hash := fmt.Sprintf("%010x%054x", number, number)
	return naming.Injection{Secret: naming.NewDefaultScheme().FormatImmutableName("tenant-a", app, hash), Hash: hash}
}

func newFixtureState() state.State {
	formerNames := naming.NewDefaultScheme()
	formerNames.Key = "config.json"
	revisionTime := time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)
	return state.State{
		Config: state.Config{
			Names: naming.NewDefaultScheme(), Immutable: true, AppImmutable: map[string]bool{"db": false},
			ArgoCD: state.ArgoCD{PublishAs: "tenant-a", Namespace: "argocd", Server: "https://hub.example.com"},
			Tiers: []state.Tier{
				{Source: state.Identity{URL: "file"}, Group: []string{}},
				{
					Source: newIdentity("platform"),
					Group:  []string{"api"},
					Pin:    "stage=stable",
				},
				{Source: newIdentity("own")},
			},
		},
		FormerSchemes: []naming.Scheme{
			formerNames,
		},
		FormerApps:       []string{"old"},
		SupersededHashes: []string{"0000000002"},
		Holds: state.Holds{}.Reject(
			[]state.SourceVersions{newVersions("p1", "t2")},
			newVersions("p1", "t1"),
			[]string{"api", "web"},
		),
		Revisions: state.Revisions{
			{
				Number: 2, Time: revisionTime, Cause: state.CauseUpdate, Deliveries: []string{"argocd"},
				Sources: state.SourceVersions{{Source: newIdentity("own"), Version: "t2", HasCommonKeys: true}},
				Apps:    state.Injections{"api": newInjection("api", 2), "web": newInjection("web", 2), "docs": {}},
			},
			{
				Number:       3,
				Time:         revisionTime.Add(time.Hour),
				Cause:        state.CauseRollback,
				RollbackFrom: 2,
				RollbackTo:   1,
				Pending:      true,
				Sources: newVersions(
					"p1",
					"t1",
				),
				Apps: state.Injections{"a": newInjection("a", 1), "web": newInjection("web", 1)},
			},
		},
	}
}

// readFixture returns a state Secret as users have it. It is never edited: a new format gets a new fixture, and a
// migration.
func readFixture(tb testing.TB) *corev1.Secret {
	tb.Helper()
	text, err := os.ReadFile("testdata/format-2.yaml")
	var stored corev1.Secret
	if err != nil || yaml.UnmarshalStrict(text, &stored) != nil {
		tb.Fatal("cannot read the fixture", err)
	}
	stored.Data, stored.StringData = map[string][]byte{
		"revisions.json": []byte(stored.StringData["revisions.json"]),
	}, nil
	return &stored
}

func TestStoredFormat(t *testing.T) {
	written, err := newFixtureState().BuildObject("tenant-a", secret.Precondition{})
	if diff := cmp.Diff(readFixture(t), written); diff != "" || err != nil {
		t.Errorf("writing: %v\n%s", err, diff)
	}
	observed, err := state.Decode(readFixture(t))
	if diff := cmp.Diff(
		newFixtureState(),
		observed.State,
	); diff != "" || err != nil || !observed.IsValid ||
		observed.Latest.Number != 3 {
		t.Errorf("reading: %v\n%s", err, diff)
	}
}

// Whatever a state Secret contains, decoding it either fails or gives a state that can be rolled back and written
// again.
func FuzzDecode(f *testing.F) {
	stored := readFixture(f)
	f.Add(stored.Annotations["tiersecret/state"], stored.Data["revisions.json"])
	f.Add(stored.Annotations["tiersecret/state"], []byte(`[{"apps":[{"secret":"a","hash":"short","apps":["a"]}]}]`))
	f.Add(strings.Replace(stored.Annotations["tiersecret/state"], `["t2"]`, "[]", 1), []byte("[]"))
	f.Fuzz(func(t *testing.T, header string, revisions []byte) {
		object := stored.DeepCopy()
		object.Annotations["tiersecret/state"], object.Data["revisions.json"] = header, revisions
		observed, err := state.Decode(object)
		if err != nil || !observed.IsValid {
			return
		}
		for _, hold := range observed.Holds.Sources {
			if len(hold.RejectedVersions) == 0 || hold.Version == "" {
				t.Errorf("accepted the hold %+v", hold)
			}
		}
		if len(observed.Revisions) > 0 {
			_, _, _ = observed.Revisions.SelectRollback(0) // it must not panic
		}
		if _, err := observed.BuildObject("tenant-a", observed.Precondition); err != nil {
			t.Error(err)
		}
	})
}

func TestRevisionsAreBoundedInNumberAndSize(t *testing.T) {
	for appCount, expected := range map[int]int{19: state.MaxRevisions, 2000: 3} {
		next := state.State{Config: newFixtureState().Config}
		for number := range 25 {
			revision := state.Revision{Apps: state.Injections{}}
			for index := range appCount {
				app := fmt.Sprint("application-", index)
				revision.Apps[app] = newInjection(app, number*appCount+index)
			}
			next.AddRevision(revision)
		}
		object, err := next.BuildObject("tenant-a", secret.Precondition{})
		if err != nil {
			t.Fatal(err)
		}
		observed, err := state.Decode(object)
		if err != nil || len(observed.Revisions) != expected || observed.Latest.Number != 25 ||
			len(object.Data["revisions.json"]) > 1<<20 {
			t.Errorf(
				"%d apps: got %d revisions up to %d, and %v",
				appCount,
				len(observed.Revisions),
				observed.Latest.Number,
				err,
			)
		}
	}
}

func TestSelectRollback(t *testing.T) {
	newRevision := func(number, value int) state.Revision {
		return state.Revision{
			Number: number,
			Cause:  state.CauseUpdate,
			Apps:   state.Injections{"web": newInjection("web", value)},
		}
	}
	pending, withNewApp, rollback := newRevision(2, 2), newRevision(3, 2), newRevision(3, 1)
	pending.Pending, withNewApp.Apps["api"] = true, newInjection("api", 1)
	rollback.Cause, rollback.RollbackFrom, rollback.RollbackTo = state.CauseRollback, 2, 1
	for name, testCase := range map[string]struct {
		revisions state.Revisions
		number    int
		expected  [2]int
	}{
		"the previous revision":      {state.Revisions{newRevision(1, 1), newRevision(2, 2), newRevision(3, 3)}, 0, [2]int{3, 2}},
		"not an incomplete one":      {state.Revisions{newRevision(1, 1), pending, newRevision(3, 3)}, 0, [2]int{3, 1}},
		"not one that lacks an app":  {state.Revisions{newRevision(1, 1), newRevision(2, 2), withNewApp}, 0, [2]int{3, 1}},
		"the same rollback again":    {state.Revisions{newRevision(1, 1), newRevision(2, 2), rollback}, 0, [2]int{2, 1}},
		"forward, when asked":        {state.Revisions{newRevision(1, 1), newRevision(2, 2), rollback}, 2, [2]int{3, 2}},
		"not a rolled-back revision": {state.Revisions{newRevision(1, 1), newRevision(2, 2), rollback, newRevision(4, 1)}, 0, [2]int{}},
		"not an unknown revision":    {state.Revisions{newRevision(1, 1), newRevision(2, 2)}, 5, [2]int{}},
	} {
		from, to, err := testCase.revisions.SelectRollback(testCase.number)
		if actual := [2]int{
			from.Number,
			to.Number,
		}; actual != testCase.expected ||
			(err != nil) != (actual == [2]int{}) {
			t.Errorf("%s: got %v and %v, expected %v", name, actual, err, testCase.expected)
		}
	}
}

func TestRejectAccumulatesVersions(t *testing.T) {
	holds := state.Holds{}.Reject(
		[]state.SourceVersions{newVersions("p3", "t1"), newVersions("p4", "t2")},
		newVersions("p2", "t1"),
		nil,
	)
	holds = holds.Reject([]state.SourceVersions{newVersions("p2", "t3")}, newVersions("p1", "t3"), []string{"web"})
	expected := state.Holds{
		Sources: []state.SourceHold{
			{Source: newIdentity("platform"), RejectedVersions: []string{"p3", "p4", "p2"}, Version: "p1"},
		},
		Apps: state.AppHold{Apps: []string{"web"}, Sources: newVersions("p1", "t3")},
	}
	if diff := cmp.Diff(expected, holds); diff != "" {
		t.Error(diff)
	}
}

func TestCompareFindsMissingSources(t *testing.T) {
	newConfig := func(names string) (config state.Config) {
		for name := range strings.FieldsSeq(names) {
			config.Tiers = append(config.Tiers, state.Tier{Source: state.Identity{URL: name}})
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
		if actual := newConfig(
			testCase.run,
		).Compare(newConfig(testCase.recorded)).
			Missing; len(
			actual,
		) != testCase.missingCount {
			t.Errorf("%s: got %q", name, actual)
		}
	}
}
