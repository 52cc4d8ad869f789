package state_test

import (
	"fmt"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func TestConclude(t *testing.T) {
	type apps = state.AppList
	monitored := state.GroupByApp(map[string][]int{"api": {2}, "web": {2}})
	// Each expected text is the revision's verdict and passed apps, then the verification's verdict and apps.
	for name, testCase := range map[string]struct {
		recorded   state.ByApp[int]
		conclusion state.Conclusion
		expected   string
	}{
		"all passed":     {monitored, state.Conclusion{PassedApps: apps{"api", "web"}}, "passed [];  []"},
		"one is idle":    {monitored, state.Conclusion{PassedApps: apps{"web"}, IdleApps: apps{"api"}}, "passed [];  []"},
		"all are idle":   {monitored, state.Conclusion{IdleApps: apps{"api", "web"}}, "unverified [];  []"},
		"one is pending": {monitored, state.Conclusion{PassedApps: apps{"web"}}, "unverified []; unverified [api]"},
		"one failed":     {monitored, state.Conclusion{FailedApps: apps{"web"}}, "failed []; failed [api web]"},
		"one has changed again": {
			state.GroupByApp(map[string][]int{"api": {2}, "web": {2, 3}}),
			state.Conclusion{PassedApps: apps{"api", "web"}},
			"passed [];  [web]",
		},
		"a wave passed": {
			monitored,
			state.Conclusion{IsShared: true, PassedApps: apps{"web"}, IdleApps: apps{"api"}},
			"passed [web]; passed [api web]",
		},
	} {
		verification := state.Verification{Revisions: testCase.recorded}
		before := state.State{Revisions: state.Revisions{{Number: 2}}}
		before.Progress = state.Progress{Own: verification, Shared: verification}
		testCase.conclusion.Revisions = monitored
		after, isChanged := before.Conclude(testCase.conclusion)
		revision := after.Revisions.GetLatest()
		if verification = after.Progress.Own; testCase.conclusion.IsShared {
			verification = after.Progress.Shared
		}
		actual := fmt.Sprintf(
			"%s %v; %s %v",
			revision.Verdict,
			revision.PassedApps,
			verification.Verdict,
			verification.ListApps(),
		)
		if actual != testCase.expected || !isChanged {
			t.Errorf("%s: got %q and %t, expected %q", name, actual, isChanged, testCase.expected)
		}
		if _, isChangedAgain := after.Conclude(testCase.conclusion); isChangedAgain {
			t.Errorf("%s: the same conclusion changes the state again", name)
		}
	}
}
