package inspect

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// SelectSharedChange returns the source version whose change a rollback of several tenants takes back: the latest
// change of tier or, if that is empty, the shared change that is every tenant's latest.
func (i *Inspector) SelectSharedChange(
	ctx context.Context,
	tenants []config.Tenant,
	tier string,
) (source.Version, error) {
	getRevisions := func(s state.State) state.Revisions { return s.Revisions }
	histories, errs := observe.ReadStates(ctx, i.Observer.Clusters, tenants, getRevisions)
	// With a tier, a tenant that cannot be read fails by itself, and does not delay the others' rollback.
	if err := cmp.Or(errs...); err != nil && (tier == "" || !slices.Contains(errs, nil)) {
		return source.Version{}, err
	}
	fleet := make(map[string]state.Revisions, len(tenants))
	var names, sharedNames []string
	for index, tenant := range tenants {
		fleet[tenant.Name] = histories[index]
		for _, name := range histories[index].ListSourceNames() {
			names = append(names, name)
			isShared := func(settings config.Tier) bool {
				return settings.Shared && (settings.Path == name || settings.Ref.HasName(name))
			}
			if slices.ContainsFunc(tenant.Tiers, isShared) && !slices.Contains(sharedNames, name) {
				sharedNames = append(sharedNames, name)
			}
		}
	}
	if tier == "" {
		return resolve.SelectFleetChange(fleet, sharedNames)
	}
	ref, err := source.Parse(tier)
	if err != nil {
		return source.Version{}, usererror.New("--tier: %w", err)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if index := slices.IndexFunc(names, ref.HasName); index >= 0 && !slices.Contains(names, tier) {
		tier = names[index]
	}
	return resolve.SelectTierChange(fleet, names, tier)
}
