// Package plugin implements the Argo CD Config Management Plugin: the parameters that
// it announces, the request that Argo CD passes in the environment, and its output.
package plugin

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Request is what one Application asks the plugin to render.
type Request struct {
	Tenant, App string
	// Namespace is the Application's destination.
	Namespace string
	Adopt     bool
	Options   render.Options
	// Apps has one element, for App, unless the parameter apps is set.
	Apps []AppSelection

	selector                workload.Selector
	appEntries, kindEntries []string
}

// ParseRequest reads Argo CD's environment. workdir is the source directory, in which Argo CD starts the plugin.
func ParseRequest(getenv func(string) string, workdir string) (Request, error) {
	application := getenv("ARGOCD_APP_NAME")
	sourcePath := getenv("ARGOCD_APP_SOURCE_PATH")
	if application == "" {
		return Request{}, usererror.New("ARGOCD_APP_NAME is not set").
			Hint("Argo CD runs this command; to see manifests yourself, use render")
	}
	workdir, err := filepath.Abs(workdir)
	if err != nil {
		return Request{}, err
	}
	request := Request{Namespace: getenv("ARGOCD_APP_NAMESPACE")}
	request.Options = render.Options{
		Root:        findRepositoryRoot(workdir, sourcePath),
		Namespace:   request.Namespace,
		KubeVersion: getenv("KUBE_VERSION"),
		APIVersions: strings.FieldsFunc(getenv("KUBE_API_VERSIONS"), func(r rune) bool { return r == ',' }),
		// Only the sidecar's owner can set this variable: those of an Application arrive with a prefix.
		KustomizeFlags: render.ReadKustomizeFlags(getenv),
	}
	if err := request.setParameters(getenv("ARGOCD_APP_PARAMETERS")); err != nil {
		return Request{}, err
	}
	if err := checkValuesFiles(request.Options.ValuesFiles); err != nil {
		return Request{}, err
	}
	expandVariables(&request.Options, getenv)
	selectsOneApp := request.App != "" || request.selector.Workload != "" || request.selector.Container != ""
	if len(request.appEntries) > 0 && selectsOneApp {
		return Request{}, usererror.New("the parameter apps is set together with app, workload or container").
			Hint("write each entry of apps as APP=WORKLOAD:CONTAINER instead")
	}
	// An Application outside Argo CD's own namespace is called <namespace>_<name>.
	request.Options.ReleaseName = cmp.Or(request.Options.ReleaseName, application[strings.Index(application, "_")+1:])

	named := map[string]string{tenantParameter: request.Tenant, appParameter: request.App}
	request.Tenant, request.App = ResolveIdentity(named, sourcePath, request.Namespace)
	if err := naming.ValidateName("a tenant", request.Tenant); err != nil {
		return Request{}, usererror.New("%w", err).
			Hint("set the plugin's parameter %s, or the Application's destination namespace", tenantParameter)
	}
	request.Apps, err = request.parseApps()
	if err != nil {
		return Request{}, err
	}
	return request, nil
}

// ResolveIdentity returns the tenant and the app of an Application, given its string parameters.
// Either is "" if it is undetermined.
func ResolveIdentity(parameters map[string]string, sourcePath, destinationNamespace string) (tenant, app string) {
	tenant = cmp.Or(parameters[tenantParameter], destinationNamespace)
	return tenant, cmp.Or(parameters[appParameter], findAppName(sourcePath, tenant))
}

// findAppName returns the last component of sourcePath or, if that is the tenant's overlay, the directory of its app.
// It recognizes the layouts that the command line does: APP/overlays/TENANT and apps/APP/TENANT.
func findAppName(sourcePath, tenant string) string {
	components := strings.Split(path.Clean("/"+sourcePath), "/")[1:]
	slices.Reverse(components)
	switch isTenantDirectory := len(components) > 2 && components[0] == tenant; {
	case isTenantDirectory && components[1] == "overlays" && components[2] != "apps":
		return components[2]
	case isTenantDirectory && components[1] != "overlays" && components[2] == "apps":
		return components[1]
	default:
		return components[0]
	}
}

// findRepositoryRoot removes the source path from workdir. It stops at the first component that differs,
// because with the annotation manifest-generate-paths Argo CD sends only a part of the repository.
func findRepositoryRoot(workdir, sourcePath string) string {
	rest := path.Clean("/" + sourcePath)
	for ; rest != "/" && path.Base(rest) == filepath.Base(workdir); rest = path.Dir(rest) {
		workdir = filepath.Dir(workdir)
	}
	return workdir
}
