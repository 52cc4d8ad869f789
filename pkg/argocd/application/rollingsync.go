package application

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

const applicationSetUser = "applicationset-controller"

// SetCache reads each ApplicationSet at most once. It is safe for concurrent use, and the zero value is empty.
type SetCache struct {
	strategies parallel.Memo[setKey, string]
}

type setKey struct {
	argoCD cluster.ArgoCDClient
	name   string
}

// IsRollingSync reports whether an ApplicationSet with the strategy RollingSync starts the Application's syncs.
// If the ApplicationSet cannot be read, the initiator of the last sync decides.
func (c *SetCache) IsRollingSync(
	ctx context.Context,
	argoCD cluster.ArgoCDClient,
	application cluster.Application,
) bool {
	owner := application.GetApplicationSet()
	if owner == "" || application.IsAutomated() { // RollingSync turns automated sync off
		return false
	}
	strategy, err := c.strategies.Get(setKey{argoCD, owner}, func() (string, error) {
		return argoCD.GetApplicationSetStrategy(ctx, owner)
	})
	if err != nil {
		return application.Status.OperationState.Operation.InitiatedBy.Username == applicationSetUser
	}
	return strategy == "RollingSync"
}

// DescribeRollingSync returns the predicate for an Application of the plugin for which IsRollingSync is true.
func DescribeRollingSync(application cluster.Application) string {
	return "is synced by the RollingSync of ApplicationSet " + application.GetApplicationSet() +
		", which acts only on a new commit or spec"
}
