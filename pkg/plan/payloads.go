package plan

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// Payloads is the secret data that applying a plan needs, and that the plan itself must not contain.
type Payloads struct {
	// Values is keyed by hash.
	Values map[string]payload.Payload
	// Existing has the Secrets that the plan updates, by name.
	Existing map[string]*secret.Observed
}

// CollectPayloads returns what the writes of p need, so that the rest of the input can be garbage collected.
func CollectPayloads(s *snapshot.Snapshot, resolution resolve.Resolution, p Plan) Payloads {
	payloads := Payloads{Values: map[string]payload.Payload{}, Existing: map[string]*secret.Observed{}}
	for _, change := range p.Secrets {
		if change.Write == nil {
			continue
		}
		payloads.Existing[change.Write.Name] = s.Secrets.Get(change.Write.Name)
		if value := resolution.Values[change.App]; value.Hash == change.Write.Hash && !value.IsEmpty() {
			payloads.Values[value.Hash] = value.Payload
		}
	}
	for _, live := range resolution.LiveValues {
		payloads.Values[live.Value.Hash] = live.Value.Payload
	}
	return payloads
}

// ListOverwritten returns the values that writes in place replace, by hash. No Secret retains them afterwards.
func (p Payloads) ListOverwritten() map[string]payload.Payload {
	overwritten := map[string]payload.Payload{}
	for _, existing := range p.Existing {
		if existing != nil && existing.HasPayload() && !existing.Immutable && existing.Hash != "" {
			overwritten[existing.Hash] = existing.Value
		}
	}
	return overwritten
}
