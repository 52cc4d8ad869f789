package state_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func newChanges(changes ...state.Change) state.ByApp[state.Change] {
	return state.GroupByApp(map[string][]state.Change{"web": changes})
}

func listNumbers(revisions []state.Revision) (numbers []int) {
	for _, revision := range revisions {
		numbers = append(numbers, revision.Number)
	}
	return numbers
}

func TestAddRevisionReplacesOnlyAnIncompleteAttempt(t *testing.T) {
	for name, testCase := range map[string]struct {
		modify  func(latest, added *state.Revision)
		isRetry bool
	}{
		"the same change":      {func(_, _ *state.Revision) {}, true},
		"a delivered revision": {func(latest, _ *state.Revision) { latest.Pending = false }, false},
		"another version":      {func(_, added *state.Revision) { added.Sources = newVersions("p1", "t3") }, false},
		"another cause":        {func(_, added *state.Revision) { added.Cause = state.CauseRollback }, false},
		"another branch":       {func(_, added *state.Revision) { added.Branches = []string{"review"} }, false},
		"another parent":       {func(_, added *state.Revision) { added.Parent = 1 }, false},
	} {
		latest := state.Revision{
			Number: 2, Parent: 1, Sources: newVersions("p1", "t2"), Changes: newChanges(state.Change{Key: "a"}),
			Pending: true,
		}
		added := state.Revision{Parent: 2, Sources: latest.Sources, Changes: newChanges(state.Change{Key: "b"})}
		testCase.modify(&latest, &added)
		before := state.State{Revisions: state.Revisions{{Number: 1}, latest}}
		actual := before.AddRevision(added).Revisions

		added.Number = 3
		expected := state.Revisions{{Number: 1}, latest, added}
		if testCase.isRetry {
			added.Number, added.Parent, added.Changes = 2, 1, slices.Concat(added.Changes, latest.Changes)
			expected = state.Revisions{{Number: 1}, added}
		}
		if diff := cmp.Diff(expected, actual); diff != "" || !cmp.Equal(before.Revisions[1], latest) {
			t.Errorf("%s: the receiver has %+v\n%s", name, before.Revisions[1], diff)
		}
	}
}

func TestAddRevisionTracksFormerApps(t *testing.T) {
	var s state.State
	for _, apps := range []state.Injections{{"a": {}, "b": {}, "c": {}}, {"c": {}}, {"a": {}}} {
		s = s.AddRevision(state.Revision{Apps: apps})
	}
	if expected := []string{"c", "b"}; !slices.Equal(s.FormerApps, expected) {
		t.Errorf("got %q, expected %q", s.FormerApps, expected)
	}
}

func TestRevisionQueries(t *testing.T) {
	revisions := state.Revisions{
		{Number: 2, Parent: 1, Branches: []string{"merged"}},
		{Number: 3, Parent: 2, Branches: []string{"open"}, Pending: true},
		{Number: 4, Parent: 2},
		{Number: 5, Parent: 4, Cause: state.CauseRollback, Reverts: []int{4}},
	}
	if actual := listNumbers(revisions.ListLineage(5)); !slices.Equal(actual, []int{5, 4, 2}) {
		t.Errorf("ListLineage returned %v", actual)
	}
	for index, expected := range []bool{true, false, false, true} {
		if actual := revisions.IsGood(revisions[index]); actual != expected {
			t.Errorf("IsGood returned %t for revision %d", actual, revisions[index].Number)
		}
	}
	if actual := slices.Collect(maps.Keys(revisions.ListOpenProposals())); !slices.Equal(actual, []string{"open"}) {
		t.Errorf("ListOpenProposals returned the branches %q", actual)
	}
}

func TestListChangedSources(t *testing.T) {
	parent := state.Revision{
		Number: 1, Sources: newVersions("p1", "t1"), Apps: state.Injections{"web": newInjection("web", 1)},
	}
	const own = "aws-sm://own"
	recorded := newChanges(
		state.Change{Key: "a", Source: own}, state.Change{Key: "b", Source: own}, state.Change{Key: "c"},
	)
	for name, testCase := range map[string]struct {
		changes    state.ByApp[state.Change]
		hashNumber int
		expected   []string
	}{
		"recorded keys":    {recorded, 2, []string{own}},
		"no recorded keys": {nil, 2, []string{"aws-sm://platform", own}},
		"equal hashes":     {nil, 1, nil},
	} {
		revision := state.Revision{
			Number: 2, Parent: 1, Sources: newVersions("p2", "t2"), Changes: testCase.changes,
			Apps: state.Injections{"web": newInjection("web", testCase.hashNumber)},
		}
		actual := state.Revisions{parent, revision}.ListChangedSources(revision)
		if !slices.Equal(actual, testCase.expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, testCase.expected)
		}
	}
}

func TestIsRotationRequiresTheSameSourceAndMapping(t *testing.T) {
	before := []state.RotatingKey{{Key: "db", Source: "a", Mapping: "x"}}
	for name, testCase := range map[string]struct {
		key      document.Key
		after    []state.RotatingKey
		expected bool
	}{
		"the key":             {"db", before, true},
		"a key below it":      {"db.password", before, true},
		"a longer name":       {"dbx", before, false},
		"another source":      {"db", []state.RotatingKey{{Key: "db", Source: "b", Mapping: "x"}}, false},
		"another mapping":     {"db", []state.RotatingKey{{Key: "db", Source: "a", Mapping: "y"}}, false},
		"a removed map":       {"db", nil, false},
		"a member's variable": {"$DB_USER", []state.RotatingKey{{Key: "db.user", Source: "a", Mapping: "x"}}, true},
		"a new map":           {"new", []state.RotatingKey{{Key: "new", Source: "a", Mapping: "x"}}, false},
	} {
		if actual := state.IsRotation(testCase.key, before, testCase.after); actual != testCase.expected {
			t.Errorf("%s: got %t, expected %t", name, actual, testCase.expected)
		}
	}
}

func TestRevisionIsRotationOnlyIfEveryChangeIs(t *testing.T) {
	changes := []state.Change{{Key: "password", IsRotation: true}, {Key: "url"}}
	for changeCount, expected := range []bool{false, true, false} {
		if actual := (state.Revision{Changes: newChanges(changes[:changeCount]...)}).IsRotation(); actual != expected {
			t.Errorf("%d changes: got %t, expected %t", changeCount, actual, expected)
		}
	}
}
