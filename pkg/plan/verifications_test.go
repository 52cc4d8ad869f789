package plan_test

import (
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// setPod gives web a Deployment with one pod that has the delivered value.
func (f *fixture) setPod(isCrashing bool) {
	names, injection := f.tenant.Names, f.delivered["web"]
	workload := workloadstate.Object{
		Kind:        workloadstate.KindDeployment,
		Name:        "web",
		Annotations: map[string]string{names.Annotation: injection.Hash},
		Variables:   []workloadstate.Variable{{Name: names.Env, Secret: injection.Secret}},
		Images:      []string{"web:1"},
		Replicas:    1,
		Phase:       workloadstate.PhaseComplete,
	}
	pod := workloadstate.Object{
		Kind:       workloadstate.KindPod,
		Template:   workload.Template,
		Owner:      workload.Ref,
		Ready:      !isCrashing,
		Containers: []workloadstate.Container{{CrashLooping: isCrashing}},
	}
	f.workloads.Objects = []workloadstate.Object{workload, pod}
}

func TestWhatAFailureTakesBack(t *testing.T) {
	const monitored, unmonitored = operation.VerificationRequired, operation.VerificationNone
	type run struct {
		verification operation.Verification
		// wasCrashing is the state of the pod before the run, and change the new document.
		wasCrashing bool
		change      string
	}
	const second, third = `{"a":2}`, `{"a":3}`
	for name, testCase := range map[string]struct {
		runs              []run
		expectedRevisions []int
		isUnhealthy       bool
	}{
		"one change":                  {[]run{{monitored, false, second}}, []int{2}, false},
		"an app that fails already":   {[]run{{monitored, true, second}}, []int{2}, true},
		"after one that is healthy":   {[]run{{monitored, false, second}, {monitored, false, third}}, []int{3}, false},
		"after one that crashes":      {[]run{{monitored, false, second}, {monitored, true, third}}, []int{2, 3}, false},
		"after a run without a wait":  {[]run{{unmonitored, false, second}, {monitored, true, third}}, []int{3}, true},
		"before a run without a wait": {[]run{{monitored, false, second}, {unmonitored, false, third}}, nil, false},
		"before a change of other apps": {
			[]run{{monitored, false, second}, {monitored, false, `{"a":2,"_perApp":{"api":{"b":1}}}`}}, []int{2}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newSyncedFixture(t, `{"a":1}`)
			for _, next := range testCase.runs {
				f.operation.Verification = next.verification
				f.setPod(next.wasCrashing)
				f.save(next.change)
				f.applyPlan(t)
			}
			own := f.state.Progress.Own
			if actual := own.Revisions.List("web"); !slices.Equal(actual, testCase.expectedRevisions) {
				t.Errorf("got the revisions %v, expected %v", actual, testCase.expectedRevisions)
			}
			if actual := own.UnhealthyApps.Contains("web"); actual != testCase.isUnhealthy {
				t.Errorf("web counts as unhealthy: %t", actual)
			}
		})
	}
}

func TestChangeIsNotBlamedForKnownFailure(t *testing.T) {
	f := newSyncedFixture(t, `{"a":1}`)
	f.operation.Verification = operation.VerificationRequired
	f.setPod(false)
	f.save(`{"a":2}`)
	f.applyPlan(t)
	failure := state.Conclusion{Revisions: f.state.Progress.Own.Revisions, FailedApps: state.AppList{"web"}}
	f.state.State, _ = f.state.Conclude(failure)
	f.setPod(true)
	f.save(`{"a":2,"b":1}`)
	f.applyPlan(t)
	if own := f.state.Progress.Own; !own.UnhealthyApps.Contains("web") {
		t.Errorf("web does not count as unhealthy in %+v", own)
	}
}

func TestChecksBeforeChange(t *testing.T) {
	newCheckedFixture := func(t *testing.T) *fixture {
		t.Helper()
		f := newSyncedFixture(t, `{"a":1}`)
		f.tenant.Verification.Checks = []config.HealthCheck{{Name: "errors"}}
		f.operation.Verification = operation.VerificationRequired
		f.setPod(false)
		f.save(`{"a":2}`)
		return f
	}
	for name, testCase := range map[string]struct {
		prepare  func(*fixture)
		expected state.AppList
	}{
		"a monitored change":        {func(*fixture) {}, state.AppList{"web"}},
		"with the results":          {func(f *fixture) { f.operation.FailingChecks = map[string][]string{"web": nil} }, nil},
		"an unmonitored change":     {func(f *fixture) { f.operation.Verification = operation.VerificationNone }, nil},
		"a dry run":                 {func(f *fixture) { f.operation.Mode = operation.ModeDryRun }, nil},
		"an app that fails already": {func(f *fixture) { f.setPod(true) }, nil},
		"without checks":            {func(f *fixture) { f.tenant.Verification.Checks = nil }, nil},
	} {
		f := newCheckedFixture(t)
		testCase.prepare(f)
		computed, _, err := f.computePlan(t)
		if err != nil || !slices.Equal(computed.State.UncheckedApps, testCase.expected) {
			t.Errorf("%s: got %+v and the error %v", name, computed.State, err)
		}
	}

	// A check that has begun to fail keeps the earlier change under suspicion, with its baseline.
	f := newCheckedFixture(t)
	f.operation.FailingChecks = map[string][]string{"web": nil}
	f.applyPlan(t)
	f.operation.FailingChecks = map[string][]string{"web": {"errors"}}
	f.setPod(false)
	f.save(`{"a":3}`)
	f.applyPlan(t)
	if own := f.state.Progress.Own; !slices.Equal(own.Revisions.List("web"), []int{2, 3}) || own.FailingChecks != nil {
		t.Errorf("got %+v", own)
	}
}
