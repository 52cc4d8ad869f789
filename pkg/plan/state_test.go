package plan_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func TestStateChange(t *testing.T) {
	for name, testCase := range map[string]struct {
		change func(*fixture)
		// expectedRevision is 0 if the state is not written.
		expectedRevision int
		expectedPending  bool
	}{
		"an idle run":           {func(*fixture) {}, 0, false},
		"a save without change": {saveDocument(`{"a":1}`), 0, false},
		"an edit":               {saveDocument(`{"a":2}`), 2, false},
		"an app has left":       {func(f *fixture) { f.tenant.Apps = []string{"api"} }, 2, false},
		"a setting":             {func(f *fixture) { f.tenant.Tiers[0].Rotates = true; f.lift(operation.GuardConfig) }, 1, false},
		"a review branch":       {func(f *fixture) { f.save(`{"a":2}`); f.delivery.Branch = "review" }, 2, true},
		"an interrupted run":    {func(f *fixture) { f.state.Revisions[0].Pending = true }, 1, false},
		"a deleted state":       {func(f *fixture) { f.state = state.Observed{} }, 1, false},
		"prune":                 {func(f *fixture) { f.save(`{"a":2}`); f.operation.Kind = operation.Prune }, 0, false},
	} {
		f := newSyncedFixture(t, `{"a":1}`)
		testCase.change(f)
		computed, _ := f.applyPlan(t)
		var actual state.Revision
		if computed.State != nil {
			actual = computed.State.Next.Revisions.GetLatest()
		}
		if actual.Number != testCase.expectedRevision || actual.Pending != testCase.expectedPending {
			t.Errorf("%s: got revision %d with Pending %t", name, actual.Number, actual.Pending)
		}
	}
}

func TestPendingStateKeepsInjectionOfFailedApp(t *testing.T) {
	f := newSyncedFixture(t, `{"a":1}`)
	f.save(`{"a":2}`)
	computed, _ := f.applyPlan(t)
	previous := computed.State.Previous
	pending, isNew := computed.State.BuildPendingState(map[string]bool{"web": true})
	expected := state.Injections{"api": f.delivered["api"], "web": previous["web"]}
	if latest := pending.Revisions.GetLatest(); !isNew || !latest.Pending || !latest.Apps.Equal(expected) {
		t.Errorf("got %+v and %t, expected a pending revision with %v", latest, isNew, expected)
	}
	if _, isNew := computed.State.BuildPendingState(map[string]bool{"api": true, "web": true}); isNew {
		t.Error("a run whose writes all failed records a revision")
	}
	if latest := computed.State.Next.Revisions.GetLatest(); latest.Pending || !latest.Apps.Equal(f.delivered) {
		t.Errorf("BuildPendingState modified Next: %+v", latest)
	}
}
