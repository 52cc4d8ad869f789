package argocd

import (
	"context"
	"errors"
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// syncBatch holds the reads that the tenants of one Apply share.
type syncBatch struct {
	applications applicationCache
	syncers      parallel.Memo[cluster.ArgoCDClient, *syncer]
}

// syncEntries requests one sync of each Application that renders a changed entry, and clears the pending mark of
// every entry whose Applications have all accepted theirs.
func (p *publication) syncEntries(ctx context.Context, batch *syncBatch) error {
	changes, job := p.pending, p.job
	applications, err := p.findApplications(ctx, &batch.applications)
	if err != nil {
		return err
	}
	outcomes, syncErr := p.syncApplications(ctx, batch, applications, changes, job.Log)
	next, hasCleared, hasUnmatchedEntry := p.current.Clone(), false, false
	for _, change := range changes {
		app := change.ID.Name
		event := plan.Event{Change: plan.ChangeID{Kind: plan.KindRefresh, Name: app}, Outcome: plan.OutcomeDone}
		event.Applications, event.ManualSync = describeApplications(applications[app])
		for _, name := range event.Applications {
			if event.Outcome == plan.OutcomeDone || outcomes[name] == plan.OutcomeFailed {
				event.Outcome = outcomes[name]
			}
		}
		// Argo CD may have cached a render of the previous entry, in Applications that this run does not see.
		if _, wasPublished := p.before.Apps[app]; wasPublished && len(applications) == 0 {
			event.Outcome, hasUnmatchedEntry = plan.OutcomeUnknown, true
		}
		job.Log.Append(event)
		if event.Outcome == plan.OutcomeDone {
			next.Apps[app] = published.Entry{Injection: change.Injection, Projection: next.Apps[app].Projection}
			hasCleared = true
		}
	}
	if hasUnmatchedEntry {
		job.Log.Warn(
			fmt.Sprintf(
				"no Application in namespace %s uses the plugin for %s, so its changed entries stay pending: check --argocd-namespace",
				p.tenant.ArgoCD.Namespace,
				p.tenant.Name,
			),
		)
	}
	if hasCleared {
		_, err = published.Write(ctx, p.client, next)
	}
	return errors.Join(syncErr, err)
}

// syncApplications returns the outcomes by Application. A deferred sync has OutcomeUnknown.
func (p *publication) syncApplications(
	ctx context.Context,
	batch *syncBatch,
	byApp map[string][]cluster.Application,
	changes []plan.DeliveryChange,
	log *plan.Log,
) (map[string]plan.Outcome, error) {
	outcomes := map[string]plan.Outcome{}
	var affected []cluster.Application
	for _, change := range changes {
		for _, application := range byApp[change.ID.Name] {
			if outcomes[application.Metadata.Name] == "" { // one Application can render several apps
				affected, outcomes[application.Metadata.Name] = append(affected, application), plan.OutcomePlanned
			}
		}
	}
	client := p.client.ArgoCD(p.tenant.ArgoCD.Namespace)
	s, _ := batch.syncers.Get(client, func() (*syncer, error) { return &syncer{client: client}, nil })
	deferrals := make([]deferral, len(affected))
	errs := parallel.Each(cluster.MaxInFlight, affected, func(index int, application cluster.Application) (err error) {
		deferrals[index], err = s.requestSync(ctx, application)
		return err
	})
	for index, application := range affected {
		name := application.Metadata.Name
		outcomes[name] = delivery.ClassifyWrite(errs[index])
		if errs[index] == nil && deferrals[index] != "" {
			outcomes[name] = plan.OutcomeUnknown
			log.Warn(
				fmt.Sprintf(
					"Application %s %s; its entries stay pending, and the next apply requests the sync again",
					name,
					deferrals[index],
				),
			)
		}
	}
	return outcomes, errors.Join(errs...)
}
