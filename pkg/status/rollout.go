package status

import (
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// evaluatePods returns the most severe condition among the app's workloads.
func (e evaluator) evaluatePods(app AppInput) Condition {
	if e.PodsListFailed || e.WorkloadsListFailed {
		return newFailure(StateUnknown, "", "the pods, or their workloads, could not be listed")
	}
	worst := Condition{State: StateSkipped}
	for _, workload := range e.workloadsByApp[app.Name] {
		pods := e.summarizePods(app, workload)
		condition, failed := e.findRolloutFailure(app, workload, pods)
		if !failed {
			condition = e.evaluateRolloutProgress(workload, pods)
		}
		if !worst.blocksRollout() || condition.blocksRollout() && condition.recovery < worst.recovery {
			worst = condition
		}
	}
	return worst
}

func (e evaluator) findRolloutFailure(app AppInput, workload workloadstate.Object, pods podSummary) (Condition, bool) {
	switch {
	case workload.Phase == workloadstate.PhaseAborted:
		effect := "but the Secret holds the new value, which an old pod reads if it restarts"
		if app.Secret != nil && app.Secret.Immutable {
			effect = "and its old pods keep their old value"
		}
		return newFailure(
			StateAborted,
			"correct or roll back the value, or "+e.formatKubectl("argo rollouts retry rollout "+workload.Name),
			"%s was aborted, %s",
			workload.Ref,
			effect,
		), true
	case pods.crashing != nil:
		return newFailure(
			StateCrashLoop, e.FormatCommand("history"), "%s %s", pods.crashing.Ref, describeCrash(pods.crashing),
		), true
	case pods.unstartable != nil:
		container := findFailedContainer(pods.unstartable)
		failure := newFailure(
			StateDegraded,
			e.formatKubectl("describe "+pods.unstartable.String()),
			"%s cannot start container %s: %s",
			pods.unstartable.Ref,
			container.Name,
			container.Cause,
		)
		isTransientFailure := container.StartFailure == workloadstate.StartFailureTransient
		if isTransientFailure && workload.Phase != workloadstate.PhaseDegraded {
			failure.State = StateRolling
			failure.recovery = recoveryByWaiting
		}
		return failure, true
	case pods.staleEnvironment != nil:
		return newFailure(
			StateStale,
			e.formatRestart(workload, pods.staleEnvironment),
			"%s started while the Secret held another value than its hash says",
			pods.staleEnvironment.Ref,
		), true
	case workload.Phase == workloadstate.PhaseDegraded:
		return newFailure(
			StateDegraded,
			e.formatKubectl("describe "+workload.String()),
			"%s has stopped making progress%s",
			workload.Ref,
			describeObstacle(workload, pods),
		), true
	default:
		return Condition{}, false
	}
}

func (e evaluator) evaluateRolloutProgress(workload workloadstate.Object, pods podSummary) Condition {
	hasPodsToReplace := pods.oldCount > workload.Partition && !workload.RetainsOldPods
	retainedCount := min(pods.oldCount, workload.Partition)
	switch isPaused := workload.Phase == workloadstate.PhasePaused; {
	case isPaused && workload.Kind == workloadstate.KindRollout:
		return newFailure(
			StatePaused,
			e.formatKubectl("argo rollouts promote "+workload.Name),
			"%s is paused before promotion",
			workload.Ref,
		).asTransient()
	case isPaused && workload.Kind == workloadstate.KindDeployment:
		return newFailure(
			StatePaused, e.formatKubectl("rollout resume "+workload.String()), "%s is paused", workload.Ref,
		).asTransient()
	case isPaused && hasPodsToReplace:
		return newFailure(StatePaused, "unset paused in its spec", "%s is paused", workload.Ref).asTransient()
	case workload.UpdatesOnDelete && hasPodsToReplace:
		failure := newFailure(
			StatePaused,
			e.formatKubectl("delete "+pods.old.String()),
			"%s has the update strategy OnDelete, so %d of its pods keep the old value until each is deleted",
			workload.Ref,
			pods.oldCount,
		)
		failure.recovery = recoveryByOperator
		return failure
	case pods.oldCrashing != nil && workload.Partition == 0:
		fix := "describe " + workload.String()
		if workload.Kind == workloadstate.KindStatefulSet { // its controller does not replace a Pod that is not ready
			fix = "delete " + pods.oldCrashing.String()
		}
		return newFailure(
			StateRolling,
			e.formatKubectl(fix),
			"%s, which is being replaced, %s",
			pods.oldCrashing.Ref,
			describeCrash(pods.oldCrashing),
		).asTransient()
	case workload.Phase == workloadstate.PhaseProgressing,
		hasPodsToReplace,
		pods.readyCount < workload.Replicas-retainedCount,
		workload.Replicas == 0 && !workload.RetainsOldPods && pods.notReadyCount > 0:
		return newFailure(
			StateRolling,
			e.FormatCommand("status")+" --wait",
			"%s has %d of %d pods ready on its hash, and %d on another%s",
			workload.Ref,
			pods.readyCount,
			max(workload.Replicas, pods.readyCount),
			pods.oldCount,
			describeObstacle(workload, pods),
		).asTransient()
	case retainedCount > 0:
		return Condition{
			State: StateOK,
			Detail: fmt.Sprintf(
				"the partition of %s leaves %d of its pods on another hash", workload.Ref, retainedCount,
			),
		}
	default:
		return Condition{State: StateOK}
	}
}

// describeObstacle returns a suffix with the reason why a rollout does not progress, or "".
func describeObstacle(workload workloadstate.Object, pods podSummary) string {
	switch {
	case pods.unschedulable != nil:
		return fmt.Sprintf(": %s is unschedulable", pods.unschedulable.Ref)
	case workload.FailureReason != "":
		return ": " + workload.FailureReason
	default:
		return ""
	}
}

func (e evaluator) formatRestart(workload workloadstate.Object, pod *workloadstate.Object) string {
	switch {
	case workload.Kind == workloadstate.KindRollout:
		return e.formatKubectl("argo rollouts restart " + workload.Name)
	case workload.UpdatesOnDelete || strings.Contains(workload.Kind, "."): // kubectl cannot restart a custom resource
		return e.formatKubectl("delete " + pod.String())
	default:
		return e.formatKubectl("rollout restart " + workload.String())
	}
}

// formatKubectl puts the flags last, where a kubectl plugin needs them.
func (e evaluator) formatKubectl(arguments string) string {
	return "kubectl " + arguments + " " + e.KubectlFlags
}
