package published

import (
	"context"
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Read returns the named ConfigMap, which need not exist, with one request.
func Read(ctx context.Context, client *cluster.Client, name string) (ConfigMap, error) {
	stored, err := client.GetConfigMap(ctx, naming.PublishedNamespace, name)
	if err != nil {
		return ConfigMap{}, err
	}
	return Decode(name, stored)
}

// Write stores next on condition that the ConfigMap has not changed since it was read, and returns the base for
// the following write. A ConfigMap without entries is deleted.
func Write(ctx context.Context, client *cluster.Client, next ConfigMap) (ConfigMap, error) {
	object, err := next.encode()
	if err != nil {
		return ConfigMap{}, err
	}
	if len(next.Apps) == 0 {
		next.stored = nil
		return next, client.DeleteConfigMap(ctx, object)
	}
	next.stored, err = client.WriteConfigMap(ctx, object)
	if errors.Is(err, cluster.ErrNamespaceNotFound) {
		err = usererror.New("%w", err).
			Hint("install the plugin in context %s, which creates that namespace, or name Argo CD's cluster with --argocd-context", client.Context)
	}
	return next, err
}
