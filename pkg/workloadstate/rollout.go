package workloadstate

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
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
	} `json:"spec"`
	Status rolloutStatus `json:"status"`
}

type rolloutStatus struct {
	Phase      string             `json:"phase"`
	Conditions []rolloutCondition `json:"conditions"`

	// Users set Abort and clear PauseConditions. The controller then updates AbortedAt and ControllerPause.
	Abort           bool   `json:"abort"`
	AbortedAt       string `json:"abortedAt"`
	PauseConditions []any  `json:"pauseConditions"`
	ControllerPause bool   `json:"controllerPause"`

	CurrentPodHash string `json:"currentPodHash"`
	StableRS       string `json:"stableRS"`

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
	return object, nil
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
