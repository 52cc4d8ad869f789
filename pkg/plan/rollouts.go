package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// predictRollouts corrects TriggersRollout, and sets Undelivered, where the deliveries or the workloads know more than the Secrets.
func predictRollouts(in *Input, changes []SecretChange) {
	revisions := in.State.Revisions
	latest := revisions.GetLatest()
	completed, _ := revisions.FindLast(func(revision state.Revision) bool { return !revision.Pending })
	for index := range changes {
		change := &changes[index]
		target := Target{App: change.App, Injection: change.Injection}
		switch rolls, isDecided := in.findRolloutDecision(change.App); {
		case change.SkipReason != "" || change.Terminating:
			continue
		case !in.Policy.WriteSecrets && !in.Policy.RequireCurrentSecrets, in.Policy.Goal == GoalRestore:
			change.TriggersRollout = false
		case isDecided:
			change.TriggersRollout = rolls
		case change.Action == ActionNoConfig:
			change.TriggersRollout = slices.ContainsFunc(in.Secrets.byApp[change.App], in.References.isActive)
		case in.Policy.PredictRollouts && in.isFirstDelivery(target):
			change.TriggersRollout = !slices.ContainsFunc(in.Workloads, func(workload workloadstate.Object) bool { return in.carriesInjection(workload, target) })
		case change.Action == ActionCreate && latest.Apps[change.App] == change.Injection:
			change.TriggersRollout = false // someone deleted the Secret
		}
		if in.Policy.Preview && change.Write == nil {
			isUnobserved := len(in.listDelivered(change.App)) == 0
			change.Undelivered = isUnobserved && latest.Pending && latest.Apps[change.App] != completed.Apps[change.App] ||
				slices.ContainsFunc(in.Deliveries, func(delivery Delivery) bool { return delivery.isStale(target) })
			change.TriggersRollout = change.TriggersRollout || change.Undelivered
		}
	}
}

// findRolloutDecision combines the deliveries that can tell whether the app's pod template changes.
func (in *Input) findRolloutDecision(app string) (rolls, isDecided bool) {
	for _, delivery := range in.Deliveries {
		decision, found := delivery.Rollouts[app]
		rolls, isDecided = rolls || decision, isDecided || found
	}
	return rolls, isDecided
}

// isFirstDelivery reports whether only the workloads can tell if the target's hash is deployed already.
func (in *Input) isFirstDelivery(target Target) bool {
	if _, isDecided := in.findRolloutDecision(target.App); isDecided || target.Injection.Secret == "" {
		return false
	}
	return in.Secrets.GetCurrent(target.App) == nil && in.Secrets.Get(target.Injection.Secret) == nil ||
		slices.ContainsFunc(in.Deliveries, func(delivery Delivery) bool { return delivery.FirstDeliveries[target.App] })
}

func (in *Input) carriesInjection(workload workloadstate.Object, target Target) bool {
	return workload.Annotations[in.Desired.Config.Names.Annotation] == target.Injection.Hash && slices.Contains(workload.Secrets, target.Injection.Secret)
}
