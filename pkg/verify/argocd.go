package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// readApplications reads why Argo CD has not deployed an app, and removes the causes that tiersecret is responsible for.
// An Application that cannot be read is omitted, because the roles for Git delivery do not cover Argo CD.
func (o *observer) readApplications(ctx context.Context, apps []status.App) {
	appsByApplication, hasUndeployedApp := map[string][]int{}, false
	for index, app := range apps {
		o.apps[index].Application = status.Application{}
		if app.IsDeployed() || o.replacedBy[app.App] > 0 {
			continue
		}
		hasUndeployedApp = true
		if name := cmp.Or(app.FindApplication(), o.Applications[app.App]); name != "" {
			appsByApplication[name] = append(appsByApplication[name], index)
		}
	}
	client := application.Client{Clusters: o.Clusters, Tenant: o.Tenant}
	var hasTerminated atomic.Bool
	parallel.Each(cluster.MaxInFlight, slices.Collect(maps.Keys(appsByApplication)), func(_ int, name string) error {
		described, _ := client.Describe(ctx, name, o.start, o.listValues)
		for _, index := range appsByApplication[name] {
			isBlocking, err := o.terminateRejectedSync(ctx, client, name, apps[index])
			described.IsSyncingRejectedValue = described.IsSyncingRejectedValue || isBlocking && err != nil
			if isBlocking && err == nil {
				hasTerminated.Store(true)
			}
		}
		for _, index := range appsByApplication[name] {
			o.apps[index].Application = described
		}
		return nil
	})
	hasWaited := time.Since(o.start) >= firstRefreshInterval
	if o.RequestSyncs != nil && hasUndeployedApp && (hasWaited || hasTerminated.Load()) {
		refreshedApps, _ := o.RequestSyncs(ctx, o.Tenant) // the entries stay pending, so the next refresh asks again
		o.refreshedApps = append(o.refreshedApps, refreshedApps...)
	}
}

// terminateRejectedSync ends a sync that waits for the pods of a value that has been rolled back. No other sync of its
// Application would start until then.
func (o *observer) terminateRejectedSync(
	ctx context.Context,
	client application.Client,
	name string,
	app status.App,
) (isBlocking bool, err error) {
	rejected := o.Rejected[app.App]
	isRejected := func(workload status.Workload) bool { return workload.Carries(rejected) }
	index := slices.IndexFunc(app.Workloads, isRejected)
	if index < 0 || rejected.Hash == "" {
		return false, nil
	}
	ref := app.Workloads[index].Ref
	return client.TerminateSync(ctx, name, ref, func(ctx context.Context) (bool, error) {
		observed := o.evaluate(o.client.ListWorkloadsAndPods(ctx, o.Tenant.Namespace, o.Tenant.WorkloadKinds))
		hasRejectedValue := slices.ContainsFunc(observed.apps, func(current status.App) bool {
			return slices.ContainsFunc(current.Workloads, func(workload status.Workload) bool {
				return workload.Ref == ref && isRejected(workload)
			})
		})
		return hasRejectedValue, observed.err
	})
}

// listValues returns the values that a message of Argo CD could quote.
func (o *observer) listValues(ctx context.Context) ([]payload.Payload, error) {
	var names []string
	for app, injection := range o.Injections {
		names = append(names, injection.Secret, o.Rejected[app].Secret)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	secrets, err := o.client.GetSecrets(ctx, o.Tenant.Namespace, names, o.Tenant.Names.Key)
	values := make([]payload.Payload, len(secrets))
	for index, observed := range secrets {
		values[index] = observed.Value
	}
	return values, err
}
