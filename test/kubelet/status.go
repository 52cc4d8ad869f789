package kubelet

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The markers that a value can contain. A pod whose values have none becomes ready.
const (
	// MarkerCrash makes the container exit before it is ready, again and again.
	MarkerCrash = "CRASH"
	// MarkerLateCrash does so each time that it has been ready for RunTime.
	MarkerLateCrash = "LATE"
	// MarkerKilled has a liveness probe kill the container after each RunTime. Like a real one, it then goes from running
	// to running, and stays ready.
	MarkerKilled = "KILLED"
	// MarkerOneRestart makes the container exit once, after RunTime.
	MarkerOneRestart = "ONCE"
	// MarkerUnready keeps a pod running and unready.
	MarkerUnready = "UNREADY"
)

// MarkerAnnotation gives a marker to a single pod, as if its value had it.
const MarkerAnnotation = "kubelet/marker"

// The tags of images that fail. A pod with a nodeSelector is never scheduled.
const (
	TagMissing = ":missing"
	TagBroken  = ":broken"
)

// RunTime is how long a container runs before a late failure.
const RunTime = 2 * time.Second

// containerIDPrefix is followed by the markers of the values that the container started with.
const containerIDPrefix = "stand-in://"

// findMarkers returns the markers that values contains, separated by commas.
func findMarkers(values []byte) string {
	markers := []string{MarkerCrash, MarkerLateCrash, MarkerKilled, MarkerOneRestart, MarkerUnready}
	isAbsent := func(marker string) bool { return !bytes.Contains(values, []byte(marker)) }
	return strings.Join(slices.DeleteFunc(markers, isAbsent), ",")
}

// computeStatus returns the pod's status at now. It depends only on the pod's age, in whole seconds as in the API.
func computeStatus(pod *corev1.Pod, markers string, secretErr error, now time.Time) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	if len(pod.Spec.NodeSelector) > 0 {
		unschedulable := corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}
		unschedulable.Reason = corev1.PodReasonUnschedulable
		status.Conditions = []corev1.PodCondition{unschedulable}
		return status
	}
	status.StartTime = cmp.Or(status.StartTime, new(metav1.NewTime(now).Rfc3339Copy()))
	spec, start := pod.Spec.Containers[0], status.StartTime.Time
	container := corev1.ContainerStatus{Name: spec.Name, ContainerID: containerIDPrefix + markers}
	markers += "," + pod.Annotations[MarkerAnnotation]
	switch {
	case strings.HasSuffix(spec.Image, TagMissing):
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}
	case secretErr != nil:
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError"}
		container.State.Waiting.Message = secretErr.Error()
	case strings.HasSuffix(spec.Image, TagBroken), strings.Contains(markers, MarkerCrash):
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		container.RestartCount, container.LastTerminationState = 1, newTermination(1, start, start)
	default:
		runContainer(&container, markers, start, now)
	}
	readiness := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if container.Ready {
		readiness.Status = corev1.ConditionTrue
	}
	switch {
	case len(status.Conditions) == 0:
		readiness.LastTransitionTime = *status.StartTime
	case status.Conditions[0].Status == readiness.Status:
		readiness.LastTransitionTime = status.Conditions[0].LastTransitionTime
	default:
		readiness.LastTransitionTime = metav1.NewTime(now).Rfc3339Copy()
	}
	status.Phase, status.Conditions = corev1.PodRunning, []corev1.PodCondition{readiness}
	status.ContainerStatuses = []corev1.ContainerStatus{container}
	return status
}

// runContainer sets the status of a container that starts. One that fails late is ready in between, as a real one is.
func runContainer(container *corev1.ContainerStatus, markers string, start, now time.Time) {
	// A start time is rounded down, so each run is a second longer than RunTime.
	const period = RunTime + time.Second
	restartCount, exitCode := int32(now.Sub(start)/period), int32(1)
	switch {
	case strings.Contains(markers, MarkerKilled):
		exitCode = 143
	case strings.Contains(markers, MarkerOneRestart):
		restartCount = min(restartCount, 1)
	case !strings.Contains(markers, MarkerLateCrash):
		restartCount = 0
	}
	restart := start.Add(time.Duration(restartCount) * period)
	container.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(restart)}
	container.Ready, container.RestartCount = !strings.Contains(markers, MarkerUnready), restartCount
	if restartCount > 0 {
		container.LastTerminationState = newTermination(exitCode, restart.Add(-period), restart)
	}
}

func newTermination(exitCode int32, start, end time.Time) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode:   exitCode,
		Reason:     "Error",
		StartedAt:  metav1.NewTime(start),
		FinishedAt: metav1.NewTime(end),
	}}
}
