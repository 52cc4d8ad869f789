package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

// secretPlanner caches what is the same for all of a tenant's apps.
type secretPlanner struct {
	*Input
	versionIDs    []string
	schemeChanged bool
	// differences is keyed by the old and the new hash.
	differences map[[2]string]document.Difference
}

func newSecretPlanner(in *Input) *secretPlanner {
	return &secretPlanner{Input: in, versionIDs: in.Desired.listVersionIDs(), schemeChanged: in.hasSchemeChanged(), differences: map[[2]string]document.Difference{}}
}

func (p *secretPlanner) planSecret(target Target) (SecretChange, error) {
	change := SecretChange{App: target.App, Injection: target.Injection, Action: ActionUnchanged}
	if target.Injection.Secret == "" {
		change.Action = ActionNoConfig
		return change, nil
	}
	hash, existing := target.Injection.Hash, p.Secrets.Get(target.Injection.Secret)
	if err := p.validateTarget(target, existing); err != nil {
		return change, err
	}
	current := cmp.Or(p.Secrets.GetCurrent(target.App), existing)
	if target.IsAdditional {
		current = existing
	}
	change.SecretIsCurrent = existing != nil && existing.Hash == hash && !existing.Terminating
	if change.Terminating = existing != nil && existing.Terminating; change.Terminating {
		return change, nil
	}
	// Returning to an older immutable Secret is also a write: it becomes the newest, and a concurrent prune fails its precondition.
	isNewValue := existing == nil || existing != current || cmp.Or(existing.RecordedHash, existing.Hash) != hash
	change.TriggersRollout = !target.IsAdditional && (isNewValue || p.schemeChanged)
	change.Action, change.Reason = p.selectAction(target, existing, isNewValue)
	if change.Action == ActionUnchanged {
		return change, nil
	}
	change.ReplacesSecret = existing == nil && current != nil && p.State.Revisions.GetLatest().Apps[target.App] != target.Injection && p.Policy.Goal != GoalRestore
	change.Difference = p.computeDifference(current, target)
	if p.isSkipped(target) {
		change.TriggersRollout, change.SkipReason = false, "the source was not saved after the Secret last changed"
	} else if p.Policy.WriteSecrets || slices.Contains(p.Policy.Recreate, target.Injection.Secret) {
		change.Write = p.newWrite(target, existing, change.Reason != ReasonMetadata || existing.RecordedHash != hash)
	}
	return change, nil
}

func (p *secretPlanner) selectAction(target Target, existing *secret.Observed, isNewValue bool) (Action, Reason) {
	switch hash := target.Injection.Hash; {
	case existing == nil:
		return ActionCreate, ""
	case existing.Tenant == "":
		return ActionUpdate, ReasonAdoption
	case isNewValue, existing.Hash != hash && p.schemeChanged:
		return ActionUpdate, ""
	case existing.Hash != hash:
		return ActionUpdate, ReasonDriftCorrection
	case existing.RecordedHash != hash || existing.HasLastAppliedCopy || !existing.HasMetadata(p.Desired.SecretMetadata):
		return ActionUpdate, ReasonMetadata
	case p.Policy.WriteSecrets && slices.ContainsFunc(p.Deliveries, func(d Delivery) bool { return d.FirstDeliveries[target.App] }):
		return ActionUpdate, ReasonReservation
	default:
		return ActionUnchanged, ""
	}
}

func (p *secretPlanner) newWrite(target Target, existing *secret.Observed, recordsHash bool) *secret.Write {
	write := &secret.Write{
		Name: target.Injection.Secret, Tenant: p.Subject.Tenant, App: target.App, Key: p.Desired.Config.Names.Key, Hash: target.Injection.Hash,
		Immutable: !p.isFixedName(target.App, target.Injection.Secret), Metadata: p.Desired.SecretMetadata,
	}
	if existing != nil {
		write.Precondition = existing.Precondition
	}
	// Running pods still read a former key during the rollout that a change of names.key starts, so it goes with the next value.
	if existing != nil && existing.Hash != "" && existing.Hash != write.Hash {
		for _, scheme := range p.ListFormerSchemes() {
			if slices.Contains(existing.OtherKeys, scheme.Key) {
				write.ObsoleteKeys = append(write.ObsoleteKeys, scheme.Key)
			}
		}
	}
	if !recordsHash {
		return write
	}
	write.HasHashLabel = write.Immutable && !p.isSuperseded(write.Hash)
	var previous time.Time
	if current := p.Secrets.GetCurrent(target.App); current != nil {
		previous = current.History.GetLatestTime()
	}
	write.Versions, write.Since = p.versionIDs, secret.NextTimestamp(previous, p.Now)
	if target.IsAdditional {
		write.Versions, write.Since = nil, cmp.Or(previous, write.Since).Add(-time.Millisecond)
	}
	return write
}

// computeDifference compares each pair of values once, because most apps share theirs.
func (p *secretPlanner) computeDifference(current *secret.Observed, target Target) document.Difference {
	key := [2]string{"", target.Injection.Hash}
	if current != nil {
		key[0] = current.Hash
	}
	difference, cached := p.differences[key]
	if cached || key[0] == key[1] {
		return difference
	}
	before, hasBefore := p.findValue(key[0], payload.Payload{})
	if after, hasAfter := p.findValue(key[1], target.Value.Payload); hasBefore && hasAfter {
		difference = document.DiffPayloads(before, after)
	}
	p.differences[key] = difference
	return difference
}

// findValue returns known if it is not empty, and otherwise the payload of a Secret with the hash. The empty hash has the empty value.
func (in *Input) findValue(hash string, known payload.Payload) (payload.Payload, bool) {
	if hash == "" || !known.IsEmpty() {
		return known, true
	}
	if observed := in.Secrets.FindValue(hash); observed != nil {
		return observed.Value, true
	}
	return known, false
}

// validateTarget rejects a name that is invalid, or that the tenant may not write.
func (p *secretPlanner) validateTarget(target Target, existing *secret.Observed) error {
	switch name := target.Injection.Secret; {
	case existing == nil && len(validation.IsDNS1123Subdomain(name)) > 0:
		return usererror.New("%q cannot be the name of a Secret", name).
			Hint("shorten names.secret or the app's name: a name has at most %d characters", validation.DNS1123SubdomainMaxLength)
	case existing == nil:
		return nil
	case existing.Controller != "":
		return usererror.New("Secret %s is controlled by %s, which would undo any change", name, existing.Controller).
			Hint("delete the controlling object with --cascade=orphan, which keeps the Secret, then rerun with --adopt")
	case existing.Tenant != "" && (existing.Tenant != p.Subject.Tenant || existing.App != target.App):
		return usererror.New("Secret %s belongs to app %q of tenant %q", name, existing.App, existing.Tenant).
			Hint("give the tenants separate namespaces, or set a names.secret under which they do not collide")
	case existing.Tenant == "" && !p.Policy.Adopt:
		return usererror.New("Secret %s exists and is not managed by tiersecret", name).
			Hint("adopt it with --adopt; `diff --adopt` shows what that would change")
	case existing.Immutable && existing.Hash != target.Injection.Hash && !existing.Terminating:
		return usererror.New("Secret %s is immutable and holds another value", name).
			Hint("delete it, then rerun; if tiersecret created it, first exempt it from the mutating admission webhook or policy that changed its data")
	default:
		return p.validateOtherKeys(target, existing)
	}
}

// validateOtherKeys rejects a change to envFrom in a Secret with unmanaged keys, which would become variables or be lost.
func (p *secretPlanner) validateOtherKeys(target Target, existing *secret.Observed) error {
	projection := target.Value.Projection
	if !projection.UsesEnvFrom() {
		return nil
	}
	unmanaged := *existing
	unmanaged.OtherKeys = slices.DeleteFunc(slices.Clone(existing.OtherKeys), func(key string) bool { return slices.Contains(projection.Variables, key) })
	if !unmanaged.HasUnmanagedKeys(p.Secrets.schemes) {
		return nil
	}
	return usererror.New("Secret %s has the other data keys %s, and with format env it can have only the variables of %s", existing.Name, formatList(unmanaged.OtherKeys), target.App).
		Hint("add them to the tenant's document, or move them into another Secret")
}
