package verify

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

// TenantApp is an app that is about to change.
type TenantApp struct {
	Tenant *config.Tenant
	App    string
}

// ListFailingChecks runs each of checks once before a change. For each of apps it returns the names of those that
// fail, or whose result is unknown. No data is no failure, because a series of errors often starts with the first one.
func ListFailingChecks(
	ctx context.Context,
	checker Checker,
	checks []config.HealthCheck,
	apps []TenantApp,
) ([][]string, error) {
	outcomes, err := parallel.Map(len(checks), checks, func(check config.HealthCheck) ([]Outcome, error) {
		return runForApps(ctx, checker, check, apps)
	})
	if err != nil {
		return nil, err
	}
	names := make([][]string, len(apps))
	for checkIndex, check := range checks {
		for index, outcome := range outcomes[checkIndex] {
			if outcome != OutcomePassed && outcome != OutcomeNoData {
				names[index] = append(names[index], check.Name)
			}
		}
	}
	return names, ctx.Err()
}

// runForApps starts no more runs once MaxConcurrentRuns of them have timed out in a row, because a server that does
// not respond would otherwise delay a fleet's delivery by hours.
func runForApps(ctx context.Context, checker Checker, check config.HealthCheck, apps []TenantApp) ([]Outcome, error) {
	scopes := listScopes(check, apps)
	var timeoutCount atomic.Int32
	samples, err := parallel.Map(MaxConcurrentRuns, scopes, func(scope config.CheckScope) (Sample, error) {
		if timeoutCount.Load() >= MaxConcurrentRuns {
			return Sample{Outcome: OutcomeTimedOut}, nil
		}
		sample := checker.Run(ctx, check, scope)
		if sample.Outcome == OutcomeTimedOut {
			timeoutCount.Add(1)
		} else {
			timeoutCount.Store(0)
		}
		return sample, nil
	})
	outcomesByScope := make(map[config.CheckScope]Outcome, len(scopes))
	for index, scope := range scopes {
		outcomesByScope[scope] = samples[index].Outcome
	}
	outcomes := make([]Outcome, len(apps))
	for index, app := range apps {
		outcomes[index] = outcomesByScope[check.GetScope(*app.Tenant, app.App)]
	}
	return outcomes, err
}

// listScopes returns each scope once. It alternates between the tenants, so that one tenant's timeouts are not
// consecutive.
func listScopes(check config.HealthCheck, apps []TenantApp) []config.CheckScope {
	var scopes []config.CheckScope
	indexesInTenant, scopeCounts := map[config.CheckScope]int{}, map[string]int{}
	for _, app := range apps {
		scope := check.GetScope(*app.Tenant, app.App)
		if _, isListed := indexesInTenant[scope]; !isListed {
			scopes, indexesInTenant[scope] = append(scopes, scope), scopeCounts[scope.Tenant]
			scopeCounts[scope.Tenant]++
		}
	}
	slices.SortStableFunc(scopes, func(a, b config.CheckScope) int { return indexesInTenant[a] - indexesInTenant[b] })
	return scopes
}
