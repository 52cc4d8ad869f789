package verify

import (
	"strings"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

const interval = 25 * time.Second

func newCheck(name, argument string) config.HealthCheck {
	command := &config.CommandCheck{Arguments: []string{argument}}
	return config.HealthCheck{Name: name, Interval: interval, FailureLimit: 2, Command: command}
}

// runCheckScenarios gives each scenario the check "errors", which runs for each app, and passes.
func runCheckScenarios(t *testing.T, scenarios map[string]func(*fixture)) {
	t.Helper()
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.options.Checks, f.outcome = []config.HealthCheck{newCheck("errors", "{app}")}, OutcomePassed
			scenario(f)
		})
	}
}

// expectWith is expectAfter with the outcome of the checks that are due then.
func (f *fixture) expectWith(outcome Outcome, duration time.Duration, expected string, texts ...string) {
	f.t.Helper()
	f.outcome = outcome
	f.expectAfter(duration, expected, texts...)
}

func (f *fixture) expectRuns(expected ...string) {
	f.t.Helper()
	if actual := strings.Join(f.runs, ","); actual != strings.Join(expected, ",") {
		f.t.Errorf("got the runs %q, expected %q", f.runs, expected)
	}
	f.runs = nil
}

// addWorker adds a second changed app, and returns its pod.
func (f *fixture) addWorker(image string) *workloadstate.Object {
	const secret = "t-worker-info-0123456789"
	workload, pod := f.workload, f.pods[0]
	workload.Name, workload.Template = "worker", newTemplate(hash, image)
	workload.Variables[0].Secret = secret
	pod.Name, pod.Owner, pod.Template = "worker-1", workload.Ref, workload.Template
	f.otherObjects = []workloadstate.Object{workload, pod}
	f.change.Injections["worker"] = naming.Injection{Secret: secret, Hash: hash}
	f.change.Baseline.Images = state.GroupByApp(map[string][]string{"web": {"web:1"}, "worker": {"worker:1"}})
	return &f.otherObjects[1]
}

func TestCheckSchedule(t *testing.T) {
	runCheckScenarios(t, map[string]func(*fixture){
		"at each interval, and at the end of the bake": func(f *fixture) {
			for _, delay := range []time.Duration{0, interval, interval} {
				f.expectAfter(delay, "")
				f.expectRuns("errors web")
			}
			if delay := f.evaluator.getDelay(f.now); delay != 10*time.Second {
				f.t.Errorf("the next evaluation is in %s", delay)
			}
			f.expectAfter(9*time.Second, "")
			f.expectRuns()
			f.expectAfter(time.Second, "passed")
			f.expectRuns("errors web")
		},
		"once without a bake": func(f *fixture) {
			f.options.BakeTime = 0
			f.expectAfter(0, "passed")
			f.expectRuns("errors web")
		},
		"not before the pods are ready": func(f *fixture) {
			f.setUnready()
			f.expectAfter(time.Minute, "")
			f.expectRuns()
		},
		"not for an app without pods": func(f *fixture) {
			f.workload.Replicas, f.pods = 0, nil
			f.expectAfter(0, "unverified no-pods")
			f.expectRuns()
		},
		"not for a rollback": func(f *fixture) {
			f.options.BakeTime, f.change.Rejected = 0, state.Injections{"web": {Hash: "rejected"}}
			f.expectWith(OutcomeFailed, 0, "passed")
			f.expectRuns()
		},
		"not while a run is in progress, which delays the pass but no failure of the pods": func(f *fixture) {
			f.expectWith("", 0, "")
			f.expectWith("", time.Hour, "")
			f.expectRuns("errors web")
			f.crash()
			f.expectWith("", 0, "failed", "crash loop")
		},
		"for each app, or once when all are ready": func(f *fixture) {
			f.options.Checks = append(f.options.Checks, newCheck("smoke", "{tenant}"))
			pod := f.addWorker("worker:1")
			pod.Ready = false
			f.expectAfter(0, "")
			f.expectRuns("errors web")
			pod.Ready = true
			f.expectAfter(time.Second, "")
			f.expectRuns("errors worker", "smoke ")
		},
	})
}

func TestCheckVerdict(t *testing.T) {
	runCheckScenarios(t, map[string]func(*fixture){
		"two failures in a row end the bake": func(f *fixture) {
			f.expectWith(OutcomeFailed, 0, "")
			f.expectWith(OutcomeFailed, interval, "failed", `the check "errors" has the outcome failed`)
			f.expectWith(OutcomePassed, interval, "failed")
		},
		"a pass between two failures": func(f *fixture) {
			f.expectWith(OutcomeFailed, 0, "")
			f.expectWith(OutcomePassed, interval, "")
			f.expectWith(OutcomeFailed, interval, "")
			f.expectWith(OutcomePassed, interval, "passed")
		},
		"a timeout between two failures": func(f *fixture) {
			f.expectWith(OutcomeFailed, 0, "")
			f.expectWith(OutcomeTimedOut, interval, "")
			f.expectWith(OutcomeFailed, interval, "failed")
		},
		"a failure at the end of the bake is confirmed an interval later": func(f *fixture) {
			f.expectWith(OutcomePassed, 0, "")
			f.expectWith(OutcomeFailed, time.Minute, "")
			if !f.observeAfter(interval - time.Second).IsChecking {
				f.t.Error("the app does not await the confirmation")
			}
			f.expectWith(OutcomeFailed, time.Second, "failed")
		},
		"a failureLimit of 1": func(f *fixture) {
			f.options.Checks[0].FailureLimit = 1
			f.expectWith(OutcomeFailed, 0, "failed")
		},
		"no data at first": func(f *fixture) {
			f.expectWith(OutcomeNoData, 0, "")
			f.expectWith(OutcomePassed, time.Minute, "passed")
		},
		"no evidence at the end": func(f *fixture) {
			f.expectWith(OutcomePassed, 0, "")
			f.expectWith(OutcomeNoData, time.Minute, "unverified unreadable", "no-data")
			f.expectWith(OutcomeError, interval, "unverified unreadable", "error")
			f.expectWith(OutcomeTimedOut, interval, "unverified unreadable", "timed-out")
		},
		"a pass yields only to a failure": func(f *fixture) {
			f.options.BakeTime = 0
			f.expectWith(OutcomePassed, 0, "passed")
			f.expectWith(OutcomeNoData, interval, "passed")
			f.expectWith(OutcomeFailed, interval, "passed")
			f.expectWith(OutcomeFailed, interval, "failed")
		},
	})
}

func TestCheckBlame(t *testing.T) {
	failThroughBake := func(f *fixture, expected, text string) {
		f.expectWith(OutcomeFailed, 0, "")
		f.expectWith(OutcomeFailed, interval, "")
		f.expectWith(OutcomeFailed, time.Minute, expected, text)
	}
	setFailedBefore := func(f *fixture, name string) {
		f.change.Baseline.FailingChecks = state.GroupByApp(map[string][]string{"web": {name}})
	}
	runCheckScenarios(t, map[string]func(*fixture){
		"a check that failed before": func(f *fixture) {
			setFailedBefore(f, "errors")
			failThroughBake(f, "unverified already-unhealthy", "had not passed before the change")
			f.expectWith(OutcomePassed, interval, "passed")
		},
		"another check that failed before": func(f *fixture) {
			setFailedBefore(f, "smoke")
			f.expectWith(OutcomeFailed, 0, "")
			f.expectWith(OutcomeFailed, interval, "failed")
		},
		"an app that was unhealthy": func(f *fixture) {
			f.change.Baseline.UnhealthyApps = state.AppList{"web"}
			failThroughBake(f, "unverified already-unhealthy", `unhealthy before the change: the check "errors"`)
		},
		"a new image": func(f *fixture) {
			f.pods[0].Template = newTemplate(hash, "web:2")
			failThroughBake(f, "unverified new-image", `"web:2"`)
		},
		"another app's new image, for a check of the tenant": func(f *fixture) {
			f.options.Checks[0] = newCheck("smoke", "{tenant}")
			f.addWorker("worker:2")
			failThroughBake(f, "unverified new-image", "worker has a new image")
		},
		"another app's new image, for a check of each app": func(f *fixture) {
			f.addWorker("worker:2")
			f.expectWith(OutcomeFailed, 0, "")
			f.expectWith(OutcomeFailed, interval, "failed")
		},
		"a value that is replaced during the last run": func(f *fixture) {
			f.expectWith(OutcomeFailed, 0, "")
			f.expectWith("", interval, "")
			f.evaluator.monitors[0].record(Sample{Outcome: OutcomeFailed}, f.now)
			f.replacedBy = map[string]int{"web": 7}
			f.expectAfter(0, "unverified replaced")
		},
	})
}
