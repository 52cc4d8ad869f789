package detect

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// inference completes a proposal with what the workloads of its apps show.
type inference struct {
	*survey
	proposal       *Proposal
	root           string
	kustomizeFlags []string
	builder        *render.Builder
	// isSettled has the apps whose settings an earlier tenant has determined.
	isSettled map[string]bool
}

// inspectedApp is an app of one tenant with its workloads.
type inspectedApp struct {
	appdir.App
	tenant    string
	source    appdir.Source
	workloads []workload.Workload
	// isKnown is false if the workloads could not be listed. The trial reports why.
	isKnown bool
}

func newInference(found *survey, proposal *Proposal, root string, kustomizeFlags []string) *inference {
	return &inference{found, proposal, root, kustomizeFlags, render.NewBuilder(), map[string]bool{}}
}

func (n *inference) run(ctx context.Context) error {
	proposal, appPath := n.proposal, pattern(n.proposal.AppPath)
	isShared := appPath != "" && !appPath.hasApp()
	neighbors := slices.Sorted(maps.Keys(proposal.Overrides))
	if isShared {
		proposal.Apps = append([]string{n.nameSharedPath()}, neighbors...)
	}
	file, err := proposal.ParseConfig(n.root)
	if err != nil {
		return err
	}
	tenants, err := selectTenants(file, proposal.ListTenants())
	if err != nil {
		return err
	}
	namespaces := map[string]string{}
	for index, tenant := range tenants {
		apps, err := n.inspectApps(ctx, tenant)
		if err != nil && index == 0 {
			return err
		}
		var serviceNamespaces []string
		for _, app := range apps {
			serviceNamespaces = append(serviceNamespaces, app.listNamespaces()...)
			if app.Selector.SharesManifests {
				proposal.Tenants[index].Apps = append(n.listSharingApps(*app), neighbors...)
			} else if !n.isSettled[app.Name] {
				n.inferSettings(*app)
			}
			n.isSettled[app.Name] = app.isKnown
		}
		if namespace := selectNamespace(serviceNamespaces); namespace != "" {
			namespaces[tenant.Name] = namespace
		}
	}
	proposal.setNamespaces(namespaces, len(tenants) > 1 || appPath.hasTenant())
	if isShared {
		proposal.mergeAppLists()
	}
	return nil
}

// nameSharedPath returns the name of the only app at a path without {app}, if its workload does not provide one.
func (n *inference) nameSharedPath() string {
	names := []string{path.Base(n.proposal.AppPath), "app"}
	index := slices.IndexFunc(n.units, func(u unit) bool { return u.path == n.proposal.AppPath && u.chart != nil })
	if index >= 0 {
		names = slices.Insert(names, 0, n.units[index].chart.Name)
	}
	return names[slices.IndexFunc(names, isValidName)]
}

// inspectApps builds only one of the releases that are needed for nothing but their namespace, unless that one names a
// namespace of its own. The trial builds them all.
func (n *inference) inspectApps(ctx context.Context, tenant config.Tenant) ([]*inspectedApp, error) {
	discovered, err := tenant.Layout.Discover()
	if err != nil {
		return nil, err
	}
	var apps, required, releases []*inspectedApp
	for _, found := range discovered {
		app := &inspectedApp{App: found, tenant: tenant.Name}
		apps = append(apps, app)
		app.source, err = n.repo.Locate(found)
		switch {
		case err != nil: // the trial reports it
		case app.source.Kind == appdir.KindHelm && n.isSettled[app.Name] && !app.Selector.SharesManifests:
			releases = append(releases, app)
		default:
			required = append(required, app)
		}
	}
	n.readWorkloads(ctx, required)
	if len(releases) == 0 {
		return apps, nil
	}
	sample, others := releases[0], releases[1:]
	n.readWorkloads(ctx, releases[:1])
	if !slices.Equal(slices.Compact(sample.listNamespaces()), []string{""}) {
		n.readWorkloads(ctx, others)
		return apps, nil
	}
	for _, app := range others {
		app.workloads, app.isKnown = sample.workloads, true
	}
	return apps, nil
}

func (n *inference) readWorkloads(ctx context.Context, apps []*inspectedApp) {
	parallel.Each(runtime.GOMAXPROCS(0), apps, func(_ int, app *inspectedApp) (err error) {
		app.workloads, err = n.listWorkloads(ctx, *app)
		app.isKnown = err == nil
		return nil
	})
}

// listWorkloads builds a chart, and a kustomization that is shared or has remote resources. The names are those without
// a kustomization's prefix and suffix.
func (n *inference) listWorkloads(ctx context.Context, app inspectedApp) ([]workload.Workload, error) {
	var scanned []workload.Workload
	if app.source.Kind == appdir.KindHelm && n.isDependency(app) {
		return nil, nil
	}
	if app.source.Kind != appdir.KindHelm {
		var err error
		scanned, err = stamp.ListWorkloads(n.repo, app.source)
		if app.source.Kind == appdir.KindPlain || len(scanned) > 0 && !app.Selector.SharesManifests {
			return scanned, err
		}
	}
	options := render.NewTrialOptions(app.App, app.tenant)
	options.KustomizeFlags = render.AddRequiredFlags(n.kustomizeFlags, n.repo, app.source)
	manifests, err := n.builder.Build(ctx, n.repo, app.source, options)
	if err != nil && len(scanned) > 0 {
		return scanned, nil
	}
	workloads := slices.Clone(manifests.Inventory().Workloads)
	for index, w := range workloads {
		if w.Alias != "" {
			workloads[index].Name = w.Alias
		}
	}
	return workloads, err
}

// isDependency reports whether the app's own directory is a library, or a chart that is deployed through another.
func (n *inference) isDependency(app inspectedApp) bool {
	isOwnChart := appdir.Contains(filepath.Clean(app.Path), app.source.Path)
	return isOwnChart && n.isIncluded[appdir.FormatRelative(n.repo.Root(), app.source.Path)]
}

// listNamespaces returns the namespace of each service, or "" for one that takes the Application's.
func (a inspectedApp) listNamespaces() []string {
	var namespaces []string
	for _, w := range listServices(a.workloads, a.source.Kind) {
		namespace := w.Namespace.Text()
		if a.source.Kind == appdir.KindHelm && namespace == a.tenant {
			namespace = ""
		}
		namespaces = append(namespaces, namespace)
	}
	return namespaces
}

// mergeAppLists makes the first tenant's apps the default, and keeps only the lists that differ from it.
// A directory without apps is no tenant.
func (p *Proposal) mergeAppLists() {
	p.Apps = p.Tenants[0].Apps
	p.Tenants = slices.DeleteFunc(p.Tenants, func(tenant TenantSettings) bool { return len(tenant.Apps) == 0 })
	for index, tenant := range p.Tenants {
		if slices.Equal(tenant.Apps, p.Apps) {
			p.Tenants[index].Apps = nil
		}
	}
}
