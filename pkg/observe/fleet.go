package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/desired"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Fleet tells a tenant that is new to a shared source which version of it has passed the waves.
// It reads the other tenants' states at most once, and only for such a tenant.
type Fleet struct {
	// Select returns all tenants.
	Select func() ([]config.Tenant, error)

	states parallel.Memo[struct{}, []state.State]
}

// ReadProgress returns each tenant's holds and progress, or the zero value where its state cannot be read.
func ReadProgress(ctx context.Context, clusters *cluster.Pool, tenants []config.Tenant) []state.State {
	states, _ := parallel.Map(cluster.MaxInFlight, tenants, func(tenant config.Tenant) (state.State, error) {
		client, err := clusters.GetClient(tenant.Context)
		if err != nil {
			return state.State{}, err
		}
		observed, err := client.GetState(ctx, tenant.Namespace, tenant.Name)
		return state.State{Holds: observed.Holds, Progress: observed.Progress}, err
	})
	return states
}

// findInitialVersion returns the version that the tenant of the latest wave is on. If none has a record, it returns newest.
func (o *observation) findInitialVersion(ctx context.Context, tier desired.Tier, newest string) (string, error) {
	fleet := o.Versions.Fleet
	if fleet == nil {
		return newest, nil
	}
	states, err := fleet.states.Get(struct{}{}, func() ([]state.State, error) {
		tenants, err := fleet.Select()
		slices.SortStableFunc(tenants, func(a, b config.Tenant) int {
			return cmp.Compare(cmp.Or(b.Rollout, &config.Rollout{}).Wave, cmp.Or(a.Rollout, &config.Rollout{}).Wave)
		})
		return ReadProgress(ctx, o.clusters, tenants), cmp.Or(err, ctx.Err())
	})
	for _, other := range states {
		if recorded, isRecorded := other.Progress.SharedVersions.Find(tier.Identity); isRecorded && !other.Progress.IsDeploying() {
			return recorded.Version, err
		}
		if hold, _ := other.Holds.FindSourceHold(tier.Identity); slices.Contains(hold.RejectedVersions, newest) {
			return hold.Version, err
		}
	}
	return newest, err
}
