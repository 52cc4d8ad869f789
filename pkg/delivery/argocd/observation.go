package argocd

import (
	"context"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

type observation struct {
	location
	session      *session
	namespaceUID string
	configMap    published.ConfigMap
	// listObjects reads the tenant's cluster.
	listObjects func(ctx context.Context, namespace string, kinds ...string) ([]workloadstate.Object, error)
}

func (s *session) Read(ctx context.Context, tenant config.Tenant) (delivery.Observation, error) {
	if tenant.ArgoCD == nil || s.operation.Offline {
		return nil, nil
	}
	at, err := s.locate(tenant)
	if err != nil {
		return nil, err
	}
	o := &observation{location: at, session: s, listObjects: at.tenantClient.ListObjects}
	err = parallel.Do(func() (err error) {
		o.configMap, err = at.readConfigMap(ctx)
		return err
	}, func() (err error) {
		o.namespaceUID, err = at.tenantClient.GetNamespaceUID(ctx, tenant.Namespace)
		return err
	})
	if err != nil {
		return nil, err
	}
	return o, o.validateOwner()
}

// validateOwner rejects a ConfigMap that was published for another tenant, namespace or cluster.
func (o *observation) validateOwner() error {
	name, op := o.tenant.ArgoCD.PublishAs, o.session.operation
	mayRebind := op.Kind == operation.Restore || op.Kind == operation.Offboard && o.namespaceUID == ""
	switch {
	case !o.configMap.Exists():
		return nil
	case o.configMap.Tenant != o.tenant.Name || o.configMap.Namespace != o.tenant.Namespace:
		return usererror.New("ConfigMap %s/%s is published for tenant %q in namespace %q",
			naming.PublishedNamespace, name, o.configMap.Tenant, o.configMap.Namespace).
			Hint("check -n, or give this tenant a ConfigMap of its own with --publish-as NAME")
	case o.isBoundElsewhere() && !mayRebind:
		return usererror.New("ConfigMap %s/%s is published for a namespace %s in another cluster, or for one since deleted",
			naming.PublishedNamespace, name, o.tenant.Namespace).
			Hint("check --context, or give this tenant its own with --publish-as NAME; "+
				"if the namespace was re-created or the tenant has moved, run `%s`", op.FormatCommand("restore", o.tenant.Name))
	default:
		return nil
	}
}

func (o *observation) isBoundElsewhere() bool {
	return o.configMap.NamespaceUID != "" && o.configMap.NamespaceUID != o.namespaceUID
}

// GetTraits returns none: only tiersecret writes the ConfigMap.
func (*observation) GetTraits() delivery.Traits { return delivery.Traits{} }

func (o *observation) ListApps(ctx context.Context) ([]string, string, error) {
	applications, err := o.findApplications(ctx, &o.session.applications)
	apps := slices.Sorted(maps.Keys(applications))
	for _, app := range apps {
		if err := naming.ValidateName("an app", app); err != nil {
			return nil, "", usererror.New("Application %s: %w", applications[app][0].Metadata.Name, err).
				Hint("name its app with the plugin parameter app")
		}
	}
	return apps, "its Applications", err
}

func (o *observation) ReadDelivered(context.Context, []naming.InjectionSpec) (snapshot.Delivery, error) {
	delivered := snapshot.Delivery{Name: name, Injections: state.Injections{}, JobSecrets: map[string][]string{}}
	for app, entry := range o.configMap.Apps {
		delivered.Injections[app] = entry.Injection
		delivered.JobSecrets[app] = entry.JobPins.ListSecrets()
	}
	return delivered, nil
}

// FindCarried finds none, because the ConfigMap has no history.
func (*observation) FindCarried(
	context.Context,
	[]naming.InjectionSpec,
	[]snapshot.PastDelivery,
) ([]snapshot.PastDelivery, error) {
	return nil, nil
}

func (*observation) ListWorkloads([]naming.InjectionSpec) map[string][]string { return nil }

func (*observation) ListOptedOut([]naming.InjectionSpec) []string { return nil }

func (o *observation) GetStatus(specs []naming.InjectionSpec, previous []status.Delivery) []status.Delivery {
	statuses := make([]status.Delivery, len(specs))
	for index, spec := range specs {
		entry, exists := o.configMap.Apps[spec.App]
		statuses[index] = status.Delivery{
			Mode:       status.DeliveryModePlugin,
			Current:    exists && entry.Injection == spec.GetInjection(),
			Pending:    entry.Pending,
			NoWorkload: previous[index].NoWorkload,
			OptedOut:   previous[index].OptedOut,
		}
	}
	return statuses
}

func (o *observation) FindApplication(ctx context.Context, app string) string {
	applications, _ := o.findApplications(ctx, &o.session.applications) // status works without the right to list them
	if len(applications[app]) == 0 {
		return ""
	}
	return applications[app][0].Metadata.Name
}
