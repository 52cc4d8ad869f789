package orchestrate

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// recordRefreshes returns delivery with an event for each refresh that it had deferred, and that the verification of
// apps has completed since.
func recordRefreshes(delivery reconcile.Result, apps verify.Result) reconcile.Result {
	if len(delivery.Attempts) == 0 {
		return delivery
	}
	delivery.Attempts = slices.Clone(delivery.Attempts)
	last := &delivery.Attempts[len(delivery.Attempts)-1]
	for _, event := range last.Events {
		isRefreshed := func(app verify.AppResult) bool { return app.App == event.Change.Name && app.IsRefreshed }
		isDeferred := event.Change.Kind == plan.KindRefresh && event.Outcome == plan.OutcomeUnknown
		if isDeferred && slices.ContainsFunc(apps, isRefreshed) {
			event.Outcome = plan.OutcomeDone
			last.Events = append(slices.Clip(last.Events), event)
		}
	}
	return delivery
}
