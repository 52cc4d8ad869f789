package workloadstate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// backOffResetInterval is how long a container must run before the kubelet resets its restart back-off.
const backOffResetInterval = 10 * time.Minute

// IsCrashLooping reports whether any container of a Pod is in a crash loop.
func (o Object) IsCrashLooping() bool {
	return slices.ContainsFunc(o.Containers, func(container Container) bool { return container.CrashLooping })
}

func convertPod(pod *corev1.Pod) Object {
	object := newObject(KindPod, &pod.ObjectMeta, &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
	object.Owner = getPodWorkload(pod, object.Owner)
	object.Inactive = IsInactive(pod)
	object.Terminating = pod.DeletionTimestamp != nil
	for _, condition := range pod.Status.Conditions {
		object.Ready = object.Ready || condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		if condition.Type == corev1.PodScheduled && condition.Reason == corev1.PodReasonUnschedulable {
			object.Unschedulable = true
		}
	}
	for _, status := range pod.Status.InitContainerStatuses {
		object.Containers = append(object.Containers, convertContainer(status, false))
	}
	for _, status := range pod.Status.ContainerStatuses {
		object.Containers = append(
			object.Containers,
			convertContainer(status, pod.Spec.RestartPolicy == corev1.RestartPolicyAlways),
		)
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

func convertContainer(status corev1.ContainerStatus, restartsOnSuccess bool) Container {
	container := Container{Name: status.Name}
	state := status.State
	lastTermination := status.LastTerminationState.Terminated
	switch {
	case state.Waiting != nil && state.Waiting.Reason == "CrashLoopBackOff":
		container.CrashLooping = true
		container.Cause = describeTermination(lastTermination)
	case state.Waiting != nil:
		container.StartFailure, container.Cause = classifyStartFailure(state.Waiting)
	case state.Terminated != nil:
		// From Kubernetes 1.35, a container is reported as terminated for most of each back-off.
		isBackOffReset := lastTermination != nil &&
			state.Terminated.FinishedAt.Sub(lastTermination.FinishedAt.Time) >= backOffResetInterval
		isRepeated := status.RestartCount > 0 && !isBackOffReset
		if isRepeated && (restartsOnSuccess || state.Terminated.ExitCode != 0) {
			container.CrashLooping = true
			container.Cause = describeTermination(state.Terminated)
		}
	case state.Running != nil:
		container.Started = state.Running.StartedAt.Time
	}
	return container
}

// describeTermination omits the message, which the container writes.
func describeTermination(termination *corev1.ContainerStateTerminated) string {
	if termination == nil {
		return ""
	}
	if reason := sanitizeReason(termination.Reason); reason != "" && reason != "Error" {
		return fmt.Sprintf("%s, exit code %d", reason, termination.ExitCode)
	}
	return fmt.Sprintf("exit code %d", termination.ExitCode)
}

func classifyStartFailure(waiting *corev1.ContainerStateWaiting) (StartFailure, string) {
	switch waiting.Reason {
	case "CreateContainerConfigError":
		if strings.Contains(waiting.Message, "failed to sync") { // the kubelet's cache is still starting
			return StartFailureTransient, waiting.Reason
		}
		knownMessage := regexp.MustCompile(
			`^(?:(?:secret|configmap) "[a-z0-9.-]+" not found|couldn't find key [\w.-]+ in (?:Secret|ConfigMap) [a-z0-9./-]+|container has runAsNonRoot)`,
		)
		return StartFailureTerminal, strings.TrimSuffix(
			waiting.Reason+": "+knownMessage.FindString(waiting.Message),
			": ",
		)
	case "InvalidImageName", "ErrImageNeverPull":
		return StartFailureTerminal, waiting.Reason
	case "ErrImagePull", "ImagePullBackOff", "CreateContainerError", "RunContainerError":
		return StartFailureTransient, waiting.Reason
	default:
		return "", ""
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
