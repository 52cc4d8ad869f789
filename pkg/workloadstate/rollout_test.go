package workloadstate_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

func TestRolloutPhase(t *testing.T) {
	const (
		observed  = `observedGeneration: "2", `
		abortedAt = `abortedAt: "2020-01-01T00:00:00Z", `
		aborted   = `conditions: [{type: Available, reason: AvailableReason}, {type: Progressing, reason: RolloutAborted}]`
		pause     = `controllerPause: true, pauseConditions: [{reason: BlueGreenPause}], `
	)
	for name, testCase := range map[string]struct {
		status   string
		expected workloadstate.Phase
	}{
		"no status yet":            {``, workloadstate.PhaseProgressing},
		"healthy":                  {observed + `phase: Healthy`, workloadstate.PhaseComplete},
		"healthy, an earlier spec": {`observedGeneration: "1", phase: Healthy`, workloadstate.PhaseProgressing},
		"progressing":              {observed + `phase: Progressing`, workloadstate.PhaseProgressing},
		"past its deadline":        {observed + `phase: Degraded, conditions: [{reason: ProgressDeadlineExceeded}]`, workloadstate.PhaseDegraded},

		"paused before promotion": {observed + pause + `phase: Paused, stableRS: a, currentPodHash: b`, workloadstate.PhasePaused},
		"just promoted":           {observed + `controllerPause: true, phase: Paused, stableRS: a, currentPodHash: b`, workloadstate.PhaseProgressing},
		"paused in an update":     {observed + `phase: Paused, stableRS: a, currentPodHash: b`, workloadstate.PhasePaused},
		"paused from the start":   {observed + `phase: Paused`, workloadstate.PhasePaused},
		"paused, nothing to do":   {observed + `phase: Paused, stableRS: a, currentPodHash: a`, workloadstate.PhaseComplete},

		"just aborted":             {observed + pause + `abort: true, phase: Paused`, workloadstate.PhaseAborted},
		"aborted":                  {observed + abortedAt + `abort: true, phase: Degraded, ` + aborted, workloadstate.PhaseAborted},
		"aborted, an earlier spec": {`observedGeneration: "1", ` + abortedAt + `abort: true, phase: Degraded, ` + aborted, workloadstate.PhaseProgressing},
		"just retried or reverted": {observed + `phase: Degraded, ` + aborted, workloadstate.PhaseProgressing},
		"just corrected":           {observed + abortedAt + `abort: true, phase: Progressing, conditions: [{reason: NewReplicaSetCreated}]`, workloadstate.PhaseProgressing},
	} {
		var rollout unstructured.Unstructured
		manifest := fmt.Sprintf("kind: Rollout\nmetadata: {name: web, generation: 2}\nstatus: {%s}", testCase.status)
		if err := yaml.Unmarshal([]byte(manifest), &rollout.Object); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if object, err := workloadstate.Convert(&rollout); err != nil || object.Phase != testCase.expected {
			t.Errorf("%s: got %q and error %v, expected %q", name, object.Phase, err, testCase.expected)
		}
	}
}

func TestRolloutPauses(t *testing.T) {
	const steps = `strategy: {canary: {steps: [{setWeight: 50}, {pause: {duration: 30s}}, {pause: {}}, {pause: {duration: 5}}]}}`
	for name, testCase := range map[string]struct {
		spec, reason string
		stepIndex    int
		expected     workloadstate.Phase
	}{
		"a step with a duration":    {steps, "CanaryPauseStep", 1, workloadstate.PhaseTimedPause},
		"a duration in seconds":     {steps, "CanaryPauseStep", 3, workloadstate.PhaseTimedPause},
		"a step without a duration": {steps, "CanaryPauseStep", 2, workloadstate.PhasePaused},
		"paused in the spec too":    {"paused: true, " + steps, "CanaryPauseStep", 1, workloadstate.PhasePaused},
		"an inconclusive analysis":  {steps, "InconclusiveAnalysisRun", 1, workloadstate.PhaseInconclusive},
		"autoPromotionSeconds": {
			`strategy: {blueGreen: {autoPromotionSeconds: 30}}`, "BlueGreenPause", 0, workloadstate.PhaseTimedPause,
		},
		"a manual promotion": {
			`strategy: {blueGreen: {autoPromotionEnabled: false, autoPromotionSeconds: 30}}`, "BlueGreenPause", 0,
			workloadstate.PhasePaused,
		},
	} {
		const format = "kind: Rollout\nspec: {%s}\nstatus: {phase: Paused, currentStepIndex: %d, pauseConditions: [{reason: %s}]}"
		var rollout unstructured.Unstructured
		manifest := fmt.Appendf(nil, format, testCase.spec, testCase.stepIndex, testCase.reason)
		if err := yaml.Unmarshal(manifest, &rollout.Object); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if object, err := workloadstate.Convert(&rollout); err != nil || object.Phase != testCase.expected {
			t.Errorf("%s: got %q and error %v, expected %q", name, object.Phase, err, testCase.expected)
		}
	}
}
