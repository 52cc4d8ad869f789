package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/plugin"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

const pluginName = "tiersecret"

// applicationIndex has the Applications of one Argo CD instance by tenant, then by app.
type applicationIndex map[tenantKey]map[string][]cluster.Application

type tenantKey struct{ publishedName, namespace string }

func listApplications(ctx context.Context, client *cluster.Client, namespace string) (applicationIndex, error) {
	objects, err := client.ArgoCD(namespace).ListApplications(ctx)
	index := applicationIndex{}
	for _, object := range objects {
		index.add(object)
	}
	return index, err
}

func (index applicationIndex) add(object cluster.Application) {
	sources := object.Spec.Sources
	if len(sources) == 0 { // Argo CD ignores spec.source if spec.sources is set
		sources = []cluster.ApplicationSource{object.Spec.Source}
	}
	for _, source := range sources {
		if source.Plugin.Name != pluginName {
			continue
		}
		tenant, apps := resolveApps(source, object.Spec.Destination.Namespace)
		key := tenantKey{tenant, object.Spec.Destination.Namespace}
		if index[key] == nil {
			index[key] = map[string][]cluster.Application{}
		}
		for _, app := range apps {
			if known := index[key][app]; len(known) == 0 || known[len(known)-1].Metadata.Name != object.Metadata.Name {
				index[key][app] = append(known, object)
			}
		}
	}
}

// resolveApps returns the tenant and the apps that the plugin renders for source.
func resolveApps(source cluster.ApplicationSource, destinationNamespace string) (tenant string, apps []string) {
	parameters := map[string]string{}
	for _, parameter := range source.Plugin.Parameters {
		if parameters[parameter.Name] = parameter.String; parameter.Name == plugin.AppsParameter {
			for _, entry := range parameter.Array {
				apps = append(apps, plugin.ParseAppEntry(entry).Name)
			}
		}
	}
	tenant, app := plugin.ResolveIdentity(parameters, source.Path, destinationNamespace)
	if len(apps) == 0 {
		apps = []string{app}
	}
	return tenant, apps
}

// listAffected returns each Application that renders one of the changes' entries, once.
func listAffected(byApp map[string][]cluster.Application, changes []plan.DeliveryChange) []cluster.Application {
	var affected []cluster.Application
	isListed := map[string]bool{}
	for _, change := range changes {
		for _, application := range byApp[change.ID.Name] {
			if !isListed[application.Metadata.Name] { // one Application can render several apps
				isListed[application.Metadata.Name] = true
				affected = append(affected, application)
			}
		}
	}
	return affected
}

func listNames(applications []cluster.Application) []string {
	var names []string
	for _, application := range applications {
		names = append(names, application.Metadata.Name)
	}
	return names
}
