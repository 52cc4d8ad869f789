package workload

import (
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// indirectSource is an object that makes a controller deploy manifests from somewhere else.
type indirectSource struct{ description, hint string }

// findIndirectSource returns false for an object of any other kind.
func findIndirectSource(object *yamledit.Node) (indirectSource, bool) {
	group, kind := getGroupKind(object)
	var hint string
	switch group + "/" + kind {
	case "helm.toolkit.fluxcd.io/HelmRelease":
		hint = "give it a values file through a configMapGenerator and valuesFrom, and name the chart and that file " +
			"in helm.chart and helm.valuesFiles"
	case "kustomize.toolkit.fluxcd.io/Kustomization":
		hint = "select the directory of its spec.path with appPath or appOverrides"
	case "argoproj.io/Application", "argoproj.io/ApplicationSet":
		hint = "select the directory of its source with appPath or appOverrides, or render that with the Argo CD plugin"
	default:
		return indirectSource{}, false
	}
	description := fmt.Sprintf("%s: %s %q", object.Position(), kind, object.GetPath("metadata", "name").Text())
	return indirectSource{description, hint}, true
}

// CheckNoIndirectSource rejects an inventory with a Flux HelmRelease, an Argo CD Application or the like. It is for
// an app without a workload, which would otherwise seem to need no injection.
func (i Inventory) CheckNoIndirectSource(app string) error {
	if len(i.indirectSources) == 0 {
		return nil
	}
	source := i.indirectSources[0]
	return usererror.New("%s deploys the workloads of %s from elsewhere, so they cannot be injected here",
		source.description, app).Hint("%s; or list %s in excludeApps", source.hint, app)
}
