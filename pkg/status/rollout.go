package status

import (
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// evaluatePods returns the most severe condition among the app's workloads.
func (e evaluator) evaluatePods(app AppInput) Condition {
	if e.PodsListFailed || e.WorkloadsListFailed {
		unknown := newFailure(StateUnknown, "", "the pods, or their workloads, could not be listed")
		return unknown.withHealth(HealthStalled)
	}
	worst := Condition{State: StateSkipped}
	for index, workload := range e.workloadsByApp[app.Name] {
		pods := e.summarizePods(app, workload)
		condition, hasFailed := e.findFailure(app, workload, pods)
		if !hasFailed {
			condition = e.evaluateProgress(workload, pods)
		}
		isWorse := condition.blocksRollout()
		if condition.blocksRollout() == worst.blocksRollout() {
			isWorse = condition.Health > worst.Health
		}
		if isWorse || index == 0 {
			worst = condition
		}
	}
	return worst
}

func (e evaluator) findFailure(app AppInput, workload Workload, pods podSummary) (Condition, bool) {
	isDegraded := workload.Phase == workloadstate.PhaseDegraded
	switch {
	case workload.Phase == workloadstate.PhaseAborted:
		return e.describeAbort(app, workload), true
	case pods.crashing != nil:
		fix := e.suggestRollback(app, e.formatKubectl("logs --previous "+pods.crashing.String()))
		failure := newFailure(StateCrashLoop, fix, "%s %s", pods.crashing.Ref, e.describeUnreadyPod(pods.crashing))
		return failure.withHealth(HealthFailed), true
	case pods.unstartable != nil:
		return e.describeStartFailure(app, workload, pods.unstartable), true
	case pods.staleEnvironment != nil:
		const format = "%s started while the Secret held another value than its hash says"
		fix := e.formatRestart(workload, pods.staleEnvironment)
		return newFailure(StateStale, fix, format, pods.staleEnvironment.Ref), true
	case isDegraded:
		failure := e.describeStall(workload, pods, workload.String()+" has stopped making progress")
		failure.State, failure.Health = StateDegraded, HealthBlocked
		if pods.neverReady != nil {
			failure.Fix, failure.Health = e.suggestRollback(app, failure.Fix), HealthFailed
		}
		return failure, true
	default:
		return Condition{}, false
	}
}

// suggestRollback adds rollback to the command that shows the cause, if a recent change may be that cause.
func (e evaluator) suggestRollback(app AppInput, inspectCommand string) string {
	if !app.CanRollBack {
		return inspectCommand
	}
	return fmt.Sprintf("%s; to take back the latest change, %s", inspectCommand, e.FormatCommand("rollback"))
}

func (e evaluator) describeAbort(app AppInput, workload Workload) Condition {
	effect := "and its old pods keep their old value"
	if app.Secret != nil && !app.Secret.Immutable {
		effect = "but the Secret holds the new value, which an old pod reads if it restarts"
	}
	fix := e.suggestRollback(app, e.formatKubectl("argo rollouts get rollout "+workload.Name))
	return newFailure(StateAborted, fix, "%s was aborted, %s", workload.Ref, effect).withHealth(HealthFailed)
}

func (e evaluator) describeStartFailure(app AppInput, workload Workload, pod *workloadstate.Object) Condition {
	container, fix := e.findFailedContainer(pod), e.formatKubectl("describe "+pod.String())
	const format = "%s cannot start container %s: %s"
	failure := newFailure(StateDegraded, fix, format, pod.Ref, container.Name, container.Cause)
	// The pod keeps the error until the kubelet's next attempt, up to a minute after the Secret was restored.
	isRestored := container.MissingSecret != "" && container.MissingSecret == app.Injection.Secret &&
		app.SecretState == SecretCurrent
	isTransient := container.StartFailure == workloadstate.StartFailureTransient
	if isRestored || isTransient && workload.Phase != workloadstate.PhaseDegraded {
		failure.State, failure.Health = StateRolling, HealthStalled
	}
	return failure
}

func (e evaluator) formatRestart(workload Workload, pod *workloadstate.Object) string {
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
