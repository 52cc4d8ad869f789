package verify

import (
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

func runScenarios(t *testing.T, scenarios map[string]func(*fixture)) {
	t.Helper()
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) { scenario(newFixture(t)) })
	}
}

func TestBake(t *testing.T) {
	runScenarios(t, map[string]func(*fixture){
		"it passes at its end": func(f *fixture) {
			f.expectAfter(0, "")
			f.expectAfter(59*time.Second, "")
			f.expectAfter(time.Second, "passed")
		},
		"one restart starts it again": func(f *fixture) {
			f.expectAfter(0, "")
			f.getContainer().RestartCount = 1
			f.expectAfter(50*time.Second, "")
			f.expectAfter(59*time.Second, "")
			f.expectAfter(time.Second, "passed")
		},
		"a loss of readiness starts it again": func(f *fixture) {
			f.expectAfter(0, "")
			f.setUnready()
			f.expectAfter(50*time.Second, "")
			f.pods[0].Ready = true
			f.expectAfter(20*time.Second, "")
			f.expectAfter(time.Minute, "passed")
		},
		"an added pod does not": func(f *fixture) {
			f.expectAfter(0, "")
			f.workload.Replicas = 2
			f.expectAfter(30*time.Second, "")
			f.addPod("web-2")
			f.expectAfter(30*time.Second, "passed")
		},
		"two restarts fail, however far apart": func(f *fixture) {
			f.options.BakeTime = time.Hour
			f.expectAfter(0, "")
			f.getContainer().RestartCount = 1
			f.expectAfter(20*time.Minute, "")
			f.getContainer().RestartCount = 2
			f.expectAfter(20*time.Minute, "failed", "pod/web-1 has restarted 2 times")
		},
		"restarts before the verification do not count": func(f *fixture) {
			f.getContainer().RestartCount = 7
			f.expectAfter(0, "")
			f.expectAfter(time.Minute, "passed")
		},
		"a pass yields to a later failure": func(f *fixture) {
			f.expectAfter(0, "")
			f.expectAfter(time.Minute, "passed")
			f.workload.Replicas = 2
			f.expectAfter(time.Hour, "passed")
			f.crash()
			f.expectAfter(0, "failed")
		},
		"a pod that was ready once is not blamed at the timeout": func(f *fixture) {
			f.expectAfter(0, "")
			f.setUnready()
			f.pods[0].ReadinessChanged = f.now.Add(time.Second)
			f.expectAfter(time.Hour, "unverified blocked")
		},
	})
}

func TestBlame(t *testing.T) {
	runScenarios(t, map[string]func(*fixture){
		"a crash":  func(f *fixture) { f.crash(); f.expectAfter(0, "failed", "pod/web-1", "container web") },
		"an abort": func(f *fixture) { f.workload.Phase = workloadstate.PhaseAborted; f.expectAfter(0, "failed") },
		"an app that was unhealthy": func(f *fixture) {
			f.change.Baseline.UnhealthyApps = state.AppList{"web"}
			f.crash()
			f.expectAfter(0, "unverified already-unhealthy")
		},
		"an app that the change has fixed": func(f *fixture) {
			f.change.Baseline.UnhealthyApps, f.options.BakeTime = state.AppList{"web"}, 0
			f.expectAfter(0, "passed")
		},
		"a new app": func(f *fixture) {
			f.change.Baseline = state.Baseline{NewApps: state.AppList{"web"}}
			f.crash()
			f.expectAfter(0, "unverified new-image")
		},
		"a new image, until it is fixed": func(f *fixture) {
			f.pods[0].Template = newTemplate(hash, "web:2")
			f.crash()
			f.expectAfter(0, "unverified new-image", `"web:2"`)
			f.workload.Template, f.pods = newTemplate(hash, "web:3"), nil
			f.addPod("web-2")
			f.expectAfter(0, "")
			f.expectAfter(time.Minute, "passed")
		},
		"a hash that has not reached the workload": func(f *fixture) {
			f.workload.Template = newTemplate("old", "web:1")
			f.pods[0].Template = f.workload.Template
			f.crash()
			f.expectAfter(0, "")
			f.expectAfter(f.options.Timeout, "unverified awaits-promotion-or-sync")
		},
		"a value that has been replaced": func(f *fixture) {
			f.crash()
			f.replacedBy = map[string]int{"web": 7}
			f.expectAfter(0, "unverified replaced", "revision 7")
		},
		"a pod that has only just started at the timeout": func(f *fixture) {
			f.setUnready()
			f.getContainer().Started = f.now.Add(f.options.Timeout - time.Second)
			f.expectAfter(f.options.Timeout, "unverified blocked")
		},
	})
}

func TestWhatIsWaitedFor(t *testing.T) {
	expectConclusionAfterGrace := func(f *fixture, expected, text string) {
		f.expectAfter(0, "")
		f.expectAfter(gracePeriod, expected, text)
	}
	expectConclusionAtTimeout := func(f *fixture, expected, text string) {
		f.expectAfter(0, "")
		f.expectAfter(f.options.Timeout-time.Second, "")
		f.expectAfter(time.Second, expected, text)
	}
	setUnschedulable := func(f *fixture) {
		f.pods[0].Ready, f.pods[0].Unschedulable, f.pods[0].Containers = false, true, nil
	}
	runScenarios(t, map[string]func(*fixture){
		"no replicas": func(f *fixture) { f.workload.Replicas, f.pods = 0, nil; f.expectAfter(0, "unverified no-pods") },
		"a timed pause": func(f *fixture) {
			f.workload.Phase = workloadstate.PhaseTimedPause
			f.expectAfter(time.Hour, "")
			f.workload.Phase = workloadstate.PhaseAborted
			f.expectAfter(time.Second, "failed")
		},
		"an inconclusive analysis": func(f *fixture) {
			f.workload.Phase = workloadstate.PhaseInconclusive
			expectConclusionAfterGrace(f, "unverified awaits-promotion-or-sync", "inconclusive")
		},
		"a partition": func(f *fixture) {
			f.workload.Partition, f.pods[0].Template = 1, newTemplate("old", "web:1")
			expectConclusionAfterGrace(f, "unverified blocked", "partition")
		},
		"a manual sync": func(f *fixture) {
			f.workload.Template = newTemplate("old", "web:1")
			f.application = status.Application{Name: "a", IsManual: true}
			expectConclusionAfterGrace(f, "unverified awaits-promotion-or-sync", "manual sync policy")
		},
		"an outage of Git": func(f *fixture) {
			f.workload.Template = newTemplate("old", "web:1")
			f.application = status.Application{Name: "a", Failure: "failed to render: 503", MayRecover: true}
			expectConclusionAtTimeout(f, "unverified awaits-promotion-or-sync", "503")
		},
		"an unschedulable pod": func(f *fixture) {
			setUnschedulable(f)
			expectConclusionAtTimeout(f, "unverified blocked", "unschedulable")
		},
		"the same in a later run": func(f *fixture) {
			setUnschedulable(f)
			f.change.IsRepeated = true
			expectConclusionAfterGrace(f, "unverified blocked", "unschedulable")
		},
		"a quota": func(f *fixture) {
			f.pods, f.workload.FailureReason = nil, "FailedCreate"
			expectConclusionAtTimeout(f, "unverified blocked", "quota")
		},
		"an app that is retired": func(f *fixture) {
			f.expectAfter(0, "")
			f.workload.Name, f.workload.Template, f.pods = "other", workloadstate.Template{}, nil
			expectConclusionAfterGrace(f, "unverified blocked", "deleted")
		},
		"a missing permission": func(f *fixture) {
			f.listErr = cluster.ErrForbidden
			expectConclusionAfterGrace(f, "unverified unreadable", "cannot be read")
		},
		"an outage of the cluster": func(f *fixture) {
			f.listErr = cluster.ErrUnavailable
			expectConclusionAtTimeout(f, "unverified unreadable", "cannot be read")
		},
	})
}
