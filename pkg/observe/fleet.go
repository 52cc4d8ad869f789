package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Fleet reads the other tenants' states at most once, and only for a decision that asks for them.
type Fleet struct {
	Tenants config.TenantSelector
	states  parallel.Memo[struct{}, []state.State]
}

// ReadStates returns each tenant's state and its error. keep selects the part to retain, because a fleet's are large.
func ReadStates(
	ctx context.Context,
	clusters *cluster.Pool,
	tenants []config.Tenant,
	keep func(state.State) state.State,
) ([]state.State, []error) {
	states := make([]state.State, len(tenants))
	errs := parallel.Each(cluster.MaxInFlight, tenants, func(index int, tenant config.Tenant) error {
		client, err := clusters.GetClient(tenant.Context)
		if err != nil {
			return err
		}
		observed, err := client.GetState(ctx, tenant.Namespace, tenant.Name)
		states[index] = keep(observed.State)
		return err
	})
	return states, errs
}

// ReadProgress returns each tenant's holds and progress, or the zero value where its state cannot be read.
func ReadProgress(ctx context.Context, clusters *cluster.Pool, tenants []config.Tenant) []state.State {
	states, _ := ReadStates(ctx, clusters, tenants, func(s state.State) state.State {
		return state.State{Holds: s.Holds, Progress: s.Progress}
	})
	return states
}

// getStates returns those of the last wave first. The result is not nil, though f may be.
func (f *Fleet) getStates(ctx context.Context, clusters *cluster.Pool) ([]state.State, error) {
	if f == nil {
		return []state.State{}, nil
	}
	return f.states.Get(struct{}{}, func() ([]state.State, error) {
		tenants, err := f.Tenants.ListAll()
		getWave := func(tenant config.Tenant) int { return cmp.Or(tenant.Rollout, &config.Rollout{}).Wave }
		slices.SortStableFunc(tenants, func(a, b config.Tenant) int { return cmp.Compare(getWave(b), getWave(a)) })
		return ReadProgress(ctx, clusters, tenants), cmp.Or(err, ctx.Err())
	})
}
