package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"

	argoapp "github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// syncBatch holds what the tenants of one Apply share.
type syncBatch struct {
	applications applicationCache
	sets         argoapp.SetCache
	syncers      parallel.Memo[cluster.ArgoCDClient, *syncer]
}

func (b *syncBatch) getSyncer(client cluster.ArgoCDClient) *syncer {
	shared, _ := b.syncers.Get(client, func() (*syncer, error) { return &syncer{client: client}, nil })
	return shared
}

// applicationSync is the progress of the request to one Application.
type applicationSync struct {
	name       string
	requestErr error
	deferral   deferral
	// isRepeated means that the request was made a second time, because the first result was inconclusive.
	isRepeated bool
}

// getOutcome returns OutcomeUnknown for a deferred sync.
func (s *applicationSync) getOutcome() plan.Outcome {
	if s.requestErr == nil && s.deferral != "" {
		return plan.OutcomeUnknown
	}
	return delivery.ClassifyWrite(s.requestErr)
}

// requestSyncs requests one sync of each Application that renders a pending entry.
// The errors of those requests are returned by completeSyncs.
func (p *publication) requestSyncs(ctx context.Context, batch *syncBatch) (err error) {
	if p.applications, err = p.findApplications(ctx, &batch.applications); err != nil {
		return err
	}
	affected := listAffected(p.applications, p.pending)
	syncer := batch.getSyncer(p.getArgoCD())
	deferrals := make([]deferral, len(affected))
	errs := parallel.Each(cluster.MaxInFlight, affected, func(index int, application cluster.Application) (err error) {
		deferrals[index], err = syncer.requestSync(ctx, application)
		return err
	})
	for index, name := range listNames(affected) {
		p.syncs = append(p.syncs, &applicationSync{name: name, requestErr: errs[index], deferral: deferrals[index]})
	}
	return nil
}

// completeSyncs waits for the requested renders, and clears the pending mark of every entry that all of its
// Applications have rendered.
func (p *publication) completeSyncs(ctx context.Context, batch *syncBatch) error {
	accepted := slices.DeleteFunc(slices.Clone(p.syncs), func(sync *applicationSync) bool {
		return sync.getOutcome() != plan.OutcomeDone
	})
	errs := []error{batch.getSyncer(p.getArgoCD()).waitForRenders(ctx, accepted)}
	outcomes := map[string]plan.Outcome{}
	for _, sync := range p.syncs {
		outcomes[sync.name] = sync.getOutcome()
		errs = append(errs, sync.requestErr)
	}
	next, hasCleared := p.current.Clone(), false
	for _, change := range p.pending {
		app := change.ID.Name
		event := p.newRefreshEvent(app, outcomes)
		event.ManualSync = p.hasManualSync(ctx, &batch.sets, p.applications[app])
		p.job.Log.Append(event)
		if event.Outcome == plan.OutcomeDone {
			next.Apps[app] = published.Entry{Injection: change.Injection, Projection: next.Apps[app].Projection}
			hasCleared = true
		}
	}
	if hasCleared {
		_, err := published.Write(ctx, p.client, next)
		errs = append(errs, err)
	}
	p.logPendingWarnings()
	for _, warning := range p.listRollingSyncWarnings(ctx, &batch.sets, listAffected(p.applications, p.pending)) {
		p.job.Log.Warn(warning)
	}
	return errors.Join(errs...)
}

// newRefreshEvent combines the outcomes of the app's Applications.
func (p *publication) newRefreshEvent(app string, outcomes map[string]plan.Outcome) plan.Event {
	event := plan.Event{
		Change:       plan.ChangeID{Kind: plan.KindRefresh, Name: app},
		Outcome:      plan.OutcomeDone,
		Applications: listNames(p.applications[app]),
	}
	for _, name := range event.Applications {
		if event.Outcome == plan.OutcomeDone || outcomes[name] == plan.OutcomeFailed {
			event.Outcome = outcomes[name]
		}
	}
	if p.isUnmatched(app) {
		event.Outcome = plan.OutcomeUnknown
	}
	return event
}

// isUnmatched reports whether Applications that this run does not see may have cached a render of the previous entry.
func (p *publication) isUnmatched(app string) bool {
	_, wasPublished := p.before.Apps[app]
	return wasPublished && len(p.applications) == 0
}

// logPendingWarnings says why entries stay pending. It quotes no message of Argo CD, which could contain a value.
func (p *publication) logPendingWarnings() {
	for _, sync := range p.syncs {
		if sync.requestErr == nil && sync.deferral != "" {
			const format = "Application %s %s; its entries stay pending, and the next apply requests the sync again"
			p.job.Log.Append(plan.Event{
				Change:       plan.ChangeID{Kind: plan.KindWarning},
				Detail:       fmt.Sprintf(format, sync.name, sync.deferral),
				Applications: []string{sync.name},
			})
		}
	}
	if slices.ContainsFunc(p.pending, func(change plan.DeliveryChange) bool { return p.isUnmatched(change.ID.Name) }) {
		p.job.Log.Warn(fmt.Sprintf(
			"no Application in namespace %s uses the plugin for %s, so its changed entries stay pending: "+
				"check --argocd-namespace",
			p.tenant.ArgoCD.Namespace,
			p.tenant.Name,
		))
	}
}
