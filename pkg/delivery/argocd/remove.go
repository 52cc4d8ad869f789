package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// ApplyRemovals removes the entries, and then lists the Applications again. An Application created since the plan may
// have rendered its entry, so that entry is restored. One created later finds no entry, and its render fails.
func (t *target) ApplyRemovals(ctx context.Context, job delivery.Job) error {
	previous, next := t.configMap, t.configMap.Clone()
	for _, change := range job.Plan.Removals {
		delete(next.Apps, change.ID.Name)
	}
	if err := t.writeConfigMap(ctx, next, job.Plan.Removals, job.Log); err != nil {
		return err
	}
	applications, err := t.findApplications(ctx, &applicationCache{})
	if err != nil {
		return err
	}
	next = t.configMap.Clone()
	var restored []plan.ChangeID
	for _, change := range job.Plan.Removals {
		if app := change.ID.Name; len(applications[app]) > 0 {
			next.Apps[app], restored = published.Entry{Injection: previous.Apps[app].Injection, Projection: previous.Apps[app].Projection, Pending: true}, append(restored, change.ID)
		}
	}
	if len(restored) == 0 {
		return nil
	}
	if t.configMap, err = published.Write(ctx, t.client, next); err != nil {
		return err
	}
	for _, change := range restored {
		job.Log.Append(plan.Event{Change: change, Outcome: plan.OutcomeKept, Detail: "an Application was created for it"})
	}
	return usererror.New("an Application was created for %s while its entry was being removed: %w", restored[0].Name, delivery.ErrConflict).Hint("run the command again")
}
