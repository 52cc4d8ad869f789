package pipeline

import (
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// addPublicValues gives each change of a preview the values of its public keys.
func addPublicValues(in plan.Input, computed *plan.Plan) {
	if !in.Operation.IsPreview() || len(in.Snapshot.Tenant.Checks.PublicKeys) == 0 {
		return
	}
	differences := map[string]*document.Difference{}
	for index := range computed.Secrets {
		change := &computed.Secrets[index]
		if len(change.Difference.Changes) == 0 {
			continue
		}
		var before document.Value
		if current := in.Snapshot.Secrets.GetCurrent(change.App); current != nil {
			before, _ = in.Snapshot.FindValue(current.Hash)
		}
		after, public := in.Resolution.Values[change.App], in.Snapshot.GetPublicKeys(change.App, in.Resolution.Tiers...)
		key := fmt.Sprint(before.Hash, " ", after.Hash, public.Rotating)
		if differences[key] == nil {
			differences[key] = new(public.AddValues(change.Difference, before.Payload, after.Payload))
		}
		change.PublicDifference = differences[key]
	}
}
