package workloadstate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// rollout is the part of argoproj.io/v1alpha1 Rollout that is read.
type rollout struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Replicas    *int32                 `json:"replicas"`
		Template    corev1.PodTemplateSpec `json:"template"`
		WorkloadRef struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"workloadRef"`
		Paused   bool            `json:"paused"`
		Strategy rolloutStrategy `json:"strategy"`
	} `json:"spec"`
	Status rolloutStatus `json:"status"`
}

type rolloutStrategy struct {
	BlueGreen struct {
		AutoPromotionEnabled *bool `json:"autoPromotionEnabled"`
		AutoPromotionSeconds int   `json:"autoPromotionSeconds"`
	} `json:"blueGreen"`
	Canary struct {
		Steps []struct {
			Pause struct {
				Duration *intstr.IntOrString `json:"duration"`
			} `json:"pause"`
		} `json:"steps"`
	} `json:"canary"`
}

type rolloutStatus struct {
	Phase      string             `json:"phase"`
	Conditions []rolloutCondition `json:"conditions"`

	// Users set Abort and clear PauseConditions. The controller then updates AbortedAt and ControllerPause.
	Abort           bool               `json:"abort"`
	AbortedAt       string             `json:"abortedAt"`
	PauseConditions []rolloutCondition `json:"pauseConditions"`
	ControllerPause bool               `json:"controllerPause"`

	CurrentStepIndex int    `json:"currentStepIndex"`
	CurrentPodHash   string `json:"currentPodHash"`
	StableRS         string `json:"stableRS"`

	// Both generations are numbers in strings.
	ObservedGeneration         string `json:"observedGeneration"`
	WorkloadObservedGeneration string `json:"workloadObservedGeneration"`
}

type rolloutCondition struct {
	Reason string `json:"reason"`
}

func convertRollout(raw *unstructured.Unstructured) (Object, error) {
	var r rollout
	if runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &r) != nil {
		return Object{}, fmt.Errorf("cannot decode Rollout %s", raw.GetName())
	}
	object := newObject(KindRollout, &r.Metadata, &r.Spec.Template)
	object.Replicas = getReplicaCount(r.Spec.Replicas)
	object.RetainsOldPods = true
	object.Phase = PhaseProgressing
	object.WorkloadRef = Ref(r.Spec.WorkloadRef)
	object.ObservedWorkloadGeneration, _ = strconv.ParseInt(r.Status.WorkloadObservedGeneration, 10, 64)
	observedGeneration, _ := strconv.ParseInt(r.Status.ObservedGeneration, 10, 64) // 0 if absent
	if observedGeneration >= object.Generation {
		object.Phase = r.Status.getPhase()
	}
	if object.Phase == PhasePaused && !r.Spec.Paused {
		object.Phase = r.classifyPause()
	}
	return object, nil
}

// classifyPause tells apart what the controller reports alike, as the phase Paused.
func (r *rollout) classifyPause() Phase {
	phase := PhasePaused
	for _, condition := range r.Status.PauseConditions {
		switch {
		case strings.HasPrefix(condition.Reason, "Inconclusive"):
			return PhaseInconclusive
		case !r.isTimedPause(condition.Reason):
			return PhasePaused
		default:
			phase = PhaseTimedPause
		}
	}
	return phase
}

func (r *rollout) isTimedPause(reason string) bool {
	switch reason {
	case "CanaryPauseStep":
		steps, index := r.Spec.Strategy.Canary.Steps, r.Status.CurrentStepIndex
		return index >= 0 && index < len(steps) && steps[index].Pause.Duration != nil
	case "BlueGreenPause":
		blueGreen := r.Spec.Strategy.BlueGreen
		isEnabled := blueGreen.AutoPromotionEnabled == nil || *blueGreen.AutoPromotionEnabled
		return isEnabled && blueGreen.AutoPromotionSeconds > 0
	default:
		return false
	}
}

// getPhase does not rely on the phase field alone, which lags behind a promotion, a retry or a new template even when
// the generation is observed.
func (s rolloutStatus) getPhase() Phase {
	aborted := slices.Contains(s.Conditions, rolloutCondition{Reason: "RolloutAborted"})
	switch {
	case s.Abort && (aborted || s.AbortedAt == ""):
		return PhaseAborted
	case s.Abort || aborted: // the controller clears these two in separate writes
		return PhaseProgressing
	case s.Phase == "Degraded":
		return PhaseDegraded
	case s.ControllerPause && len(s.PauseConditions) == 0: // just promoted
		return PhaseProgressing
	case s.Phase == "Paused" && s.StableRS != "" && s.StableRS == s.CurrentPodHash: // there is no revision to promote
		return PhaseComplete
	case s.Phase == "Paused":
		return PhasePaused
	case s.Phase == "Healthy":
		return PhaseComplete
	default:
		return PhaseProgressing
	}
}
