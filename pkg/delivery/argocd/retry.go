package argocd

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// RequestPendingSyncs asks Argo CD again for each of the tenant's pending entries, as an apply does. It reads no source,
// and does nothing for a tenant without Argo CD settings or without a pending entry. An entry that stays pending is no
// error.
func (d Delivery) RequestPendingSyncs(ctx context.Context, tenant config.Tenant) error {
	if tenant.ArgoCD == nil {
		return nil
	}
	at, err := d.locate(tenant)
	if err != nil {
		return err
	}
	configMap, err := at.readConfigMap(ctx)
	if err != nil {
		return err
	}
	p := &publication{location: at, job: delivery.Job{Log: &plan.Log{}}, before: configMap, current: configMap}
	for _, app := range configMap.ListApps() {
		if entry := configMap.Apps[app]; entry.Pending {
			p.pending = append(p.pending, newEntryChange(app, plan.EntryRefresh, entry.Injection))
		}
	}
	if len(p.pending) == 0 {
		return nil
	}
	var batch syncBatch
	if err := p.requestSyncs(ctx, &batch); err != nil {
		return err
	}
	return p.completeSyncs(ctx, &batch)
}
