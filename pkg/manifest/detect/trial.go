package detect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Trial plans an injection of each app of some tenants as stamp would, with its builds, and discards the edits.
type Trial struct {
	// Root is the repository's directory.
	Root           string
	Config         *config.File
	Tenants        []string
	KustomizeFlags []string
}

// Result is the outcome of a trial for one app of one tenant.
type Result struct {
	Tenant string
	// App is empty if the tenant's apps cannot be listed.
	App     string
	Targets []workload.Target
	Note    string
	// Err is the reason why stamp would reject the app.
	Err error

	request appdir.Request
}

// selectTenants returns the settings of the tenants, in the order of names.
func selectTenants(file *config.File, names []string) ([]config.Tenant, error) {
	tenants, err := file.Select(config.Selection{Names: names}, config.Flags{})
	slices.SortFunc(tenants, func(a, b config.Tenant) int {
		return slices.Index(names, a.Name) - slices.Index(names, b.Name)
	})
	return tenants, err
}

// Run returns the results in the order of Tenants, without excluded apps. It writes nothing in the repository.
func (t Trial) Run(ctx context.Context) ([]Result, error) {
	tenants, err := selectTenants(t.Config, t.Tenants)
	if err != nil {
		return nil, err
	}
	planner := stamp.NewPlanner(t.Root, t.KustomizeFlags)
	var results []Result
	for _, tenant := range tenants {
		apps, err := tenant.Layout.Discover()
		if err != nil && tenant.Name == t.Tenants[0] {
			return nil, err
		} else if err != nil {
			results = append(results, Result{Tenant: tenant.Name, Err: err})
			continue
		}
		var requests []appdir.Request
		for _, app := range apps {
			if !app.IsExcluded && (tenant.Apps == nil || slices.Contains(tenant.Apps, app.Name)) {
				// Adopt, because an existing injection can belong to a tenant that init was not given.
				requests = append(requests, appdir.Request{App: app, Spec: newTrialSpec(tenant, app.Name), Adopt: true})
			}
		}
		edits, errs := planner.Plan(ctx, requests)
		for index, edit := range edits {
			request := requests[index]
			results = append(
				results,
				Result{tenant.Name, request.App.Name, edit.Targets, edit.Note, errs[index], request},
			)
		}
	}
	return results, ctx.Err()
}

// newTrialSpec returns an injection in the app's configured format, for a value that no Secret has.
func newTrialSpec(tenant config.Tenant, app string) naming.InjectionSpec {
	override := tenant.AppOverrides[app]
	spec := naming.InjectionSpec{
		Scheme:    tenant.Names,
		Tenant:    tenant.Name,
		Namespace: tenant.Namespace,
		App:       app,
		Secret:    tenant.Names.FormatFixedName(tenant.Name, app),
		Hash:      strings.Repeat("0", 64),
	}
	if override.Immutable == nil && tenant.Immutable || override.Immutable != nil && *override.Immutable {
		spec.Secret = tenant.Names.FormatImmutableName(tenant.Name, app, spec.Hash)
	}
	spec.Projection.AppFormat = tenant.Formats.GetAppFormat(app)
	spec.Projection.Files = slices.Sorted(maps.Keys(override.Files))
	if spec.Projection.Format == naming.FormatEnv {
		spec.Projection.Variables = []string{"TIERSECRET_TRIAL"}
	}
	return spec
}

// JoinChartErrors returns the errors of the charts that do not build, or nil.
func JoinChartErrors(results []Result) error {
	var errs []error
	for _, result := range results {
		isRepeated := func(other error) bool { return other.Error() == result.Err.Error() }
		if errors.Is(result.Err, render.ErrChartBuild) && !slices.ContainsFunc(errs, isRepeated) {
			errs = append(errs, result.Err)
		}
	}
	return errors.Join(errs...)
}
