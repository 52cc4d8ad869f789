// Package status evaluates five conditions for each app (source, secret, delivered, workload and pods)
// and identifies the first that fails. It performs no I/O.
package status

import (
	"slices"
)

// Evaluate returns the status of each of in.Apps, in time linear in the number of objects.
func Evaluate(in Input) []App {
	e := newEvaluator(in)
	apps := make([]App, len(in.Apps))
	for i, input := range in.Apps {
		workload := e.evaluateWorkload(input)
		conditions := []Condition{
			in.evaluateSource(input),
			in.evaluateSecret(input),
			in.evaluateDelivered(input, workload),
			workload,
			e.evaluatePods(input),
		}
		for j, name := range []string{"source", "secret", "delivered", "workload", "pods"} {
			conditions[j].Name = name
		}
		apps[i] = App{App: input.Name, Conditions: conditions, Warnings: e.listWarnings(input)}
		apps[i].Workloads = e.workloadsByApp[input.Name]
		if failed := slices.IndexFunc(conditions, Condition.blocksRollout); failed >= 0 {
			apps[i].FirstFailedCondition = &conditions[failed]
		} else if conditions[0].State == StateHeld {
			apps[i].FirstFailedCondition = &conditions[0]
		}
	}
	return apps
}

func (in Input) evaluateSource(input AppInput) Condition {
	switch {
	case in.SourceInvalid:
		return newFailure(
			StateInvalid, in.FormatCommand("validate"), "the document is invalid, so nothing can be applied",
		)
	case input.HoldDescription != "":
		return newFailure(
			StateHeld,
			"to end the hold, edit one of these keys again or run "+in.FormatCommand("resume"),
			"%s",
			input.HoldDescription,
		)
	default:
		return Condition{State: StateOK}
	}
}

func (in Input) evaluateSecret(input AppInput) Condition {
	deliverCommand := "apply"
	if input.Delivery.Mode == DeliveryModeGit {
		deliverCommand = "sync"
	}
	switch {
	case in.SourceInvalid:
		return Condition{State: StateSkipped}
	case input.SecretState == SecretTerminating:
		return newFailure(
			StateMissing,
			"remove its finalizers, then run "+in.FormatCommand(deliverCommand),
			"the Secret is terminating",
		)
	case input.SecretState == SecretModified:
		return newFailure(StateStale, in.FormatCommand("apply"), "another client edited the Secret")
	case input.SecretState == SecretMissing:
		return newFailure(
			StateMissing,
			in.FormatCommand(deliverCommand),
			"the Secret does not exist, or is not managed by tiersecret",
		)
	case input.SecretState == SecretOutdated:
		return newFailure(StateStale, in.FormatCommand(deliverCommand), "the source has another value than the Secret")
	default:
		return Condition{State: StateOK}
	}
}

func (in Input) evaluateDelivered(input AppInput, workload Condition) Condition {
	switch delivery := input.Delivery; {
	case delivery.Mode == DeliveryModeUnknown, delivery.NotInjected && workload.State == StateOK:
		return Condition{State: StateSkipped}
	case input.IsRedelivering && (!delivery.Current || delivery.Pending):
		// That run uses another checkout, or is not finished.
		return Condition{State: StateSkipped}
	case delivery.Mode == DeliveryModePlugin && !delivery.Current:
		return newFailure(StateStale, in.FormatCommand("apply"), "the Secret's hash is not published")
	case delivery.Pending:
		return newFailure(
			StateStale, in.FormatCommand("apply"), "the hash is published, but Argo CD has not rendered it",
		)
	case !delivery.Current:
		return newFailure(
			StateStale, in.FormatCommand("sync"), "the files in this checkout do not have the Secret's hash",
		)
	default:
		return Condition{State: StateOK}
	}
}
