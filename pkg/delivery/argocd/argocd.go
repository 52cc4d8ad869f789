// Package argocd delivers hashes through the Argo CD plugin: it publishes them in a ConfigMap, and has Argo CD render
// the affected Applications again.
package argocd

import (
	"context"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// Delivery implements delivery.Delivery for the tenants that have Argo CD settings.
// It publishes under a policy that writes Secrets, and is only read under any other.
type Delivery struct {
	Clusters *cluster.Pool
	// Parallelism is the number of tenants that are published concurrently.
	Parallelism int
}

type session struct {
	Delivery

	policy plan.Policy
	// applications are listed at most once while planning.
	applications applicationCache
}

type applicationCache = parallel.Memo[instance, applicationIndex]

// instance is one Argo CD installation.
type instance struct {
	client    *cluster.Client
	namespace string
}

type target struct {
	*session

	tenant config.Tenant
	// tenantClient is for the tenant's cluster, and client for Argo CD's.
	tenantClient, client *cluster.Client
	namespaceUID         string
	configMap            published.ConfigMap
	// removedApps are the entries that the last Plan removes.
	removedApps map[string]bool
}

// Open implements delivery.Delivery.
func (d Delivery) Open(_ context.Context, _ []config.Tenant, policy plan.Policy) (delivery.Session, error) {
	return &session{Delivery: d, policy: policy}, nil
}

func (*session) HasUpdatedFiles() bool { return false }

func (*session) Close() {}

func (s *session) Observe(ctx context.Context, tenant config.Tenant) (_ delivery.Target, err error) {
	if tenant.ArgoCD == nil || s.policy.Offline {
		return nil, nil
	}
	t := &target{session: s, tenant: tenant}
	if t.tenantClient, err = s.Clusters.GetClient(tenant.Context); err != nil {
		return nil, err
	}
	if t.client, err = s.Clusters.GetClient(tenant.ArgoCD.Context); err != nil {
		return nil, err
	}
	err = parallel.Do(func() (err error) {
		t.configMap, err = published.Read(ctx, t.client, tenant.ArgoCD.PublishAs)
		return err
	}, func() (err error) {
		t.namespaceUID, err = t.tenantClient.GetNamespaceUID(ctx, tenant.Namespace)
		return err
	})
	if err != nil {
		return nil, err
	}
	return t, t.validateOwner()
}

// validateOwner rejects a ConfigMap that was published for another tenant, namespace or cluster.
func (t *target) validateOwner() error {
	name := t.tenant.ArgoCD.PublishAs
	switch {
	case !t.configMap.Exists():
		return nil
	case t.configMap.Tenant != t.tenant.Name || t.configMap.Namespace != t.tenant.Namespace:
		return usererror.New("ConfigMap %s/%s is published for tenant %q in namespace %q", published.Namespace, name, t.configMap.Tenant, t.configMap.Namespace).
			Hint("check -n, or give this tenant a ConfigMap of its own with --publish-as NAME")
	case t.isBoundElsewhere() && t.policy.Goal != plan.GoalRestore && (t.policy.Goal != plan.GoalOffboard || t.namespaceUID != ""):
		return usererror.New("ConfigMap %s/%s is published for a namespace %s in another cluster, or for one since deleted", published.Namespace, name, t.tenant.Namespace).
			Hint("check --context, or give this tenant its own with --publish-as NAME; if the namespace was re-created or the tenant has moved, run `%s`",
				t.policy.FormatCommand("restore", t.tenant.Name))
	default:
		return nil
	}
}

func (t *target) isBoundElsewhere() bool {
	return t.configMap.NamespaceUID != "" && t.configMap.NamespaceUID != t.namespaceUID
}

// findApplications returns the tenant's Applications by app.
func (t *target) findApplications(ctx context.Context, cache *applicationCache) (map[string][]cluster.Application, error) {
	settings := t.tenant.ArgoCD
	index, err := cache.Get(instance{t.client, settings.Namespace}, func() (applicationIndex, error) {
		return listApplications(ctx, t.client, settings.Namespace)
	})
	return index[tenantKey{settings.PublishAs, t.tenant.Namespace}], err
}

func (t *target) ListApps(ctx context.Context) ([]string, string, error) {
	applications, err := t.findApplications(ctx, &t.applications)
	apps := slices.Sorted(maps.Keys(applications))
	for _, app := range apps {
		if err := naming.ValidateName("an app", app); err != nil {
			return nil, "", usererror.New("Application %s: %w", applications[app][0].Metadata.Name, err).Hint("name its app with the plugin parameter app")
		}
	}
	return apps, "its Applications", err
}

func (t *target) GetStatus(app string, injection naming.Injection, previous status.Delivery) status.Delivery {
	entry, exists := t.configMap.Apps[app]
	return status.Delivery{
		Mode: status.DeliveryModePlugin, Current: exists && entry.Injection == injection, Pending: entry.Pending, NoWorkload: previous.NoWorkload, OptedOut: previous.OptedOut,
	}
}

func (t *target) FindApplication(ctx context.Context, app string) string {
	applications, _ := t.findApplications(ctx, &t.applications) // status works without the right to list them
	if len(applications[app]) == 0 {
		return ""
	}
	return applications[app][0].Metadata.Name
}

// FindReverts finds none, because only tiersecret writes the ConfigMap.
func (*target) FindReverts(context.Context, []plan.RevertCandidate) ([]string, error) {
	return nil, nil
}

func (t *target) ListReferences(context.Context, []string) (map[string]string, error) {
	users := map[string]string{}
	for app, entry := range t.configMap.Apps {
		if entry.Secret != "" && !t.removedApps[app] {
			users[entry.Secret] = "the published entry of " + app
		}
	}
	return users, nil
}

// ValidateCurrent has nothing to check, because every write of the ConfigMap is conditional.
func (*target) ValidateCurrent(context.Context) error { return nil }

// ListDeployedReferences finds none, because ListReferences has read what is deployed.
func (*target) ListDeployedReferences(context.Context, []plan.Orphan) (map[string]string, error) {
	return nil, nil
}
