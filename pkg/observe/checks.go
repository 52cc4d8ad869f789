package observe

import (
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// maxConcurrentTenantReads is how many other tenants a check reads at once.
const maxConcurrentTenantReads = 16

func (e extension) readRules() {
	files := listDistinct(e.request.Rules)
	e.next.Details.Rules = extendMap(e.previous.Details.Rules, files, func(index int) (loaded snapshot.LoadedRules) {
		loaded.Schema, loaded.Metadata, loaded.Err = e.Loader.observer.rules.Load(files[index], e.Tenant.ConfigPath)
		return loaded
	})
}

// readForChecks reads the rule files and the other tenants.
func (e extension) readForChecks(ctx context.Context) error {
	e.readRules()
	return e.readFleetValues(ctx)
}

func (e extension) readFleetValues(ctx context.Context) error {
	queries := e.request.FleetValues
	if len(queries) == 0 {
		return nil
	}
	results, err := parallel.Map(len(queries), queries, func(query check.FleetQuery) (check.FleetValues, error) {
		if query.Origin == check.FromCluster && e.Operation.Offline {
			return check.FleetValues{}, nil
		}
		return e.Loader.fleetValues.Get(query, func() (check.FleetValues, error) {
			return e.Loader.indexFleet(ctx, query), ctx.Err()
		})
	})
	e.next.Details.FleetValues = extendMap(e.previous.Details.FleetValues, queries, func(index int) check.FleetValues {
		return results[index]
	})
	return err
}

func (l *Loader) indexFleet(ctx context.Context, query check.FleetQuery) check.FleetValues {
	values := check.FleetValues{Index: &profile.Index{}, Errors: map[string]error{}}
	tenants, err := l.observer.listTenants(query.Scope)
	if err != nil {
		values.Errors[""] = err
		return values
	}
	readProfile := l.readSourceProfile
	if query.Origin == check.FromCluster {
		readProfile = l.readClusterProfile
	}
	errs := parallel.Each(maxConcurrentTenantReads, tenants, func(_ int, tenant config.Tenant) error {
		summary, err := readProfile(ctx, tenant)
		if summary != nil {
			values.Index.Add(summary)
		}
		return err
	})
	for index, err := range errs {
		if err != nil {
			values.Errors[tenants[index].Name] = err
		}
	}
	return values
}

func (o *Observer) listTenants(scope check.Scope) ([]config.Tenant, error) {
	if o.NewSelector == nil {
		return nil, errors.New("the list of tenants is unknown")
	}
	if scope == check.ScopeAll {
		return o.NewSelector().ListAll()
	}
	tenants, err := o.NewSelector().ListSelected()
	if len(tenants) < check.MinRunSize {
		return nil, err
	}
	return tenants, err
}

// readSourceProfile returns nil for a tenant whose sources are absent or invalid, because it can deliver no edit.
func (l *Loader) readSourceProfile(ctx context.Context, tenant config.Tenant) (*profile.Profile, error) {
	tenant.Tiers = slices.DeleteFunc(slices.Clone(tenant.Tiers), func(tier config.Tier) bool {
		return tier.MountPaths != nil
	})
	tiers := l.ReadTiers(ctx, tenant)
	if errors.Is(tiers.Err(), source.ErrNotFound) {
		return nil, nil
	}
	if err := tiers.Err(); err != nil {
		return nil, err
	}
	stack := (&snapshot.Snapshot{Tenant: tenant, Apps: tenant.Apps}).BuildStack(tiers, operation.Operation{})
	if !stack.HasParsed() {
		return nil, nil
	}
	if stack.Apps == nil { // the tenant's repository may not be at hand
		stack.Apps = append(stack.ListNamedApps(), document.UnnamedApp)
	}
	return profile.FromStack(tenant.GetMatcher(), stack, func(string) (none document.PublicKeys) { return none }), nil
}

func (l *Loader) readClusterProfile(ctx context.Context, tenant config.Tenant) (*profile.Profile, error) {
	c, s := &Connection{Tenant: tenant, clusters: l.observer.Clusters}, &snapshot.Snapshot{}
	if err := c.readSecrets(ctx, s); err != nil {
		return nil, err
	}
	return readCurrentValues(ctx, c.client, tenant, s)
}

// readCurrentValues downloads one Secret for each distinct value.
func readCurrentValues(
	ctx context.Context,
	client *cluster.Client,
	tenant config.Tenant,
	s *snapshot.Snapshot,
) (*profile.Profile, error) {
	apps := slices.DeleteFunc(s.Secrets.ListApps(), func(app string) bool {
		return slices.Contains(s.State.FormerApps, app)
	})
	groups := grouping.ByKey(apps, func(app string) string { return s.Secrets.GetCurrent(app).Hash })
	var names []string
	for _, group := range groups {
		if current := s.Secrets.GetCurrent(group[0]); !current.HasPayload() {
			names = append(names, current.Name)
		}
	}
	found, err := client.GetSecrets(ctx, tenant.Namespace, names, tenant.Names.Key)
	if err != nil {
		return nil, err
	}
	summary, inventory := profile.New(tenant.GetMatcher()), s.Secrets.Replace(names, found)
	for _, group := range groups {
		if current := inventory.GetCurrent(group[0]); current != nil {
			value := document.BindValue(document.Value{Payload: current.Value}, nil)
			summary.AddValue(group, value, document.PublicKeys{})
		}
	}
	return summary, nil
}
