package observe

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Fleet reads the other tenants' states at most once, and only for a decision that asks for them.
type Fleet struct {
	Tenants config.TenantSelector
	result  parallel.Memo[struct{}, *snapshot.Fleet]
}

// ReadStates returns what extract keeps of each tenant's state, because a fleet's are large, and each tenant's error.
// A state that cannot be read counts as the zero value.
func ReadStates[T any](
	ctx context.Context,
	clusters *cluster.Pool,
	tenants []config.Tenant,
	extract func(state.State) T,
) ([]T, []error) {
	extracts := make([]T, len(tenants))
	errs := parallel.Each(cluster.MaxInFlight, tenants, func(index int, tenant config.Tenant) error {
		client, err := clusters.GetClient(tenant.Context)
		if err != nil {
			return err
		}
		observed, err := client.GetState(ctx, tenant.Namespace, tenant.Name)
		extracts[index] = extract(observed.State)
		return err
	})
	return extracts, errs
}

// read returns a result that is not nil, though f may be.
func (f *Fleet) read(ctx context.Context, clusters *cluster.Pool) (*snapshot.Fleet, error) {
	if f == nil {
		return &snapshot.Fleet{}, nil
	}
	return f.result.Get(struct{}{}, func() (*snapshot.Fleet, error) {
		tenants, err := f.Tenants.ListAll()
		getWave := func(tenant config.Tenant) int { return cmp.Or(tenant.Wave, &config.Wave{}).Number }
		slices.SortStableFunc(tenants, func(a, b config.Tenant) int { return cmp.Compare(getWave(b), getWave(a)) })
		members, errs := ReadStates(ctx, clusters, tenants, func(s state.State) snapshot.FleetMember {
			return snapshot.FleetMember{Holds: s.Holds, Progress: s.Progress}
		})
		for index, tenant := range tenants {
			members[index].Tenant = tenant.Name
		}
		return &snapshot.Fleet{Members: members, Err: cmp.Or(errs...)}, cmp.Or(err, ctx.Err())
	})
}
