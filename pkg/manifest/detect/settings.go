package detect

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// inferSettings excludes an app that needs no Secret, and selects a workload that the app's name does not identify.
func (n *inference) inferSettings(app inspectedApp) {
	kind := app.source.Kind
	isApp := func(w workload.Workload) bool { return !isInfrastructure(w, kind) }
	switch {
	case !app.isKnown || app.IsExcluded:
		return
	case kind == appdir.KindHelm && n.isDependency(app):
		n.proposal.Exclusions[app.Name] = "its chart is a library, or a dependency of another chart"
		return
	case len(app.workloads) > 0 && !slices.ContainsFunc(app.workloads, isApp):
		n.proposal.Exclusions[app.Name] = "it runs only infrastructure images"
		return
	}
	n.addWorkloadKinds(app)
	services := listServices(app.workloads, kind)
	targets, err := n.newRequest(app, app.Name).ListTargets(workload.Inventory{Workloads: app.workloads})
	related := slices.DeleteFunc(slices.Clone(services), func(w workload.Workload) bool {
		return !workload.ContainsName(w.Name, app.Name)
	})
	switch {
	case err == nil && len(targets) > 0:
		n.selectContainer(app, app.Name)
	case err == nil:
	case len(services) == 1:
		n.selectWorkload(app, app.Name, services[0])
	case len(related) == 1:
		n.selectWorkload(app, app.Name, related[0])
	case len(services) > 1 && n.proposal.Overrides[app.Name].Path != "":
		n.proposal.Exclusions[app.Name] = "it has several services, and may be another way to deploy the other apps"
	case len(services) > 1 && n.proposal.AppPath != "":
		n.splitApp(app)
	}
}

func (n *inference) newRequest(app inspectedApp, name string) workload.Request {
	override := n.proposal.Overrides[name]
	selector := app.Selector
	selector.Workload = pattern(override.Workload).expand(name, app.tenant)
	selector.Container, selector.Kinds = override.Container, n.proposal.WorkloadKinds
	return workload.Request{App: name, Tenant: app.tenant, Selector: selector}
}

// addWorkloadKinds adds the kind of the app's only workload, or of the one with its name, if that is not built in.
func (n *inference) addWorkloadKinds(app inspectedApp) {
	for _, w := range app.workloads {
		kind, isAddable := w.SuggestKind()
		isMain := len(app.workloads) == 1 || w.Name == app.Name
		isCustom := strings.Contains(kind.Group, ".") // a ReplicaSet would not replace its pods
		if isAddable && isMain && isCustom && !slices.Contains(n.proposal.WorkloadKinds, kind) {
			n.proposal.WorkloadKinds = append(n.proposal.WorkloadKinds, kind)
		}
	}
}

// selectWorkload makes w the main workload of the app with this name, with an override unless it is that already.
func (n *inference) selectWorkload(app inspectedApp, name string, w workload.Workload) {
	isReleaseOfTenant := app.Selector.SharesManifests && app.source.Kind == appdir.KindHelm
	workloadName := w.Name
	if rest, hasTenant := strings.CutPrefix(w.Name, app.tenant); hasTenant && isReleaseOfTenant {
		workloadName = tenantPlaceholder + rest
	}
	override := n.proposal.Overrides[name]
	for _, setting := range []string{override.Workload, workloadName, w.Kind + "/" + workloadName} {
		override.Workload = setting
		n.proposal.Overrides[name] = override
		targets, err := n.newRequest(app, name).ListTargets(workload.Inventory{Workloads: app.workloads})
		if err == nil &&
			slices.ContainsFunc(targets, func(target workload.Workload) bool { return target.Name == w.Name }) {
			break
		}
	}
	n.selectContainer(app, name)
}

// selectContainer resolves an ambiguous container, if only one is not a well-known sidecar or has the app's name.
func (n *inference) selectContainer(app inspectedApp, name string) {
	request, inventory := n.newRequest(app, name), workload.Inventory{Workloads: app.workloads}
	targets, _ := request.ListTargets(inventory) // the trial reports an error
	if len(targets) != 1 || len(request.DescribeTargets(inventory)[0].Containers) > 0 {
		return
	}
	containers := targets[0].DescribeContainers()[:len(targets[0].ListImages())]
	for _, isRejected := range []func(workload.Container) bool{
		func(c workload.Container) bool { return isInfrastructureImage(c.Image) },
		func(c workload.Container) bool {
			return !workload.ContainsName(c.Name, name) && !workload.ContainsName(path.Base(c.Image), name)
		},
	} {
		if containers = slices.DeleteFunc(containers, isRejected); len(containers) == 1 {
			override := n.proposal.Overrides[name]
			override.Container = containers[0].Name
			n.proposal.Overrides[name] = override
			return
		}
	}
}

// listSharingApps returns an app for each service at a path that apps share, and selects their workloads.
func (n *inference) listSharingApps(app inspectedApp) []string {
	services := listServices(app.workloads, app.source.Kind)
	if len(services) == 0 && len(app.workloads) == 1 {
		n.selectWorkload(app, app.Name, app.workloads[0])
	}
	var names []string
	for _, w := range services {
		if name := app.nameService(w); isValidName(name) && !slices.Contains(names, name) {
			names = append(names, name)
			n.selectWorkload(app, name, w)
		}
	}
	if len(names) == 0 && (len(app.workloads) > 0 || app.tenant == n.proposal.Tenants[0].Name) {
		return []string{app.Name}
	}
	return slices.Sorted(slices.Values(names))
}

// nameService returns the name of the app that a workload at a shared path belongs to.
func (a inspectedApp) nameService(w workload.Workload) string {
	if a.source.Kind != appdir.KindHelm {
		return w.Name
	}
	name := strings.TrimSuffix(strings.TrimPrefix(w.Name, a.tenant+"-"), "-deployment")
	if name == a.tenant {
		return a.Name
	}
	return name
}

// splitApp replaces an app that has several services, of which none is the main one, by an app for each.
func (n *inference) splitApp(app inspectedApp) {
	location := pattern(n.proposal.AppPath).expand(app.Name, tenantPlaceholder)
	if path.Base(location) == app.Name { // the app can be a file, which has an extension
		location = path.Join(path.Dir(location), filepath.Base(app.Path))
	}
	if app.source.Kind == appdir.KindHelm {
		// The release is named after the tenant once apps share it.
		app.tenant = app.Name
	}
	app.Selector.SharesManifests = true
	others := app.ListOtherAppPaths()
	var names []string
	for _, w := range listServices(app.workloads, app.source.Kind) {
		name := app.nameService(w)
		if _, isTaken := n.proposal.Overrides[name]; isTaken || others[name] != "" || !isValidName(name) {
			return
		}
		names = append(names, name)
	}
	for _, name := range names {
		n.proposal.Overrides[name] = appdir.Override{Path: location}
	}
	n.listSharingApps(app)
	if !slices.Contains(names, app.Name) {
		n.proposal.Exclusions[app.Name] = "each of its services is an app"
	}
}
