package plan

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

// Payloads is the secret data that applying a plan needs, and that the plan itself must not contain.
type Payloads struct {
	// Values is keyed by hash.
	Values map[string]payload.Payload
	// Existing has the Secrets that the plan updates, by name.
	Existing map[string]*secret.Observed
}

// CollectPayloads returns what the writes of p need, so that the rest of the input can be garbage collected.
func (in *Input) CollectPayloads(p Plan) Payloads {
	payloads := Payloads{Values: map[string]payload.Payload{}, Existing: map[string]*secret.Observed{}}
	for _, change := range p.Secrets {
		if change.Write != nil {
			payloads.Existing[change.Write.Name] = in.Secrets.Get(change.Write.Name)
			if value := in.Desired.Values[change.App]; value.Hash == change.Write.Hash && !value.IsEmpty() {
				payloads.Values[value.Hash] = value.Payload
			}
		}
	}
	for _, target := range in.Desired.AdditionalTargets {
		if !target.Value.IsEmpty() {
			payloads.Values[target.Value.Hash] = target.Value.Payload
		}
	}
	return payloads
}
