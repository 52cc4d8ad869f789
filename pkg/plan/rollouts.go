package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// predictRollouts corrects TriggersRollout, and sets Undelivered, where the deliveries or the workloads know more than
// the Secrets.
func predictRollouts(p planner, changes []SecretChange) {
	kind := p.Operation.Kind
	delivers := kind.WritesSecrets() && kind != operation.Restore || kind.RequiresCurrentSecrets()
	for index := range changes {
		change := &changes[index]
		if change.SkipReason != "" || change.Terminating {
			continue
		}
		change.TriggersRollout = delivers && predictRollout(p, *change)
		if p.Operation.IsPreview() && kind != operation.Render && change.Write == nil {
			change.Undelivered = isUndelivered(p, *change)
			change.TriggersRollout = change.TriggersRollout || change.Undelivered
		}
	}
}

func predictRollout(p planner, change SecretChange) bool {
	if p.findRejection(change.App) != nil {
		return false
	}
	if rolls, isDecided := findRolloutDecision(p.deliveries, change.App); isDecided {
		return rolls
	}
	switch {
	case change.Action == ActionNoConfig:
		return p.predictsRollouts() && isInUse(p, change.App)
	case p.predictsRollouts() && p.Operation.Kind.WritesSecrets() && isFirstDelivery(p, change):
		workloads := p.Snapshot.ListObjects(
			workloadstate.ListWorkloadKinds()...) // an error only makes the prediction less exact
		return !slices.ContainsFunc(workloads.Objects, func(workload workloadstate.Object) bool {
			hash := workload.Annotations[p.Snapshot.Tenant.Names.Annotation]
			return hash == change.Injection.Hash && slices.Contains(workload.Secrets, change.Injection.Secret)
		})
	case change.Action == ActionCreate && p.Snapshot.State.Revisions.GetLatest().Apps[change.App] == change.Injection:
		return false // someone deleted the Secret
	default:
		return change.TriggersRollout
	}
}

// isInUse reports whether anything but a retained ReplicaSet or ControllerRevision refers to one of the app's Secrets.
func isInUse(p planner, app string) bool {
	return slices.ContainsFunc(p.getSecrets().List(app), func(observed *secret.Observed) bool {
		reference := p.Snapshot.GetReference(observed.Name)
		return reference.User != "" && !reference.Retained
	})
}

// findRolloutDecision combines the deliveries that can tell whether the app's pod template changes.
func findRolloutDecision(deliveries []Delivery, app string) (rolls, isDecided bool) {
	for _, delivery := range deliveries {
		decision, found := delivery.Rollouts[app]
		rolls, isDecided = rolls || decision, isDecided || found
	}
	return rolls, isDecided
}

// isFirstDelivery reports whether only the workloads can tell if the change's hash is deployed already.
func isFirstDelivery(p planner, change SecretChange) bool {
	hasNoSecret := p.getSecrets().GetCurrent(change.App) == nil && p.getSecrets().Get(change.Injection.Secret) == nil
	return hasNoSecret ||
		slices.ContainsFunc(p.deliveries, func(delivery Delivery) bool { return delivery.FirstDeliveries[change.App] })
}

// isUndelivered reports whether a delivery that this run does not update carries another injection. Where no delivery
// can be seen, the revisions tell.
func isUndelivered(p planner, change SecretChange) bool {
	for index, carried := range p.Snapshot.GetDeliveries() {
		injection := carried.Injections[change.App]
		if !p.deliveries[index].Deploys && injection.Hash != "" && injection != change.Injection {
			return true
		}
	}
	revisions := p.Snapshot.State.Revisions
	delivered, _ := revisions.FindLast(state.Revision.IsDelivered)
	return len(p.Snapshot.ListDelivered(change.App)) == 0 &&
		revisions.GetLatest().Apps[change.App] != delivered.Apps[change.App]
}
