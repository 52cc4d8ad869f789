package plugin

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

// Generate returns the injected manifests of the apps in directory. On error it returns no manifest.
func Generate(ctx context.Context, client *cluster.Client, request Request, directory string) ([]byte, error) {
	manifests, err := render.Build(ctx, directory, request.Options)
	if err != nil {
		return nil, err
	}
	// The entry is read after the build, which can take seconds, because Argo CD caches the result.
	configMap, err := published.Read(ctx, client, request.Tenant)
	if err != nil {
		return nil, err
	}
	requests := make([]workload.Request, len(request.Apps))
	for i, app := range request.Apps {
		requests[i] = workload.Request{Selector: app.Selector, Adopt: request.Adopt, JobOrigin: workload.JobsAsPinned}
		requests[i].InjectionSpec, err = configMap.GetInjectionSpec(app.Name, request.Namespace)
		if err != nil {
			return nil, err
		}
	}
	return render.Inject(manifests, requests...)
}
