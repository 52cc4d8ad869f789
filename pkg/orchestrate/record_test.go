package orchestrate

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// newWaveState returns a state whose revision 2 has the change with the fingerprint "f" in api and web.
func newWaveState(passedApps ...string) state.State {
	s := state.State{Progress: state.Progress{Salt: "salt"}}
	changes := []state.Change{{Key: "pool", SharedDigest: s.Progress.ComputeSharedDigest("f")}}
	s.Revisions = state.Revisions{{Number: 1}, {
		Number:     2,
		Parent:     1,
		Cause:      state.CauseUpdate,
		Changes:    state.GroupByApp(map[string][]state.Change{"api": changes, "web": changes}),
		PassedApps: passedApps,
	}}
	return s
}

func TestFindUnproven(t *testing.T) {
	web := resolve.SharedChange{App: "web", Key: "pool", Fingerprint: "f"}
	otherContent, barred := web, web
	otherContent.Fingerprint, barred.RejectedBy = "g", "canary"
	rolledBack := newWaveState("web")
	rolledBack = rolledBack.AddRevision(state.Revision{Parent: 2, Cause: state.CauseRollback, Reverts: []int{2}})
	for name, testCase := range map[string]struct {
		canary        state.State
		ofA, ofB      resolve.SharedChange
		expectedCount int
	}{
		"it has passed":                {newWaveState("web"), web, web, 0},
		"it has passed in another app": {newWaveState("api"), web, web, 2},
		"another content has passed":   {newWaveState("web"), otherContent, otherContent, 2},
		"it was rolled back":           {rolledBack, web, web, 2},
		"the state cannot be read":     {state.State{}, web, web, 2},
		"only one tenant gets it":      {state.State{}, web, otherContent, 0},
		"it is not delivered":          {state.State{}, barred, barred, 0},
	} {
		changes := map[string][]resolve.SharedChange{"a": {testCase.ofA}, "b": {testCase.ofB}}
		actual := findUnproven([]record{newRecord(testCase.canary)}, changes)
		if len(actual) != testCase.expectedCount {
			t.Errorf("%s: got %v, expected %d tenants", name, actual, testCase.expectedCount)
		}
	}
}

func TestWhichTenantsOfOtherShardsAreAwaited(t *testing.T) {
	newVersions := func(id, region string) source.Versions {
		return source.Versions{{Source: source.Identity{URL: "aws-sm://platform", Region: region}, ID: id}}
	}
	atVersion := func(id string) state.State {
		return state.State{
			Revisions: state.Revisions{{Number: 1}},
			Progress:  state.Progress{SharedVersions: newVersions(id, "b")},
		}
	}
	withVerification := func(verdict state.Verdict, unhealthyApps ...string) state.State {
		s := newWaveState()
		s.Progress.Shared.Revisions = state.GroupByApp(map[string][]int{"web": {2}})
		s.Progress.Shared.Verdict, s.Progress.Shared.UnhealthyApps = verdict, unhealthyApps
		return s
	}
	for name, testCase := range map[string]struct {
		recorded                 state.State
		isConfigChange, expected bool
	}{
		"at the earlier version":         {atVersion("1"), false, true},
		"at a replica of the version":    {atVersion("2"), false, false},
		"without a change of the config": {atVersion("2"), true, true},
		"unreadable":                     {state.State{}, false, true},
		"baking":                         {withVerification(""), false, true},
		"unverified":                     {withVerification(state.VerdictUnverified), false, true},
		"unhealthy before the change":    {withVerification(state.VerdictUnverified, "web"), false, false},
		"passed":                         {withVerification(state.VerdictPassed), true, false},
	} {
		awaited := release{fingerprints: map[string]bool{"f": true}, versions: newVersions("2", "a")}
		awaited.isConfigChange = testCase.isConfigChange
		if actual := awaited.isAwaited(newRecord(testCase.recorded)); actual != testCase.expected {
			t.Errorf("%s: got %t", name, actual)
		}
	}
}
