package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// planner computes one plan.
type planner struct {
	Input
	draft      Draft
	deliveries []Delivery
}

// Compute returns the plan, or the errors of every app that cannot be planned. It does not apply the guards of
// Validate. draft must be the result of Prepare, and deliveries the plans for its Specs.
func Compute(in Input, draft Draft, deliveries []Delivery) (Plan, error) {
	p := planner{Input: in, draft: draft, deliveries: deliveries}
	computed := Plan{
		Subject:    NewSubject(in.Snapshot.Snapshot, in.Operation, in.Resolution),
		Deliveries: p.describeDeliveries(),
	}
	secretPlanner := newSecretPlanner(p)
	var errs []error
	for _, desired := range slices.Concat(draft.DesiredSecrets, listLiveSecrets(in)) {
		change, err := secretPlanner.planSecret(desired)
		computed.Secrets, errs = append(computed.Secrets, change), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return Plan{}, err
	}
	appChanges := computed.Secrets[:len(draft.DesiredSecrets)]
	computed.Rejection = p.joinRejections(appChanges)
	predictRollouts(p, appChanges)
	computed.EnsureNamespace = in.Operation.CreateNamespace &&
		slices.ContainsFunc(computed.Secrets, func(change SecretChange) bool { return change.Action == ActionCreate })
	computed.ExpectedVersions = listExpectedVersions(in)
	computed.MayOverwriteNewerVersion = slices.ContainsFunc(appChanges, p.mayOverwriteNewerVersion)
	computed.State = planState(p, appChanges)
	next := in.Snapshot.State.State
	if computed.State != nil {
		next = computed.State.Next
	}
	computed.Latest, computed.Progress = next.Revisions.GetLatest(), describeProgress(in, next)
	computed.Orphans = planOrphans(p, computed.Secrets, computed.State)
	if in.Operation.Kind == operation.Offboard && !in.isPartial() {
		computed.StateDeletion = in.Snapshot.State.Precondition
	}
	computed.Warnings = p.listWarnings(appChanges)
	var err error
	computed.Basis, err = computeBasis(in, draft.DesiredSecrets)
	return computed, err
}

func listLiveSecrets(in Input) []DesiredSecret {
	var desiredSecrets []DesiredSecret
	for _, live := range in.Resolution.LiveValues {
		injection := naming.Injection{Secret: live.Secret, Hash: live.Value.Hash}
		desiredSecrets = append(
			desiredSecrets,
			DesiredSecret{App: live.App, Injection: injection, Value: live.Value, IsLive: true},
		)
	}
	return desiredSecrets
}

// describeDeliveries adds what each delivery carries to a plan that may be saved, or compared with a saved one.
func (p planner) describeDeliveries() []Delivery {
	isReviewed := p.Operation.Versions.Saved != nil || p.Operation.IsPreview() && p.Operation.Kind.WritesSecrets()
	if !isReviewed {
		return p.deliveries
	}
	described := slices.Clone(p.deliveries)
	for index := range described {
		if carried := p.listCarried(described[index]); carried != nil {
			described[index].Delivered = carried[index].Injections
		}
	}
	return described
}

// listCarried does not read a delivery that a writing run does not update.
func (p planner) listCarried(delivery Delivery) []snapshot.Delivery {
	if !delivery.Deploys && !p.Operation.IsPreview() {
		return nil
	}
	return p.Snapshot.GetDeliveries()
}

// listExpectedVersions returns the current version of each source that the plan's values depend on.
func listExpectedVersions(in Input) map[source.Ref]string {
	if in.Resolution.Tiers == nil || in.Operation.Versions.Saved != nil { // a saved plan applies at its own versions
		return nil
	}
	expected := map[source.Ref]string{}
	for _, tier := range in.Snapshot.GetTiers() {
		isDelivered := in.Resolution.DeliversEdits || tier.Config.Rotates && tier.Err == nil
		if isDelivered && tier.Config.Ref.IsMutable() {
			expected[tier.Config.Ref] = tier.Version.ID
		}
	}
	return expected
}

func (p planner) mayOverwriteNewerVersion(change SecretChange) bool {
	current := p.getSecrets().GetCurrent(change.App)
	return change.TriggersRollout && current != nil &&
		!slices.ContainsFunc(p.Resolution.Revision.Sources, func(version source.Version) bool {
			return version.CreatedAt.After(current.History.GetLatestTime())
		})
}

func (p planner) listWarnings(changes []SecretChange) []string {
	var warnings []string
	if p.draft.ConfigConflict != nil {
		warnings = append(warnings, p.draft.ConfigConflict.Error())
	}
	if name := findDroppedPublication(p.Input); name != "" && p.Operation.Lifts(operation.GuardConfig) {
		warnings = append(
			warnings,
			fmt.Sprintf("ConfigMap %s/%s is no longer updated: an Application that still reads it "+
				"will not roll out; delete it once none does", naming.PublishedNamespace, name),
		)
	}
	for _, delivery := range p.deliveries {
		warnings = append(warnings, delivery.Warnings...)
	}
	if listing := listFixedNameUsers(p.Input, changes); listing.IsForbidden {
		warnings = append(
			warnings,
			fmt.Sprintf("any workload outside an app's manifests that reads its fixed-name Secret "+
				"keeps the old value, and this run cannot check for one: %v", listing.Err),
		)
	}
	isUndelivered := writesSecret(changes) && !slices.ContainsFunc(p.deliveries, Delivery.HasChanges)
	if p.Operation.Kind == operation.Heal && isUndelivered {
		warnings = append(
			warnings,
			"a sync is due: crashing containers read the new value when they next restart, but their hash is still the old one",
		)
	}
	isOffboarded := p.Operation.Kind == operation.Offboard
	if isOffboarded && p.getSecrets().IsEmpty() && !slices.ContainsFunc(p.Snapshot.GetDeliveries(), hasInjections) {
		warnings = append(warnings, "found nothing of "+p.Snapshot.Tenant.Name+
			": check its name, -n and --context; a published ConfigMap is found only with --argocd")
	}
	return warnings
}

func hasInjections(delivery snapshot.Delivery) bool { return len(delivery.Injections) > 0 }

func writesSecret(changes []SecretChange) bool {
	return slices.ContainsFunc(changes, func(change SecretChange) bool { return change.Write != nil })
}
