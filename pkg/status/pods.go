package status

import (
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// podSummary classifies the Pods of one workload. A Pod is old if its injection differs from the template's.
// Each pointer is one example, or nil.
type podSummary struct {
	readyCount, notReadyCount, oldCount                       int
	old, oldCrashing, crashing, unstartable, staleEnvironment *workloadstate.Object
	unschedulable                                             *workloadstate.Object
}

func (e evaluator) summarizePods(app AppInput, workload workloadstate.Object) podSummary {
	desired := e.secrets.getInjection(workload.Template)
	var pods podSummary
	for _, pod := range e.podsByWorkload[workload.Ref] {
		switch {
		case e.secrets.getInjection(pod.Template) != desired:
			pods.oldCount++
			pods.old = &pod
			if pod.IsCrashLooping() {
				pods.oldCrashing = &pod
			}
		case pod.IsCrashLooping():
			pods.crashing = &pod
		case findFailedContainer(&pod).StartFailure != "":
			pods.unstartable = &pod
		case app.Secret != nil && !app.Secret.Immutable && e.startedWithOtherValue(pod, app.Secret):
			pods.staleEnvironment = &pod
		case pod.Ready:
			pods.readyCount++
		case pod.Unschedulable:
			pods.notReadyCount++
			pods.unschedulable = &pod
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
func findFailedContainer(pod *workloadstate.Object) workloadstate.Container {
	for _, container := range pod.Containers {
		if container.CrashLooping || container.StartFailure != "" {
			return container
		}
	}
	return workloadstate.Container{}
}

func describeCrash(pod *workloadstate.Object) string {
	if container := findFailedContainer(pod); container.Cause != "" {
		return fmt.Sprintf("is in CrashLoopBackOff (container %s: %s)", container.Name, container.Cause)
	}
	return "is in CrashLoopBackOff"
}
