package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// podSummary classifies the Pods of one workload. Each pointer is one example, or nil.
type podSummary struct {
	readyCount, notReadyCount int
	// oldUnready is an outdated Pod that is not ready, or is in a crash loop.
	oldUnready *workloadstate.Object

	crashing, unstartable, staleEnvironment, unschedulable, neverReady *workloadstate.Object
}

func (e evaluator) summarizePods(app AppInput, workload Workload) podSummary {
	var pods podSummary
	for _, pod := range workload.OldPods {
		_, isNeverReady := pod.FindNeverReady()
		if isNeverReady || pod.IsCrashLooping(e.Now) {
			pods.oldUnready = &pod
		}
	}
	for _, pod := range workload.Pods {
		_, isNeverReady := pod.FindNeverReady()
		switch {
		case pod.IsCrashLooping(e.Now):
			pods.crashing = &pod
		case e.findFailedContainer(&pod).StartFailure != "":
			pods.unstartable = &pod
		case app.Secret != nil && !app.Secret.Immutable && e.startedWithOtherValue(pod, app.Secret):
			pods.staleEnvironment = &pod
		case pod.Ready:
			pods.readyCount++
		case pod.Unschedulable:
			pods.notReadyCount++
			pods.unschedulable = &pod
		case isNeverReady:
			pods.notReadyCount++
			pods.neverReady = &pod
		default:
			pods.notReadyCount++
		}
	}
	return pods
}

// startedWithOtherValue detects a container that started while a mutable Secret held a value that was later reverted.
func (e evaluator) startedWithOtherValue(pod workloadstate.Object, observed *secret.Observed) bool {
	_, variable := e.secrets.FindApp(pod.Template)
	// Outside the default format the injected container is not known, so all running containers must have done so.
	isAnyContainer := variable.Container == "" && pod.Annotations[naming.FormatAnnotation] != ""
	candidates := slices.DeleteFunc(slices.Clone(pod.Containers), func(c workloadstate.Container) bool {
		return c.Started.IsZero() || !isAnyContainer && c.Name != variable.Container
	})
	mayHaveSameHash := func(c workloadstate.Container) bool {
		// The kubelet reports whole seconds.
		hash := pod.Annotations[e.Names.Annotation]
		return !observed.History.HadDifferentHashDuring(hash, c.Started, c.Started.Add(time.Second))
	}
	return variable.Secret == observed.Name && len(candidates) > 0 && !slices.ContainsFunc(candidates, mayHaveSameHash)
}

// findFailedContainer returns the first container that is crash looping or cannot start, or the zero Container.
func (e evaluator) findFailedContainer(pod *workloadstate.Object) workloadstate.Container {
	for _, container := range pod.Containers {
		if container.IsCrashLooping(e.Now) || container.StartFailure != "" {
			return container
		}
	}
	return workloadstate.Container{}
}

// describeUnreadyPod returns a predicate for a Pod that is in a crash loop, or that has never been ready.
func (e evaluator) describeUnreadyPod(pod *workloadstate.Object) string {
	if pod.IsCrashLooping(e.Now) {
		return "is in a crash loop" + e.findFailedContainer(pod).DescribeCrash()
	}
	container, _ := pod.FindNeverReady()
	if container.HasReadinessProbe {
		return fmt.Sprintf("is running, but the readiness probe of container %s has not succeeded", container.Name)
	}
	return fmt.Sprintf("is running, but container %s is not ready", container.Name)
}
