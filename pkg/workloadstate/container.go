package workloadstate

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// backOffResetInterval is how long a container must run before the kubelet resets its restart back-off.
const backOffResetInterval = 10 * time.Minute

// MinLoopRestartCount is the number of restarts from which a container is in a crash loop.
const MinLoopRestartCount = 2

// The exit codes of a process that SIGKILL or SIGTERM has ended.
const (
	exitCodeKilled     = 137
	exitCodeTerminated = 143
)

// IsCrashLooping also covers the time between two crashes, in which the container runs and can be ready.
func (c Container) IsCrashLooping(now time.Time) bool {
	return c.CrashLooping || !c.LastCrash.IsZero() && now.Sub(c.LastCrash) < backOffResetInterval
}

// DescribeCrash returns a suffix that names the container and the cause of its last crash, if that is known.
func (c Container) DescribeCrash() string {
	if c.Cause == "" {
		return fmt.Sprintf(" (container %s)", c.Name)
	}
	return fmt.Sprintf(" (container %s: %s)", c.Name, c.Cause)
}

func convertContainer(spec *corev1.Container, status corev1.ContainerStatus, restartsOnSuccess bool) Container {
	container := Container{
		Name:              status.Name,
		Ready:             status.Ready,
		HasReadinessProbe: spec.ReadinessProbe != nil,
		RestartCount:      int(status.RestartCount),
	}
	state, lastTermination := status.State, status.LastTerminationState.Terminated
	switch {
	case state.Waiting != nil && state.Waiting.Reason == "CrashLoopBackOff":
		container.CrashLooping = true
		container.Cause = describeTermination(spec, lastTermination)
	case state.Waiting != nil:
		container.applyStartFailure(spec, state.Waiting)
	case state.Terminated != nil:
		// From Kubernetes 1.35, a container is reported as terminated for most of each back-off.
		isBackOffReset := lastTermination != nil &&
			state.Terminated.FinishedAt.Sub(lastTermination.FinishedAt.Time) >= backOffResetInterval
		isRepeated := status.RestartCount > 0 && !isBackOffReset
		container.CrashLooping = isRepeated && (restartsOnSuccess || state.Terminated.ExitCode != 0)
		container.Cause = describeTermination(spec, state.Terminated)
	case state.Running != nil:
		// After a probe has killed a container, it goes from running to running.
		container.Started = state.Running.StartedAt.Time
		container.Cause = describeTermination(spec, lastTermination)
		if container.RestartCount >= MinLoopRestartCount && isShortRun(lastTermination) {
			container.LastCrash = lastTermination.FinishedAt.Time
		}
	}
	return container
}

func isShortRun(termination *corev1.ContainerStateTerminated) bool {
	return termination != nil && termination.FinishedAt.Sub(termination.StartedAt.Time) < backOffResetInterval
}

// describeTermination omits the message, which the container writes.
func describeTermination(spec *corev1.Container, termination *corev1.ContainerStateTerminated) string {
	if termination == nil {
		return ""
	}
	reason, exitCode := sanitizeReason(termination.Reason), termination.ExitCode
	if reason != "" && reason != "Error" {
		return fmt.Sprintf("%s, exit code %d", reason, exitCode)
	}
	var probes []string
	if spec.StartupProbe != nil {
		probes = append(probes, "startup")
	}
	if spec.LivenessProbe != nil {
		probes = append(probes, "liveness")
	}
	// The status does not record who sent the signal.
	if len(probes) > 0 && (exitCode == exitCodeKilled || exitCode == exitCodeTerminated) {
		return fmt.Sprintf("exit code %d, as after a failure of its %s probe", exitCode, strings.Join(probes, " or "))
	}
	return fmt.Sprintf("exit code %d", exitCode)
}

var (
	missingSecretPattern = regexp.MustCompile(`^secret "([a-z0-9.-]+)" not found`)
	// configErrorPattern matches the part of a kubelet's message that cannot quote a value.
	configErrorPattern = regexp.MustCompile(`^(?:(?:secret|configmap) "[a-z0-9.-]+" not found|` +
		`couldn't find key [\w.-]+ in (?:Secret|ConfigMap) [a-z0-9./-]+|container has runAsNonRoot)`)
)

func (c *Container) applyStartFailure(spec *corev1.Container, waiting *corev1.ContainerStateWaiting) {
	imageCause := fmt.Sprintf("%s of image %q", waiting.Reason, spec.Image)
	switch waiting.Reason {
	case "CreateContainerConfigError":
		c.StartFailure = StartFailureTerminal
		c.Cause = strings.TrimSuffix(waiting.Reason+": "+configErrorPattern.FindString(waiting.Message), ": ")
		if strings.Contains(waiting.Message, "failed to sync") { // the kubelet's cache is still starting
			c.StartFailure = StartFailureTransient
		}
		if match := missingSecretPattern.FindStringSubmatch(waiting.Message); match != nil {
			c.MissingSecret = match[1]
		}
	case "InvalidImageName", "ErrImageNeverPull":
		c.StartFailure, c.Cause = StartFailureTerminal, imageCause
	case "ErrImagePull", "ImagePullBackOff":
		c.StartFailure, c.Cause = StartFailureTransient, imageCause
	case "CreateContainerError", "RunContainerError":
		c.StartFailure, c.Cause = StartFailureTransient, waiting.Reason
	}
}
