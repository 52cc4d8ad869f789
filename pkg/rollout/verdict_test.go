package rollout

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// evaluateApp returns the status of a Rollout with one pod that should have the hash "new".
func evaluateApp(name, deployedHash string, phase workloadstate.Phase, isCrashing bool) inspect.AppStatus {
	names, secretName := naming.NewDefaultScheme(), "t-"+name+"-info"
	template := workloadstate.Template{
		Annotations: map[string]string{
			names.Annotation: deployedHash,
		},
		Variables: []workloadstate.Variable{{Container: name, Name: names.Env, Secret: secretName}},
	}
	workload := workloadstate.Object{
		Kind:     workloadstate.KindRollout,
		Name:     name,
		Template: template,
		Replicas: 1,
		Phase:    phase,
	}
	pod := workloadstate.Object{
		Kind: workloadstate.KindPod, Name: name, Template: template, Owner: workload.Ref,
		Ready: !isCrashing, Containers: []workloadstate.Container{{Name: name, CrashLooping: isCrashing}},
	}
	return inspect.AppStatus{IsDeployed: deployedHash == "new", App: status.Evaluate(status.Input{
		Tenant: "t", Names: names, FormatCommand: func(string) string { return "" }, Objects: []workloadstate.Object{workload, pod},
		Apps: []status.AppInput{{Name: name, Injection: naming.Injection{Secret: secretName, Hash: "new"}}},
	})[0]}
}

func TestEvaluateChange(t *testing.T) {
	inPhase := func(phase workloadstate.Phase) inspect.AppStatus { return evaluateApp("web", "new", phase, false) }
	crashing := func(name string) inspect.AppStatus {
		return evaluateApp(name, "new", workloadstate.PhaseProgressing, true)
	}
	healthy := evaluateApp("api", "new", workloadstate.PhaseComplete, false)
	undeployed := evaluateApp("web", "old", workloadstate.PhaseComplete, false)
	manual, deferred := undeployed, undeployed
	manual.AwaitsManualSync, deferred.IsSyncDeferred = true, true
	for name, test := range map[string]struct {
		apps []inspect.AppStatus
		// expected has the outcome before the timeout, and after it.
		expected [2]Outcome
	}{
		"healthy":                   {[]inspect.AppStatus{healthy}, [2]Outcome{OutcomePassed, OutcomePassed}},
		"progressing":               {[]inspect.AppStatus{healthy, inPhase(workloadstate.PhaseProgressing)}, [2]Outcome{"", OutcomeFailed}},
		"not deployed":              {[]inspect.AppStatus{undeployed}, [2]Outcome{"", OutcomeFailed}},
		"crash loop":                {[]inspect.AppStatus{healthy, crashing("web")}, [2]Outcome{OutcomeFailed, OutcomeFailed}},
		"aborted":                   {[]inspect.AppStatus{inPhase(workloadstate.PhaseAborted)}, [2]Outcome{OutcomeFailed, OutcomeFailed}},
		"paused for promotion":      {[]inspect.AppStatus{inPhase(workloadstate.PhasePaused)}, [2]Outcome{OutcomePassed, OutcomePassed}},
		"failing before the change": {[]inspect.AppStatus{healthy, crashing("broken")}, [2]Outcome{OutcomePassed, OutcomePassed}},
		"unchanged app fails":       {[]inspect.AppStatus{healthy, crashing("other")}, [2]Outcome{OutcomePassed, OutcomePassed}},
		"only a manual sync":        {[]inspect.AppStatus{manual}, [2]Outcome{OutcomeWaiting, OutcomeWaiting}},
		"manual sync and healthy":   {[]inspect.AppStatus{healthy, manual}, [2]Outcome{OutcomePassed, OutcomePassed}},
		"sync window":               {[]inspect.AppStatus{deferred}, [2]Outcome{"", OutcomeWaiting}},
	} {
		for index, isTimedOut := range []bool{false, true} {
			actual := evaluateChange(
				state.Progress{Apps: []string{"api", "broken", "web"}, FailingApps: []string{"broken"}},
				test.apps,
				timeouts{isTimedOut, isTimedOut},
			)
			if actual.outcome != test.expected[index] || actual.isCausedByChange != (actual.outcome == OutcomeFailed) {
				t.Errorf(
					"%s, isTimedOut %t: got %+v, expected the outcome %q",
					name,
					isTimedOut,
					actual,
					test.expected[index],
				)
			}
		}
	}
}
