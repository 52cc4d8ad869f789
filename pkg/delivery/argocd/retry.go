package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// RequestPendingSyncs asks Argo CD again for each of the tenant's pending entries, as an apply does. It reads no source,
// and does nothing for a tenant without Argo CD settings or without a pending entry. It returns the apps whose entries
// are no longer pending. An entry that stays pending is no error.
func (d Delivery) RequestPendingSyncs(ctx context.Context, tenant config.Tenant) ([]string, error) {
	if tenant.ArgoCD == nil {
		return nil, nil
	}
	at, err := d.locate(tenant)
	if err != nil {
		return nil, err
	}
	configMap, err := at.readConfigMap(ctx)
	if err != nil {
		return nil, err
	}
	p := &publication{location: at, job: delivery.Job{Log: &plan.Log{}}, before: configMap, current: configMap}
	for _, app := range configMap.ListApps() {
		if entry := configMap.Apps[app]; entry.Pending {
			p.pending = append(p.pending, newEntryChange(app, plan.EntryRefresh, entry.Injection))
		}
	}
	if len(p.pending) == 0 {
		return nil, nil
	}
	var batch syncBatch
	if err := p.requestSyncs(ctx, &batch); err != nil {
		return nil, err
	}
	if err := p.completeSyncs(ctx, &batch); err != nil {
		return nil, err
	}
	var refreshedApps []string
	for _, event := range p.job.Log.ListEvents() {
		if event.Change.Kind == plan.KindRefresh && event.Outcome == plan.OutcomeDone {
			refreshedApps = append(refreshedApps, event.Change.Name)
		}
	}
	return refreshedApps, nil
}
