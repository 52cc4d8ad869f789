package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// The interval between two reads of what cannot be watched doubles. They happen only while an app is not deployed.
const (
	firstRefreshInterval = 4 * time.Second
	maxRefreshInterval   = time.Minute
)

// observation is the state of a change's apps at one time.
type observation struct {
	now  time.Time
	apps []status.App
	// err is why a kind could not be listed.
	err error
	// replacedBy has the revision that gave an app another value than the change's.
	replacedBy map[string]int
	// isBehindRejectedSync has the apps whose rollback waits for a sync that could not be terminated.
	isBehindRejectedSync map[string]bool
	// refreshedApps had a pending entry, which Argo CD has rendered at the request of this verification.
	refreshedApps []string
}

// observer keeps one tenant's workloads and pods current. Its methods must not be called concurrently.
type observer struct {
	Verifier
	Change

	client *cluster.Client
	cache  *cluster.WatchCache
	start  time.Time

	// These fields have the results of refresh.
	apps          []status.AppInput
	replacedBy    map[string]int
	refreshedApps []string

	refreshAt       time.Time
	refreshInterval time.Duration
	// hasUndeployedApp is of the last observation.
	hasUndeployedApp bool
}

func (v Verifier) startObserver(ctx context.Context, change Change) (*observer, error) {
	tenant := change.Tenant
	client, err := v.Clusters.GetClient(tenant.Context)
	if err != nil {
		return nil, err
	}
	o := &observer{Verifier: v, Change: change, client: client, start: time.Now()}
	o.refreshAt, o.refreshInterval = o.start.Add(firstRefreshInterval), firstRefreshInterval
	if len(change.Rejected) > 0 {
		o.refreshAt = o.start
	}
	for _, app := range slices.Sorted(maps.Keys(change.Injections)) {
		o.apps = append(o.apps, status.AppInput{
			Name:      app,
			Injection: change.Injections[app],
			Delivery:  status.Delivery{Mode: status.DeliveryModeGit, Current: true},
		})
	}
	o.readMutableSecrets(ctx)
	listings := client.ListWorkloadsAndPods(ctx, tenant.Namespace, tenant.WorkloadKinds)
	// Each watch costs memory, and an empty kind matters only to an app whose workload has yet to be created.
	if !slices.ContainsFunc(o.evaluate(listings).apps, func(app status.App) bool { return len(app.Workloads) == 0 }) {
		listings = slices.DeleteFunc(listings, func(listing cluster.Listing) bool {
			return len(listing.Objects) == 0 && listing.Err == nil && listing.Kind != workloadstate.KindPod
		})
	}
	o.cache = client.StartWatch(ctx, tenant.Namespace, listings)
	return o, nil
}

// observe makes no request.
func (o *observer) observe() observation {
	observed := o.evaluate(o.cache.GetListings())
	o.hasUndeployedApp = slices.ContainsFunc(observed.apps, func(app status.App) bool {
		return !app.IsDeployed() && o.replacedBy[app.App] == 0
	})
	return observed
}

func (o *observer) evaluate(listings []cluster.Listing) observation {
	in := status.Input{
		Tenant:        o.Tenant.Name,
		Names:         o.Tenant.Names,
		Now:           time.Now(),
		Apps:          o.apps,
		FormatCommand: o.FormatCommand,
		KubectlFlags:  o.Tenant.FormatKubectlFlags(),
	}
	err := AddListings(&in, listings)
	observed := observation{now: in.Now, apps: status.Evaluate(in), err: err, replacedBy: o.replacedBy}
	observed.refreshedApps = o.refreshedApps
	observed.isBehindRejectedSync = map[string]bool{}
	for _, app := range o.apps {
		observed.isBehindRejectedSync[app.Name] = app.Application.IsSyncingRejectedValue
	}
	return observed
}

// AddListings adds the listings' objects to in. It marks what depends on a failed list as unknown, and returns that
// list's error.
func AddListings(in *status.Input, listings []cluster.Listing) error {
	var err error
	for _, listing := range listings {
		in.Objects = append(in.Objects, listing.Objects...)
		err = cmp.Or(err, listing.Err)
		if listing.Err != nil {
			in.PodsListFailed = true
			in.WorkloadsListFailed = in.WorkloadsListFailed || listing.Kind != workloadstate.KindPod
		}
		if listing.Forbidden {
			in.ForbiddenKinds = append(in.ForbiddenKinds, listing.Kind)
		}
	}
	return err
}

func (o *observer) isRefreshDue(observed observation) bool {
	return o.hasUndeployedApp && !observed.now.Before(o.refreshAt)
}

func (o *observer) getRefreshDelay() time.Duration {
	if !o.hasUndeployedApp {
		return maxRefreshInterval
	}
	return time.Until(o.refreshAt)
}

// refresh reads the state and the Applications. What it cannot read stays as it was: that only makes a cause less exact.
func (o *observer) refresh(ctx context.Context, observed observation) {
	o.readReplacements(ctx)
	o.readMutableSecrets(ctx)
	o.readApplications(ctx, observed.apps)
	o.refreshAt = time.Now().Add(o.refreshInterval)
	o.refreshInterval = min(2*o.refreshInterval, maxRefreshInterval)
}

func (o *observer) readReplacements(ctx context.Context) {
	recorded, err := o.client.GetState(ctx, o.Tenant.Namespace, o.Tenant.Name)
	latest := recorded.Revisions.GetLatest()
	if err != nil || latest.Number <= o.Revision || latest.IsProposed() {
		return
	}
	o.replacedBy = map[string]int{}
	for app, injection := range o.Injections {
		if latest.Apps[app] != injection {
			o.replacedBy[app] = latest.Number
		}
	}
}

// readMutableSecrets reads the Secrets with fixed names, whose history tells which value a container started with.
func (o *observer) readMutableSecrets(ctx context.Context) {
	var names []string
	for _, app := range o.apps {
		injection := app.Injection
		if injection.Secret != "" && !naming.HasHashSuffix(injection.Secret, injection.Hash) {
			names = append(names, injection.Secret)
		}
	}
	secrets, _ := o.client.GetSecrets(ctx, o.Tenant.Namespace, names, o.Tenant.Names.Key)
	for _, observed := range secrets {
		for index, app := range o.apps {
			if app.Injection.Secret == observed.Name {
				o.apps[index].Secret = observed
			}
		}
	}
}
