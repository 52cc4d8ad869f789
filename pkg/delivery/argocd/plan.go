package argocd

import (
	"context"
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

const name = "argocd"

func (o *observation) Plan(ctx context.Context, request delivery.Request) (plan.Delivery, error) {
	op, settings, exists := request.Operation, o.tenant.ArgoCD, o.configMap.Exists()
	planned := plan.Delivery{
		Name:              name,
		Deploys:           op.Kind.WritesSecrets(),
		IdentifiesCluster: true,
		ResourceKeys: []string{
			fmt.Sprintf("the published ConfigMap %s on %s", settings.PublishAs, o.client.Server),
		},
	}
	server := request.Recorded.Config.ArgoCD.Server
	if !exists && server != "" && server != o.client.Server && !op.Lifts(operation.GuardConfig) {
		return planned, usererror.New("%s was published on %s, and there is no ConfigMap %s/%s on %s",
			o.tenant.Name, server, naming.PublishedNamespace, settings.PublishAs, o.client.Server).
			Hint("check --argocd-context; if Argo CD has moved, pass --reconfigure")
	}
	if !exists || server == "" {
		planned.NewServer = o.client.Server
	}
	if planned.Deploys {
		o.planEntries(&planned, request)
	}
	if len(planned.Changes) > 0 {
		pins, err := o.readJobPins(ctx, request, planned.Changes)
		if err != nil {
			return planned, err
		}
		planned.Publication = &plan.Publication{
			Stored:       o.configMap.GetStored(),
			NamespaceUID: o.namespaceUID,
			JobPins:      pins,
		}
		// The API server would reject it only after the Secrets are written.
		if err := o.applyChanges(o.configMap, o.namespaceUID, planned.Changes, pins).ValidateSize(); err != nil {
			return planned, err
		}
	}
	// Before a first publication, listing the Applications also detects a wrong --argocd-context while nothing is
	// written yet.
	if len(planned.Changes) > 0 && (op.Mode != operation.ModeApply || !exists) {
		applications, err := o.findApplications(ctx, &o.session.applications)
		if err != nil {
			return planned, err
		}
		for index := range planned.Changes {
			change := &planned.Changes[index]
			change.Applications = listNames(applications[change.ID.Name])
			change.ManualSync = o.hasManualSync(ctx, &o.session.sets, applications[change.ID.Name])
		}
		if op.Mode != operation.ModeApply { // Apply adds its own
			affected := listAffected(applications, planned.Changes)
			planned.Warnings = append(planned.Warnings, o.listRollingSyncWarnings(ctx, &o.session.sets, affected)...)
		}
	}
	err := o.planRemovals(ctx, &planned, request)
	return planned, err
}

// planEntries lists the entries that differ from the specs, and those that an earlier run left pending.
func (o *observation) planEntries(planned *plan.Delivery, request delivery.Request) {
	planned.Rollouts, planned.FirstDeliveries = map[string]bool{}, map[string]bool{}
	isPublished := map[string]bool{}
	if o.isBoundElsewhere() {
		planned.Changes = append(planned.Changes, newEntryChange("", plan.EntryRebind, naming.Injection{}))
	}
	for _, spec := range request.Specs {
		entry, exists := o.configMap.Apps[spec.App]
		differs := entry.Injection != spec.GetInjection() || o.configMap.Names != spec.Scheme
		if exists {
			planned.Rollouts[spec.App] = differs || entry.Pending
		}
		planned.FirstDeliveries[spec.App] = entry.Secret == "" && spec.HasConfig()
		if differs || !exists {
			change := newEntryChange(spec.App, plan.EntryPublish, spec.GetInjection())
			change.Projection = spec.Projection
			planned.Changes, isPublished[spec.App] = append(planned.Changes, change), true
		}
	}
	for _, app := range o.configMap.ListApps() {
		if entry := o.configMap.Apps[app]; entry.Pending && request.Operation.Selects(app) && !isPublished[app] {
			planned.Changes = append(planned.Changes, newEntryChange(app, plan.EntryRefresh, entry.Injection))
		}
	}
}

// planRemovals removes the entry of an app that has left the tenant, once its Application is gone too.
func (o *observation) planRemovals(ctx context.Context, planned *plan.Delivery, request delivery.Request) error {
	if !request.Operation.Kind.Prunes() {
		return nil
	}
	for _, app := range o.configMap.ListApps() {
		if state.AppList(request.Apps).Contains(app) || !request.Operation.Selects(app) {
			continue
		}
		applications, err := o.findApplications(ctx, &o.session.applications)
		if err != nil {
			return err
		}
		if len(applications[app]) > 0 {
			planned.Warnings = append(planned.Warnings, fmt.Sprintf(
				"%s is no longer an app, but keeps its entry while Application %s exists",
				app,
				applications[app][0].Metadata.Name,
			))
			continue
		}
		removal := newEntryChange(app, plan.EntryRemove, naming.Injection{})
		removal.Removed = o.configMap.Apps[app].Injection
		planned.Removals = append(planned.Removals, removal)
	}
	return nil
}

func newEntryChange(app, action string, injection naming.Injection) plan.DeliveryChange {
	return plan.DeliveryChange{ID: plan.ChangeID{Kind: plan.KindEntry, Name: app}, Action: action, Injection: injection}
}
