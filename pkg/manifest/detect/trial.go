package detect

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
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
	// ReportProgress may be nil. It is called whenever a tenant has been planned.
	ReportProgress func(doneCount, totalCount int)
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
	resultsByTenant := make([][]Result, len(tenants))
	work := func(index int, tenant config.Tenant) (err error) {
		resultsByTenant[index], err = planTenant(ctx, planner, tenant)
		return err
	}
	errs := parallel.EachWithProgress(ctx, runtime.GOMAXPROCS(0), tenants, t.ReportProgress, work)
	for index, err := range errs {
		if err != nil && index == 0 {
			return nil, err
		} else if err != nil {
			resultsByTenant[index] = []Result{{Tenant: tenants[index].Name, Err: err}}
		}
	}
	return slices.Concat(resultsByTenant...), ctx.Err()
}

// planTenant returns an error if the tenant's apps cannot be listed.
func planTenant(ctx context.Context, planner *stamp.Planner, tenant config.Tenant) ([]Result, error) {
	apps, err := tenant.Layout.Discover()
	if err != nil {
		return nil, err
	}
	var requests []appdir.Request
	for _, app := range apps {
		if !app.IsExcluded && (tenant.Apps == nil || slices.Contains(tenant.Apps, app.Name)) {
			// Adopt, because an existing injection can belong to a tenant that init was not given.
			requests = append(requests, appdir.Request{App: app, Spec: newTrialSpec(tenant, app.Name), Adopt: true})
		}
	}
	edits, errs := planner.Plan(ctx, requests)
	results := make([]Result, len(requests))
	for index, request := range requests {
		edit := edits[index]
		results[index] = Result{tenant.Name, request.App.Name, edit.Targets, edit.Note, errs[index], request}
	}
	return results, nil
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
