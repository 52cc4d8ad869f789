package argocd

import (
	"context"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/published"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

const name = "argocd"

func (t *target) Plan(ctx context.Context, request delivery.Request) (plan.Delivery, error) {
	planned := plan.Delivery{
		Name: name, Deploys: t.policy.WriteSecrets && t.policy.Goal != plan.GoalResume, IdentifiesCluster: true,
		Delivered:    make(map[string]naming.Injection, len(t.configMap.Apps)),
		ResourceKeys: []string{fmt.Sprintf("the published ConfigMap %s on %s", t.tenant.ArgoCD.PublishAs, t.client.Server)},
	}
	for app, entry := range t.configMap.Apps {
		planned.Delivered[app] = entry.Injection
	}
	if server := request.Recorded.ArgoCD.Server; !t.configMap.Exists() && server != "" && server != t.client.Server && !t.policy.Reconfigure {
		return planned, usererror.New("%s was published on %s, and there is no ConfigMap %s/%s on %s", t.tenant.Name, server, published.Namespace, t.tenant.ArgoCD.PublishAs, t.client.Server).
			Hint("check --argocd-context; if Argo CD has moved, pass --reconfigure")
	}
	if !t.configMap.Exists() || request.Recorded.ArgoCD.Server == "" {
		planned.NewServer = t.client.Server
	}
	if planned.Deploys {
		t.planEntries(&planned, request.Specs)
		if err := t.validateSize(planned.Changes); err != nil {
			return planned, err
		}
	}
	// Before a first publication, listing the Applications also detects a wrong --argocd-context while nothing is written yet.
	if len(planned.Changes) > 0 && (t.policy.Preview || t.policy.DryRun || !t.configMap.Exists()) {
		applications, err := t.findApplications(ctx, &t.applications)
		if err != nil {
			return planned, err
		}
		for index := range planned.Changes {
			change := &planned.Changes[index]
			change.Applications, change.ManualSync = describeApplications(applications[change.ID.Name])
		}
	}
	return planned, t.planRemovals(ctx, &planned, request.Apps)
}

// planEntries lists the entries that differ from the specs, and those that an earlier run left pending.
func (t *target) planEntries(planned *plan.Delivery, specs []naming.InjectionSpec) {
	planned.Rollouts, planned.FirstDeliveries = map[string]bool{}, map[string]bool{}
	isPublished := map[string]bool{}
	if t.isBoundElsewhere() {
		planned.Changes = append(planned.Changes, newEntryChange("", plan.EntryRebind, naming.Injection{}))
	}
	for _, spec := range specs {
		entry, exists := t.configMap.Apps[spec.App]
		injection := naming.Injection{Secret: spec.Secret, Hash: spec.Hash}
		differs := entry.Injection != injection || t.configMap.Names != spec.Scheme
		if exists {
			planned.Rollouts[spec.App] = differs || entry.Pending
		}
		planned.FirstDeliveries[spec.App] = entry.Secret == "" && spec.HasConfig()
		if isPublished[spec.App] = differs || !exists; isPublished[spec.App] {
			change := newEntryChange(spec.App, plan.EntryPublish, injection)
			change.Projection = spec.Projection
			planned.Changes = append(planned.Changes, change)
		}
	}
	for _, app := range t.configMap.ListApps() {
		if entry := t.configMap.Apps[app]; entry.Pending && t.policy.Selects(app) && !isPublished[app] {
			planned.Changes = append(planned.Changes, newEntryChange(app, plan.EntryRefresh, entry.Injection))
		}
	}
}

// validateSize rejects changes that the API server would reject only after the Secrets are written.
func (t *target) validateSize(changes []plan.DeliveryChange) error {
	if len(changes) == 0 {
		return nil
	}
	next := t.cloneConfigMap()
	for _, change := range changes {
		if change.Action == plan.EntryPublish {
			next.Apps[change.ID.Name] = published.Entry{Injection: change.Injection, Projection: change.Projection, Pending: true}
		}
	}
	return next.ValidateSize()
}

// planRemovals removes the entry of an app that has left the tenant, once its Application is gone too.
func (t *target) planRemovals(ctx context.Context, planned *plan.Delivery, apps []string) error {
	t.removedApps = map[string]bool{}
	for _, app := range t.configMap.ListApps() {
		if _, isCurrent := slices.BinarySearch(apps, app); isCurrent || !t.policy.Prune || !t.policy.Selects(app) {
			continue
		}
		applications, err := t.findApplications(ctx, &t.applications)
		if err != nil {
			return err
		}
		if t.removedApps[app] = len(applications[app]) == 0; t.removedApps[app] {
			planned.Removals = append(planned.Removals, newEntryChange(app, plan.EntryRemove, naming.Injection{}))
		} else {
			planned.Warnings = append(planned.Warnings, fmt.Sprintf("%s is no longer an app, but keeps its entry while Application %s exists", app, applications[app][0].Metadata.Name))
		}
	}
	return nil
}

func newEntryChange(app, action string, injection naming.Injection) plan.DeliveryChange {
	return plan.DeliveryChange{ID: plan.ChangeID{Kind: plan.KindEntry, Name: app}, Action: action, Injection: injection}
}

func describeApplications(applications []cluster.Application) (names []string, manualSync bool) {
	for _, application := range applications {
		names, manualSync = append(names, application.Metadata.Name), manualSync || !application.IsAutomated()
	}
	return names, manualSync
}
