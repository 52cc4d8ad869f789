// Package argocd delivers hashes through the Argo CD plugin: it publishes them in a ConfigMap, and has Argo CD render
// the affected Applications again.
package argocd

import (
	"context"
	"slices"

	argoapp "github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// Delivery implements delivery.Delivery for the tenants that have Argo CD settings.
// It publishes for an operation that writes Secrets, and is only read for any other.
type Delivery struct {
	Clusters *cluster.Pool
	// Parallelism is the number of tenants that are published concurrently.
	Parallelism int
}

type session struct {
	Delivery
	operation operation.Operation
	// applications are listed at most once while planning.
	applications applicationCache
	sets         argoapp.SetCache
}

type applicationCache = parallel.Memo[cluster.ArgoCDClient, applicationIndex]

// location is where one tenant is published.
type location struct {
	tenant config.Tenant
	// tenantClient is for the tenant's cluster, and client for Argo CD's.
	tenantClient, client *cluster.Client
}

// Open implements delivery.Delivery.
func (d Delivery) Open(_ context.Context, _ []config.Tenant, op operation.Operation) (delivery.Session, error) {
	return &session{Delivery: d, operation: op}, nil
}

func (*session) HasUpdatedFiles() bool { return false }

func (*session) Close() {}

func (d Delivery) locate(tenant config.Tenant) (location, error) {
	tenantClient, err := d.Clusters.GetClient(tenant.Context)
	if err != nil {
		return location{}, err
	}
	client, err := d.Clusters.GetClient(tenant.ArgoCD.Context)
	return location{tenant: tenant, tenantClient: tenantClient, client: client}, err
}

func (l location) getArgoCD() cluster.ArgoCDClient { return l.client.ArgoCD(l.tenant.ArgoCD.Namespace) }

func (l location) readConfigMap(ctx context.Context) (published.ConfigMap, error) {
	return published.Read(ctx, l.client, l.tenant.ArgoCD.PublishAs)
}

// findApplications returns the tenant's Applications by app.
func (l location) findApplications(
	ctx context.Context,
	cache *applicationCache,
) (map[string][]cluster.Application, error) {
	settings := l.tenant.ArgoCD
	index, err := cache.Get(l.getArgoCD(), func() (applicationIndex, error) {
		return listApplications(ctx, l.client, settings.Namespace)
	})
	return index[tenantKey{settings.PublishAs, l.tenant.Namespace}], err
}

// ListReferences reads the ConfigMap again, because this run or another may have changed it since the plan.
func (s *session) ListReferences(ctx context.Context, job delivery.Job, _ []string) (map[string]string, error) {
	at, err := s.locate(job.Tenant)
	if err != nil {
		return nil, err
	}
	configMap, err := at.readConfigMap(ctx)
	users := map[string]string{}
	for app, entry := range configMap.Apps {
		isRemoved := slices.ContainsFunc(
			job.Plan.Removals,
			func(removal plan.DeliveryChange) bool { return isRemovalOf(removal, app, entry) },
		)
		if entry.Secret == "" || isRemoved {
			continue
		}
		users[entry.Secret] = "the published entry of " + app
		for _, pin := range entry.JobPins {
			users[pin.Secret] = users[entry.Secret]
		}
	}
	return users, err
}

// ListDeployedReferences finds none, because ListReferences has read what is deployed.
func (*session) ListDeployedReferences(context.Context, delivery.Job, []plan.Orphan) (map[string]string, error) {
	return nil, nil
}
