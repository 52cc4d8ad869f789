package inspect

import (
	"cmp"
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// readApplications reads the Argo CD Application of each app that is not deployed, to report why.
// An Application that cannot be read is omitted, because the roles for Git delivery do not cover Argo CD.
func (r *statusReader) readApplications(ctx context.Context, bindings []observe.Binding) {
	apps, _ := r.evaluate()
	names := map[string]string{}
	for _, app := range apps {
		if !app.IsDeployed() {
			names[app.App] = app.FindApplication()
		}
	}
	for app, name := range names {
		if _, wasAsked := r.applicationNames[app]; name == "" && !wasAsked {
			for _, binding := range bindings {
				r.applicationNames[app] = cmp.Or(r.applicationNames[app], binding.Observation.FindApplication(ctx, app))
			}
		}
		names[app] = cmp.Or(name, r.applicationNames[app])
	}
	var cache parallel.Memo[string, status.Application]
	parallel.Each(cluster.MaxInFlight, r.input.Apps, func(index int, app status.AppInput) (err error) {
		if name := names[app.Name]; name != "" {
			r.input.Apps[index].Application, err = cache.Get(
				name,
				func() (status.Application, error) { return r.readApplication(ctx, name) },
			)
		}
		return err
	})
}

// readApplication takes a name in the form of a tracking annotation: NAME or NAMESPACE_NAME.
func (r *statusReader) readApplication(ctx context.Context, name string) (status.Application, error) {
	client := application.Client{Clusters: r.inspector.Observer.Clusters, Tenant: r.tenant}
	return client.Describe(ctx, name, r.start, func(context.Context) ([]payload.Payload, error) {
		values := make([]payload.Payload, 0, len(r.values))
		for _, value := range r.values {
			values = append(values, value.Payload)
		}
		return values, nil
	})
}
