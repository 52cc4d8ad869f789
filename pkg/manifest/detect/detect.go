// Package detect infers the layout of a repository, for the command init. It writes nothing in the repository.
package detect

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	// placeholderTenant is the tenant for the trial run if neither the user nor the repository names one.
	placeholderTenant = "example"
	maxAlternatives   = 5
)

// Proposal is a configuration that fits a repository.
type Proposal struct {
	// Tenant is the tenant whose files were inspected.
	Tenant string
	// AppPath is relative to the repository, with forward slashes. Alternatives are other patterns that match
	// workloads.
	AppPath      string
	Alternatives []string
	// Apps is nil unless all apps share AppPath.
	Apps         []string
	ExcludedApps []string
	// Workloads maps an app to its main workload, where that cannot be inferred from the app's name.
	Workloads map[string]string
	// Namespace is empty if the manifests agree with the default.
	Namespace string
	Results   []Result
}

// Result is the outcome of a trial injection of one app.
type Result struct {
	App     string
	Targets []workload.Target
	Note    string
	// Err is the reason why stamp would reject the app.
	Err error
}

// Inspect proposes a configuration for the repository in root, and tries it for each app. tenant may be empty.
func Inspect(ctx context.Context, root, tenant string, kustomizeFlags []string) (Proposal, error) {
	repo, err := appdir.OpenRepo(root)
	if err != nil {
		return Proposal{}, err
	}
	candidates := rankCandidates(findUnits(repo), tenant)
	if len(candidates) == 0 {
		return Proposal{}, usererror.New("found no workload, kustomization or chart in %s", repo.Root()).
			Hint("run init at the top of the repository that has the manifests")
	}
	best := candidates[0]
	proposal := Proposal{
		Tenant:    cmp.Or(tenant, best.tenant, placeholderTenant),
		AppPath:   best.pattern,
		Workloads: map[string]string{},
	}
	for _, other := range candidates[1:] {
		if len(proposal.Alternatives) >= maxAlternatives {
			break
		}
		isDistinct := !best.overlaps(other) && !slices.Contains(proposal.Alternatives, other.pattern)
		isPlausible := len(other.units) > 1 || !strings.Contains(other.pattern, appPlaceholder)
		if isDistinct && isPlausible {
			proposal.Alternatives = append(proposal.Alternatives, other.pattern)
		}
	}
	if !strings.Contains(best.pattern, appPlaceholder) {
		proposal.Apps = listSharingApps(best.units[0])
	}
	apps, err := proposal.discover(root)
	if err != nil {
		return Proposal{}, err
	}
	proposal.inferSettings(repo, apps)
	apps, err = proposal.discover(root)
	if err != nil {
		return Proposal{}, err
	}
	proposal.tryInjection(ctx, stamp.NewPlanner(repo.Root(), kustomizeFlags), apps)
	return proposal, ctx.Err()
}

func (p *Proposal) discover(root string) ([]appdir.App, error) {
	layout := appdir.Layout{
		Tenant:       p.Tenant,
		BaseDir:      root,
		AppPath:      filepath.Join(root, strings.ReplaceAll(p.AppPath, tenantPlaceholder, p.Tenant)),
		Apps:         p.Apps,
		ExcludedApps: p.ExcludedApps,
		Overrides:    map[string]appdir.Override{},
	}
	for app, name := range p.Workloads {
		layout.Overrides[app] = appdir.Override{Workload: name}
	}
	return layout.Discover()
}

// inferSettings excludes the apps that are only infrastructure, selects a sole service beside its database, and sets
// the namespace.
func (p *Proposal) inferSettings(repo *appdir.Repo, apps []appdir.App) {
	var namespaces []string
	for _, app := range apps {
		source, err := repo.Locate(app)
		if err != nil || source.Kind == appdir.KindHelm {
			continue // tryInjection reports an error, and builds a chart
		}
		workloads, _ := stamp.ListWorkloads(repo, source)
		services := listServices(workloads)
		for _, w := range services {
			namespaces = append(namespaces, w.Namespace.Text())
		}
		_, selectionErr := workload.Request{
			App:    app.Name,
			Tenant: p.Tenant,
		}.ListTargets(
			workload.Inventory{Workloads: workloads},
		)
		switch {
		case p.Apps != nil:
		case len(workloads) > 0 &&
			!slices.ContainsFunc(workloads, func(w workload.Workload) bool { return !isInfrastructure(w) }):
			p.ExcludedApps = append(p.ExcludedApps, app.Name)
		case selectionErr != nil && len(services) == 1:
			p.Workloads[app.Name] = services[0].Name
		}
	}
	p.inferNamespace(namespaces)
}

// inferNamespace takes the namespace of each service, which may be empty.
// It sets the only one, if at least half of the services name it.
func (p *Proposal) inferNamespace(namespaces []string) {
	named := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool { return name == "" })
	if 2*len(named) < len(namespaces) || len(slices.Compact(named)) != 1 || named[0] == p.Tenant {
		return
	}
	p.Namespace = named[0]
	if strings.Contains(p.AppPath, tenantPlaceholder) {
		p.Namespace = strings.Replace(p.Namespace, p.Tenant, tenantPlaceholder, 1)
	}
}

func (p *Proposal) tryInjection(ctx context.Context, planner *stamp.Planner, apps []appdir.App) {
	scheme := naming.NewDefaultScheme()
	hash := strings.Repeat("0", 64)
	namespace := strings.ReplaceAll(cmp.Or(p.Namespace, tenantPlaceholder), tenantPlaceholder, p.Tenant)
	var requests []appdir.Request
	for _, app := range apps {
		spec := naming.InjectionSpec{Scheme: scheme, Tenant: p.Tenant, Namespace: namespace, App: app.Name}
		if !app.IsExcluded {
			spec.Secret = scheme.FormatImmutableName(p.Tenant, app.Name, hash)
			spec.Hash = hash
		}
		// Adopt, because an existing injection can belong to a tenant that init was not given.
		requests = append(requests, appdir.Request{App: app, Spec: spec, Adopt: true})
	}
	edits, errs := planner.Plan(ctx, requests)
	for i, app := range apps {
		result := Result{App: app.Name, Targets: edits[i].Targets, Note: edits[i].Note, Err: errs[i]}
		if app.IsExcluded {
			result.Note = "excluded: it runs only infrastructure images"
		}
		p.Results = append(p.Results, result)
	}
}
