package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

// secretPlanner caches what is the same for all of a tenant's apps.
type secretPlanner struct {
	planner
	versionLabels []string
	schemeChanged bool
	// differences is keyed by the old and the new hash.
	differences map[[2]string]document.Difference
}

func newSecretPlanner(p planner) *secretPlanner {
	secrets := &secretPlanner{
		planner:       p,
		schemeChanged: hasSchemeChanged(p.Input, p.draft),
		differences:   map[[2]string]document.Difference{},
	}
	for _, version := range p.Resolution.Revision.Sources {
		secrets.versionLabels = append(secrets.versionLabels, version.GetLabel())
	}
	return secrets
}

func (p *secretPlanner) planSecret(desired DesiredSecret) (SecretChange, error) {
	change := SecretChange{App: desired.App, Injection: desired.Injection, Action: ActionUnchanged}
	if desired.Injection.Secret == "" {
		change.Action = ActionNoConfig
		return change, nil
	}
	hash, existing := desired.Injection.Hash, p.getSecrets().Get(desired.Injection.Secret)
	if err := validateDesiredSecret(p.Input, desired, existing); err != nil {
		return change, err
	}
	if existing != nil && existing.Terminating {
		change.Terminating = true
		return change, nil
	}
	current := cmp.Or(p.getSecrets().GetCurrent(desired.App), existing)
	if desired.IsLive {
		current = existing
	}
	change.SecretIsCurrent = existing != nil && existing.Hash == hash
	// Returning to an older immutable Secret is also a write: it becomes the newest, and a concurrent prune fails its
	// precondition.
	isNewValue := existing == nil || existing != current || cmp.Or(existing.RecordedHash, existing.Hash) != hash
	change.TriggersRollout = !desired.IsLive && (isNewValue || p.schemeChanged)
	change.Action, change.Reason = p.selectAction(desired, existing, isNewValue)
	if change.Action == ActionUnchanged {
		return change, nil
	}
	isRecreated := p.Snapshot.State.Revisions.GetLatest().Apps[desired.App] == desired.Injection ||
		p.Operation.Kind == operation.Restore
	change.ReplacesSecret = existing == nil && current != nil && !isRecreated
	change.Difference = p.computeDifference(current, desired)
	switch {
	case isSkipped(p.Input, desired):
		change.TriggersRollout, change.SkipReason = false, "the source was not saved after the Secret last changed"
	case p.findRejection(desired.App) != nil:
		change.TriggersRollout, change.SkipReason = false, rejectionSkipReason
	case p.mayWrite(desired):
		change.Write = p.newWrite(desired, existing, change.Reason != ReasonMetadata || existing.RecordedHash != hash)
	}
	return change, nil
}

func (p *secretPlanner) mayWrite(desired DesiredSecret) bool {
	retry := p.Operation.Retry
	return p.Operation.Kind.WritesSecrets() ||
		retry != nil && slices.Contains(retry.DeletedSecrets, desired.Injection.Secret)
}

func (p *secretPlanner) selectAction(
	desired DesiredSecret,
	existing *secret.Observed,
	isNewValue bool,
) (Action, Reason) {
	isFirstDelivery := func(delivery Delivery) bool { return delivery.FirstDeliveries[desired.App] }
	switch hash := desired.Injection.Hash; {
	case existing == nil:
		return ActionCreate, ""
	case existing.Tenant == "":
		return ActionUpdate, ReasonAdoption
	case isNewValue, existing.Hash != hash && p.schemeChanged:
		return ActionUpdate, ""
	case existing.Hash != hash:
		return ActionUpdate, ReasonDriftCorrection
	case existing.RecordedHash != hash || existing.HasLastAppliedCopy || !existing.HasMetadata(getCustomMetadata(p.Input)):
		return ActionUpdate, ReasonMetadata
	case p.Operation.Kind.WritesSecrets() && slices.ContainsFunc(p.deliveries, isFirstDelivery):
		return ActionUpdate, ReasonReservation
	default:
		return ActionUnchanged, ""
	}
}

func (p *secretPlanner) newWrite(desired DesiredSecret, existing *secret.Observed, recordsHash bool) *secret.Write {
	tenant := p.Snapshot.Tenant
	write := &secret.Write{
		Name:      desired.Injection.Secret,
		Tenant:    tenant.Name,
		App:       desired.App,
		Key:       tenant.Names.Key,
		Hash:      desired.Injection.Hash,
		Immutable: !p.isFixedName(desired.App, desired.Injection.Secret),
		Metadata:  getCustomMetadata(p.Input),
	}
	if existing != nil {
		write.Precondition = existing.Precondition
	}
	// Running pods still read a former key during the rollout that a change of names.key starts, so it goes with the
	// next value.
	if existing != nil && existing.Hash != "" && existing.Hash != write.Hash {
		for _, scheme := range p.Snapshot.ListFormerSchemes() {
			if slices.Contains(existing.OtherKeys, scheme.Key) {
				write.ObsoleteKeys = append(write.ObsoleteKeys, scheme.Key)
			}
		}
	}
	if !recordsHash {
		return write
	}
	var previous time.Time
	if current := p.getSecrets().GetCurrent(desired.App); current != nil {
		previous = current.History.GetLatestTime()
	}
	write.Basis = secret.Basis{Namespace: tenant.Namespace, Revision: p.Snapshot.State.Revisions.GetLatest().Number}
	write.Versions, write.Since = p.versionLabels, secret.NextTimestamp(previous, p.Snapshot.Now)
	if desired.IsLive {
		write.Versions, write.Since = nil, cmp.Or(previous, write.Since).Add(-time.Millisecond)
	}
	return write
}

// computeDifference compares each pair of values once, because most apps share theirs. An inspection shows none.
func (p *secretPlanner) computeDifference(current *secret.Observed, desired DesiredSecret) document.Difference {
	hashes := [2]string{"", desired.Injection.Hash}
	if current != nil {
		hashes[0] = current.Hash
	}
	difference, isCached := p.differences[hashes]
	if isCached || hashes[0] == hashes[1] || p.Operation.Kind == operation.Inspect {
		return difference
	}
	before, hasBefore := p.Snapshot.FindValue(hashes[0])
	after := desired.Value.Payload
	if after.IsEmpty() {
		after = findPayload(p.Input, desired.App, hashes[1])
	}
	if hasBefore && !after.IsEmpty() {
		difference = document.DiffPayloads(before.Payload, after)
	}
	p.differences[hashes] = difference
	return difference
}
