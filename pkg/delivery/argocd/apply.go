package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// Apply publishes every tenant's entries as pending, has Argo CD sync their Applications, and clears the pending marks.
// The Applications are listed after publishing, because one created just before has cached a render of the old entry.
func (s *session) Apply(ctx context.Context, jobs []delivery.Job) []error {
	pending := make([][]plan.DeliveryChange, len(jobs))
	errs := parallel.Each(s.Parallelism, jobs, func(index int, job delivery.Job) (err error) {
		pending[index], err = job.Target.(*target).publish(ctx, job)
		return err
	})
	var batch syncBatch
	return parallel.Each(s.Parallelism, jobs, func(index int, job delivery.Job) error {
		if errs[index] != nil || len(pending[index]) == 0 {
			return errs[index]
		}
		return job.Target.(*target).syncEntries(ctx, &batch, pending[index], job)
	})
}

// publish writes the entries of the apps that are not blocked, and returns the changes that need a refresh.
func (t *target) publish(ctx context.Context, job delivery.Job) (pending []plan.DeliveryChange, err error) {
	if t.configMap.Exists() && t.configMap.Names != t.tenant.Names && len(job.BlockedApps) > 0 {
		return nil, nil // the names apply to all entries, so they change for all apps or for none
	}
	next := t.cloneConfigMap()
	var written []plan.DeliveryChange
	for _, change := range job.Plan.Changes {
		switch app := change.ID.Name; {
		case change.Action == plan.EntryRebind:
			written = append(written, change)
		case job.BlockedApps[app]:
		case change.Action == plan.EntryRefresh:
			pending = append(pending, change)
		default:
			next.Apps[app] = published.Entry{Injection: change.Injection, Projection: change.Projection, Pending: true}
			written, pending = append(written, change), append(pending, change)
		}
	}
	if len(written) > 0 && t.namespaceUID == "" { // this run has created the namespace
		if t.namespaceUID, err = t.tenantClient.GetNamespaceUID(ctx, t.tenant.Namespace); err != nil {
			return nil, err
		}
	}
	next.NamespaceUID = t.namespaceUID
	return pending, t.writeConfigMap(ctx, next, written, job.Log)
}

// cloneConfigMap returns a modifiable copy that has the tenant's current identity.
func (t *target) cloneConfigMap() published.ConfigMap {
	next := t.configMap.Clone()
	next.Tenant, next.Namespace, next.NamespaceUID, next.Names = t.tenant.Name, t.tenant.Namespace, t.namespaceUID, t.tenant.Names
	return next
}

// writeConfigMap writes next if there are changes, and records their outcome.
func (t *target) writeConfigMap(ctx context.Context, next published.ConfigMap, changes []plan.DeliveryChange, log *plan.Log) (err error) {
	if len(changes) == 0 {
		return nil
	}
	t.configMap, err = published.Write(ctx, t.client, next)
	for _, change := range changes {
		log.Record(change.ID, delivery.ClassifyWrite(err))
	}
	return err
}
