package status

import (
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Health says whether waiting can make a condition ok, and whether its failure is evidence against the app's value.
// A greater Health is more severe.
type Health int

const (
	// HealthIdle means that the app is not meant to have pods now.
	HealthIdle Health = iota
	// HealthReady means that every replica, and at least one, is ready with the value.
	HealthReady
	// HealthProgressing means that a controller is replacing the pods.
	HealthProgressing
	// HealthTimedPause means that a Rollout continues by itself after a pause.
	HealthTimedPause
	// HealthStalled means that something other than the value prevents progress, and that it can end by itself.
	HealthStalled
	// HealthUnready means that a pod runs the value, and has not been ready yet.
	HealthUnready
	// HealthPaused means that an operator must promote or sync the change.
	HealthPaused
	// HealthBlocked means that something other than the value needs a fix.
	HealthBlocked
	// HealthFailed means that a pod ran the value and failed, or that the Rollout was aborted.
	HealthFailed
)

// IsTransient reports whether the condition is not ok, but can be without another tiersecret command.
func (h Health) IsTransient() bool { return h > HealthReady && h < HealthBlocked }

// minUnreadyDuration separates a pod that is failing from one that is starting.
const minUnreadyDuration = time.Minute

// IsUnhealthy reports whether the app is failing, or has no ready pod where it should. A failure after a change is then
// no evidence against that change. Pods that are being replaced do not count, and nor do those of a workload that has
// yet to get the app's hash: their failure is that of an earlier value.
func (a App) IsUnhealthy(now time.Time) bool {
	condition := a.GetDecisiveCondition()
	switch {
	case !a.IsDeployed():
		return len(a.Workloads) == 0
	case condition.Health == HealthFailed, condition.State == StateDegraded:
		return true
	default:
		return slices.ContainsFunc(a.Workloads, func(workload Workload) bool { return workload.isUnready(now) })
	}
}

func (w Workload) isUnready(now time.Time) bool {
	isReady := func(pod workloadstate.Object) bool { return pod.Ready }
	isFailing := func(pod workloadstate.Object) bool {
		hasStarted := slices.ContainsFunc(pod.Containers, func(c workloadstate.Container) bool {
			return !c.Started.IsZero()
		})
		return hasStarted && !pod.Ready && now.Sub(pod.ReadinessChanged) > minUnreadyDuration
	}
	hasReadyPod := slices.ContainsFunc(w.Pods, isReady) || slices.ContainsFunc(w.OldPods, isReady)
	return w.Replicas > 0 && !hasReadyPod || slices.ContainsFunc(w.Pods, isFailing)
}

// ListProvenImages returns the images of each workload's pod that has been ready the longest or, for a workload without
// a ready pod, those of its template. The result is sorted.
func (a App) ListProvenImages() []string {
	var images []string
	for _, workload := range a.Workloads {
		proven := workload.Object
		for _, pod := range slices.Concat(workload.OldPods, workload.Pods) {
			if pod.Ready && (!proven.Ready || pod.ReadinessChanged.Before(proven.ReadinessChanged)) {
				proven = pod
			}
		}
		images = append(images, proven.Images...)
	}
	slices.Sort(images)
	return slices.Compact(images)
}
