package inspect

import (
	"context"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
)

// ReadProfiles summarizes what each tenant's sources give its apps. It reads no cluster.
// The profiles are in the order of tenants, and omit each one whose Result has an error.
func (i *Inspector) ReadProfiles(
	ctx context.Context,
	tenants []config.Tenant,
	op operation.Operation,
) ([]*profile.Profile, []Result, error) {
	op.Offline = true
	var mutex sync.Mutex
	profilesByTenant := map[string]*profile.Profile{}
	results, err := i.inspectAll(ctx, "read", tenants, op, func(request observe.Request, result *Result) error {
		summary, err := i.readProfile(ctx, request, result)
		mutex.Lock()
		defer mutex.Unlock()
		profilesByTenant[request.Tenant.Name] = summary
		return err
	})
	var profiles []*profile.Profile
	for _, tenant := range tenants {
		if summary := profilesByTenant[tenant.Name]; summary != nil {
			profiles = append(profiles, summary)
		}
	}
	return profiles, results, err
}

func (i *Inspector) readProfile(
	ctx context.Context,
	request observe.Request,
	result *Result,
) (*profile.Profile, error) {
	run, stack, err := i.loadStack(ctx, request, result)
	if err != nil {
		return nil, err
	}
	if result.Subject.AppsFrom == "" {
		stack.Apps = append(listNamedApps(stack), document.UnnamedApp)
	}
	if err := stack.ListFindings().Err(); err != nil {
		return nil, err
	}
	stack.Apps = slices.DeleteFunc(slices.Clone(stack.Apps), func(app string) bool {
		return !request.Operation.Selects(app) || slices.Contains(request.Tenant.Layout.ExcludedApps, app)
	})
	getPublicKeys := func(app string) document.PublicKeys { return run.Snapshot.GetPublicKeys(app) }
	return profile.FromStack(request.Tenant.GetMatcher(), stack, getPublicKeys), nil
}
