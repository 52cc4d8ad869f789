package status

import (
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// evaluateProgress returns the condition of a workload that has not failed.
func (e evaluator) evaluateProgress(workload Workload, pods podSummary) Condition {
	if pause, isPaused := e.findPause(workload); isPaused {
		return pause
	}
	retainedCount := min(len(workload.OldPods), workload.Partition)
	isScalingDown := workload.Replicas == 0 && !workload.RetainsOldPods && pods.notReadyCount > 0
	isRolling := workload.Phase == workloadstate.PhaseProgressing || workload.hasPodsToReplace() ||
		pods.readyCount < workload.Replicas-retainedCount || isScalingDown
	const partitionFormat = "the partition of %s leaves %d of its pods on another hash"
	partitionDetail := fmt.Sprintf(partitionFormat, workload.Ref, retainedCount)
	switch {
	case pods.oldUnready != nil && workload.Partition == 0 && isRolling:
		return e.describeReplacement(workload, pods)
	case isRolling:
		return e.describeRolling(workload, pods)
	case retainedCount > 0 && pods.readyCount == 0:
		return newFailure(StatePaused, "lower the partition", "%s", partitionDetail)
	case retainedCount > 0:
		return Condition{State: StateOK, Detail: partitionDetail, Health: HealthBlocked}
	case pods.readyCount == 0:
		return Condition{State: StateOK, Health: HealthIdle}
	default:
		return Condition{State: StateOK, Health: HealthReady}
	}
}

func (w Workload) hasPodsToReplace() bool { return len(w.OldPods) > w.Partition && !w.RetainsOldPods }

// findPause returns the condition of a workload whose controller does not replace its pods now.
func (e evaluator) findPause(workload Workload) (Condition, bool) {
	newPause := func(health Health, fix, predicate string) (Condition, bool) {
		return newFailure(StatePaused, fix, "%s %s", workload.Ref, predicate).withHealth(health), true
	}
	isPaused := workload.Phase == workloadstate.PhasePaused
	switch {
	case workload.Phase == workloadstate.PhaseTimedPause:
		return newPause(HealthTimedPause, e.FormatCommand("status")+" --wait", "is in a timed pause")
	case workload.Phase == workloadstate.PhaseInconclusive:
		fix := e.formatKubectl("argo rollouts get rollout " + workload.Name)
		return newPause(HealthPaused, fix, "is paused after an inconclusive analysis")
	case isPaused && workload.Kind == workloadstate.KindRollout:
		fix := e.formatKubectl("argo rollouts promote " + workload.Name)
		return newPause(HealthPaused, fix, "is paused before promotion")
	case isPaused && workload.Kind == workloadstate.KindDeployment:
		return newPause(HealthPaused, e.formatKubectl("rollout resume "+workload.String()), "is paused")
	case isPaused && workload.hasPodsToReplace():
		return newPause(HealthPaused, "unset paused in its spec", "is paused")
	case workload.UpdatesOnDelete && workload.hasPodsToReplace():
		const format = "has the update strategy OnDelete, so %d of its pods keep the old value until each is deleted"
		fix := e.formatKubectl("delete " + workload.OldPods[0].String())
		return newPause(HealthBlocked, fix, fmt.Sprintf(format, len(workload.OldPods)))
	default:
		return Condition{}, false
	}
}

// describeReplacement describes a rollout that has yet to replace a failing pod.
func (e evaluator) describeReplacement(workload Workload, pods podSummary) Condition {
	pod := pods.oldUnready
	switch {
	case workload.AwaitsReadyPods:
		const format = "%s has an earlier value and %s, and %s does not replace a pod that is not ready"
		fix := e.formatKubectl("delete " + pod.String())
		failure := newFailure(StatePaused, fix, format, pod.Ref, e.describeUnreadyPod(pod), workload.Ref)
		isStarting := e.Now.Sub(pod.ReadinessChanged) < minUnreadyDuration && !pod.IsCrashLooping(e.Now)
		if isStarting {
			failure.State, failure.Health = StateRolling, HealthStalled
		}
		return failure
	case pods.neverReady != nil || !pod.IsCrashLooping(e.Now):
		return e.describeRolling(workload, pods)
	default:
		fix := e.formatKubectl("describe " + workload.String())
		failure := newFailure(StateRolling, fix, "%s, which is being replaced, %s", pod.Ref, e.describeUnreadyPod(pod))
		return failure.withHealth(HealthProgressing)
	}
}

func (e evaluator) describeRolling(workload Workload, pods podSummary) Condition {
	summary := fmt.Sprintf("%s has %d of %d pods ready on its hash, and %d on another",
		workload.Ref, pods.readyCount, max(workload.Replicas, pods.readyCount), len(workload.OldPods))
	condition := e.describeStall(workload, pods, summary)
	if condition.Health != HealthStalled {
		condition.Fix = e.FormatCommand("status") + " --wait"
	}
	return condition
}

// describeStall extends summary with the reason why a rollout does not progress, if there is one.
func (e evaluator) describeStall(workload Workload, pods podSummary, summary string) Condition {
	explain := func(health Health, subject workloadstate.Ref, reason string) Condition {
		fix := e.formatKubectl("describe " + subject.String())
		return newFailure(StateRolling, fix, "%s%s", summary, reason).withHealth(health)
	}
	switch {
	case pods.neverReady != nil:
		pod := pods.neverReady
		return explain(HealthUnready, pod.Ref, fmt.Sprintf(": %s %s", pod.Ref, e.describeUnreadyPod(pod)))
	case pods.unschedulable != nil:
		pod := pods.unschedulable
		return explain(HealthStalled, pod.Ref, fmt.Sprintf(": %s is unschedulable", pod.Ref))
	case workload.FailureReason == "FailedCreate":
		return explain(HealthStalled, workload.Ref, ": FailedCreate, as when a quota or a policy rejects its pods")
	case workload.FailureReason != "":
		return explain(HealthStalled, workload.Ref, ": "+workload.FailureReason)
	default:
		return explain(HealthProgressing, workload.Ref, "")
	}
}
