// Package application reads from an Argo CD Application why a hash has not reached its workload, and terminates the
// sync of a rejected value. It serves both deliveries.
package application

import (
	"cmp"
	"context"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

const defaultNamespace = "argocd"

// Client accesses the Applications of one tenant. Its methods take a name in the form of a tracking annotation: NAME or
// NAMESPACE_NAME.
type Client struct {
	Clusters *cluster.Pool
	Tenant   config.Tenant
}

// locate returns the client for the Application's cluster and namespace, and its name in that namespace.
func (c Client) locate(trackedName string) (_ cluster.ArgoCDClient, name string, _ error) {
	kubeContext, namespace := c.Tenant.Context, defaultNamespace
	if settings := c.Tenant.ArgoCD; settings != nil {
		kubeContext, namespace = settings.Context, settings.Namespace
	}
	client, err := c.Clusters.GetClient(kubeContext)
	if err != nil {
		return cluster.ArgoCDClient{}, "", err
	}
	ownNamespace, ownName, isQualified := strings.Cut(trackedName, "_")
	if isQualified {
		return client.ArgoCD(ownNamespace), ownName, nil
	}
	return client.ArgoCD(namespace), trackedName, nil
}

// getApplication does not find an Application that deploys to another namespace than the tenant's.
func (c Client) getApplication(
	ctx context.Context,
	argoCD cluster.ArgoCDClient,
	name string,
) (_ cluster.Application, found bool, _ error) {
	application, err := argoCD.GetApplication(ctx, name)
	if err != nil {
		return cluster.Application{}, false, err
	}
	destination := cmp.Or(application.Spec.Destination.Namespace, c.Tenant.Namespace)
	return application, application.Metadata.Name != "" && destination == c.Tenant.Namespace, nil
}
