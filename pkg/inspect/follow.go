package inspect

import (
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// Follower watches whether one tenant's workloads and pods run the values that its Secrets hold.
// It makes no request while it waits. Its methods must not be called concurrently.
type Follower struct {
	reader *statusReader
	cache  *cluster.WatchCache
}

// AppStatus is the state of an app's workloads and pods. The conditions before those always hold.
type AppStatus struct {
	status.App

	// AwaitsManualSync reports that the app is not deployed, and that its Argo CD Application does not sync by itself.
	AwaitsManualSync bool
	// IsSyncDeferred reports that the app is not deployed, and that Argo CD did not accept the request to sync it.
	IsSyncDeferred bool
	// IsDeployed reports that the app's workloads have its hash.
	IsDeployed bool
}

// StartFollowing reads the tenant, and watches it until ctx ends.
func (i *Inspector) StartFollowing(
	ctx context.Context,
	tenant config.Tenant,
	op operation.Operation,
) (*Follower, error) {
	op.Kind, op.Mode = operation.Inspect, operation.ModePreview
	reader := &statusReader{
		inspector:        i,
		tenant:           tenant,
		start:            i.Observer.Now(),
		operation:        op,
		applicationNames: map[string]string{},
	}
	sessions, err := observe.OpenSessions(ctx, i.Deliveries, []config.Tenant{tenant}, op)
	if err != nil {
		return nil, err
	}
	defer observe.CloseSessions(sessions)
	if err := reader.readAll(ctx, reader.newRequest(sessions), &Result{}); err != nil {
		return nil, err
	}
	// A kind without objects has no workload that the change could break, and each watch costs memory.
	reader.listings = slices.DeleteFunc(reader.listings, func(listing cluster.Listing) bool {
		return len(listing.Objects) == 0 && listing.Kind != workloadstate.KindPod && !listing.Forbidden
	})
	return &Follower{reader: reader, cache: reader.client.StartWatch(ctx, tenant.Namespace, reader.listings)}, nil
}

// GetChanges returns a channel that receives after any number of changes.
func (f *Follower) GetChanges() <-chan struct{} { return f.cache.Changed }

// Evaluate returns the current status of each app. The error is that of a watch, and may be temporary.
func (f *Follower) Evaluate() ([]AppStatus, error) {
	f.reader.listings = f.cache.GetListings()
	in, err := f.reader.buildInput()
	in.SourceInvalid, in.Apps = false, append([]status.AppInput{}, in.Apps...)
	for index := range in.Apps {
		app := &in.Apps[index]
		app.SecretState, app.HoldDescription, app.Delivery.Current, app.Delivery.Pending = status.SecretCurrent, "", true, false
	}
	undeployed := status.FindUndeployedApps(in)
	statuses := make([]AppStatus, len(in.Apps))
	for index, app := range status.Evaluate(in) {
		_, isUndeployed := undeployed[app.App]
		statuses[index] = AppStatus{
			App:              app,
			IsDeployed:       !isUndeployed,
			AwaitsManualSync: isUndeployed && in.Apps[index].Application.IsManual,
		}
		statuses[index].IsSyncDeferred = isUndeployed && f.reader.input.Apps[index].Delivery.Pending
	}
	return statuses, err
}

// Reload reads the Secrets, the deliveries and the Argo CD Applications again, which are not watched.
func (f *Follower) Reload(ctx context.Context) error {
	reader := f.reader
	sessions, err := observe.OpenSessions(
		ctx, reader.inspector.Deliveries, []config.Tenant{reader.tenant}, reader.operation,
	)
	if err != nil {
		return err
	}
	defer observe.CloseSessions(sessions)
	run, err := reader.readInput(ctx, reader.newRequest(sessions), &Result{})
	if err == nil {
		reader.readApplications(ctx, run.Connection.Bindings)
	}
	return err
}
