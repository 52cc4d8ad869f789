package workloadstate

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// IsCrashLooping reports whether any container of a Pod is in a crash loop.
func (o Object) IsCrashLooping(now time.Time) bool {
	return slices.ContainsFunc(o.Containers, func(container Container) bool { return container.IsCrashLooping(now) })
}

// FindNeverReady returns a container of an unready Pod that is running, and that has not been ready since it started.
func (o Object) FindNeverReady() (Container, bool) {
	for _, container := range o.Containers {
		isRunning := !container.Started.IsZero()
		if !o.Ready && isRunning && !container.Ready && !o.ReadinessChanged.After(container.Started) {
			return container, true
		}
	}
	return Container{}, false
}

func convertPod(pod *corev1.Pod) Object {
	object := newObject(KindPod, &pod.ObjectMeta, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	object.Owner = getPodWorkload(pod, object.Owner)
	object.Inactive = IsInactive(pod)
	object.Terminating = pod.DeletionTimestamp != nil
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			object.Ready = condition.Status == corev1.ConditionTrue
			object.ReadinessChanged = condition.LastTransitionTime.Time
		}
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			object.Unschedulable = true
		}
	}
	for _, status := range pod.Status.InitContainerStatuses {
		spec := findContainer(pod.Spec.InitContainers, status.Name)
		isSidecar := spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
		object.Containers = append(object.Containers, convertContainer(spec, status, isSidecar))
	}
	for _, status := range pod.Status.ContainerStatuses {
		spec := findContainer(pod.Spec.Containers, status.Name)
		restartsOnSuccess := pod.Spec.RestartPolicy == corev1.RestartPolicyAlways
		object.Containers = append(object.Containers, convertContainer(spec, status, restartsOnSuccess))
	}
	return object
}

// getPodWorkload derives the workload from the Pod's controller without listing ReplicaSets: each is named
// WORKLOAD-SUFFIX.
func getPodWorkload(pod *corev1.Pod, controller Ref) Ref {
	workloadName := controller.Name[:max(strings.LastIndexByte(controller.Name, '-'), 0)]
	switch _, isRolloutPod := pod.Labels["rollouts-pod-template-hash"]; {
	case pod.Labels[knativeGroup+"/service"] != "":
		return Ref{"Service." + knativeGroup, pod.Labels[knativeGroup+"/service"]}
	case pod.Labels[knativeGroup+"/configuration"] != "":
		return Ref{"Configuration." + knativeGroup, pod.Labels[knativeGroup+"/configuration"]}
	case controller.Kind == KindReplicaSet && isRolloutPod:
		return Ref{KindRollout, workloadName}
	case controller.Kind == KindReplicaSet:
		return Ref{KindDeployment, workloadName}
	case controller.Kind == "ReplicationController":
		return Ref{"DeploymentConfig." + openShiftGroup, workloadName}
	default:
		return controller
	}
}

// sanitizeReason returns reason if it has the form of a reason code, and otherwise "".
func sanitizeReason(reason string) string {
	const maxLength = 64
	isNotLetter := func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if len(reason) > maxLength || strings.ContainsFunc(reason, isNotLetter) {
		return ""
	}
	return reason
}

// findContainer returns the zero Container if none has the name.
func findContainer(containers []corev1.Container, name string) *corev1.Container {
	for index := range containers {
		if containers[index].Name == name {
			return &containers[index]
		}
	}
	return &corev1.Container{}
}
