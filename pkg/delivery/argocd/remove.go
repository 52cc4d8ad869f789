package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// isRemovalOf reports whether removal was planned for the entry as it is now.
func isRemovalOf(removal plan.DeliveryChange, app string, entry published.Entry) bool {
	return removal.ID.Name == app && removal.Removed == entry.Injection
}

// ApplyRemovals removes the entries, and then lists the Applications again. An Application created since the plan may
// have rendered its entry, so that entry is restored. One created later finds no entry, and its render fails.
func (s *session) ApplyRemovals(ctx context.Context, job delivery.Job) error {
	at, err := s.locate(job.Tenant)
	if err != nil {
		return err
	}
	previous, err := at.readConfigMap(ctx)
	if err != nil {
		return err
	}
	next := previous.Clone()
	for _, removal := range job.Plan.Removals {
		app := removal.ID.Name
		if entry, exists := next.Apps[app]; !exists || !isRemovalOf(removal, app, entry) {
			return usererror.New("cannot remove the entry of %s: %w", app, delivery.ErrConflict).
				Hint("run the command again")
		}
		delete(next.Apps, app)
	}
	if next, err = at.writeConfigMap(ctx, next, job.Plan.Removals, job.Log); err != nil {
		return err
	}
	return at.restoreRenderedEntries(ctx, job, previous, next)
}

func (l location) restoreRenderedEntries(
	ctx context.Context,
	job delivery.Job,
	previous, current published.ConfigMap,
) error {
	applications, err := l.findApplications(ctx, &applicationCache{})
	if err != nil {
		return err
	}
	next := current.Clone()
	var restored []plan.ChangeID
	for _, removal := range job.Plan.Removals {
		if app := removal.ID.Name; len(applications[app]) > 0 {
			entry := previous.Apps[app]
			entry.Pending = true
			next.Apps[app], restored = entry, append(restored, removal.ID)
		}
	}
	if len(restored) == 0 {
		return nil
	}
	if _, err := published.Write(ctx, l.client, next); err != nil {
		return err
	}
	for _, change := range restored {
		job.Log.Append(
			plan.Event{Change: change, Outcome: plan.OutcomeKept, Detail: "an Application was created for it"},
		)
	}
	return usererror.New("an Application was created for %s while its entry was being removed: %w", restored[0].Name, delivery.ErrConflict).
		Hint("run the command again")
}
