package argocd

import (
	"context"
	"fmt"
	"slices"

	argoapp "github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

// hasManualSync reports whether one of the Applications has a manual sync policy. That of a RollingSync only looks so.
func (l location) hasManualSync(ctx context.Context, sets *argoapp.SetCache, applications []cluster.Application) bool {
	return slices.ContainsFunc(applications, func(application cluster.Application) bool {
		return !application.IsAutomated() && !sets.IsRollingSync(ctx, l.getArgoCD(), application)
	})
}

// listRollingSyncWarnings names the Applications that a RollingSync keeps from deploying a published entry.
func (l location) listRollingSyncWarnings(
	ctx context.Context,
	sets *argoapp.SetCache,
	applications []cluster.Application,
) []string {
	var warnings []string
	for _, application := range applications {
		if sets.IsRollingSync(ctx, l.getArgoCD(), application) {
			warnings = append(warnings, fmt.Sprintf(
				"Application %[1]s %[2]s: run `argocd app sync %[1]s` after each apply, or deliver through Git",
				application.Metadata.Name,
				argoapp.DescribeRollingSync(application),
			))
		}
	}
	return warnings
}
