package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// publication is the progress of one job.
type publication struct {
	location
	job delivery.Job
	// before is the ConfigMap that the plan was made from, and current the one as last written.
	before, current published.ConfigMap
	// pending are the changes that need a refresh.
	pending []plan.DeliveryChange
	// applications are all of the tenant's, by app, and syncs has one element for each that renders a pending entry.
	applications map[string][]cluster.Application
	syncs        []*applicationSync
}

// Apply publishes every tenant's entries as pending, has Argo CD sync their Applications, and clears the pending marks
// of those that it has rendered.
// The Applications are listed after publishing, because one created just before has cached a render of the old entry.
func (s *session) Apply(ctx context.Context, jobs []delivery.Job) []error {
	publications := make([]*publication, len(jobs))
	errs := parallel.Each(s.Parallelism, jobs, func(index int, job delivery.Job) (err error) {
		if publications[index], err = s.newPublication(job); err != nil {
			return err
		}
		return publications[index].publish(ctx)
	})
	// Every request precedes the first wait, so that Argo CD renders for all tenants at once.
	var batch syncBatch
	errs = parallel.Each(s.Parallelism, publications, func(index int, p *publication) error {
		if errs[index] != nil || len(p.pending) == 0 {
			return errs[index]
		}
		return p.requestSyncs(ctx, &batch)
	})
	return parallel.Each(s.Parallelism, publications, func(index int, p *publication) error {
		if errs[index] != nil || len(p.pending) == 0 {
			return errs[index]
		}
		return p.completeSyncs(ctx, &batch)
	})
}

func (s *session) newPublication(job delivery.Job) (*publication, error) {
	at, err := s.locate(job.Tenant)
	if err != nil {
		return nil, err
	}
	before, err := published.Decode(job.Tenant.ArgoCD.PublishAs, job.Plan.Publication.Stored)
	return &publication{location: at, job: job, before: before, current: before}, err
}

// publish writes the entries of the apps that are not blocked.
func (p *publication) publish(ctx context.Context) (err error) {
	if p.before.Exists() && p.before.Names != p.tenant.Names && len(p.job.BlockedApps) > 0 {
		return nil // the names apply to all entries, so they change for all apps or for none
	}
	var written []plan.DeliveryChange
	for _, change := range p.job.Plan.Changes {
		if p.job.BlockedApps[change.ID.Name] {
			continue
		}
		if change.Action != plan.EntryRefresh {
			written = append(written, change)
		}
		if change.Action != plan.EntryRebind {
			p.pending = append(p.pending, change)
		}
	}
	if len(written) == 0 {
		return nil
	}
	namespaceUID := p.job.Plan.Publication.NamespaceUID
	if namespaceUID == "" { // this run has created the namespace
		if namespaceUID, err = p.tenantClient.GetNamespaceUID(ctx, p.tenant.Namespace); err != nil {
			return err
		}
	}
	next := p.applyChanges(p.before, namespaceUID, written, p.job.Plan.Publication.JobPins)
	p.current, err = p.writeConfigMap(ctx, next, written, p.job.Log)
	return err
}

// applyChanges returns a copy of configMap that has the tenant's current identity, and the changes' entries as pending.
func (l location) applyChanges(
	configMap published.ConfigMap,
	namespaceUID string,
	changes []plan.DeliveryChange,
	pinsByApp map[string]naming.JobPins,
) published.ConfigMap {
	next := configMap.Clone()
	if next.NamespaceUID != namespaceUID { // a new namespace has neither the Jobs nor their Secrets
		for app, entry := range next.Apps {
			entry.JobPins = nil
			next.Apps[app] = entry
		}
	}
	next.Tenant, next.Names = l.tenant.Name, l.tenant.Names
	next.Namespace, next.NamespaceUID = l.tenant.Namespace, namespaceUID
	for _, change := range changes {
		if change.Action == plan.EntryPublish {
			next.Apps[change.ID.Name] = published.Entry{
				Injection:  change.Injection,
				Projection: change.Projection,
				JobPins:    pinsByApp[change.ID.Name],
				Pending:    true,
			}
		}
	}
	return next
}

// writeConfigMap writes next, and records the outcome of its changes.
func (l location) writeConfigMap(
	ctx context.Context,
	next published.ConfigMap,
	changes []plan.DeliveryChange,
	log *plan.Log,
) (published.ConfigMap, error) {
	written, err := published.Write(ctx, l.client, next)
	for _, change := range changes {
		log.Record(change.ID, delivery.ClassifyWrite(err))
	}
	return written, err
}
