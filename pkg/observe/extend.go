package observe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// maxConcurrentVersionReads is how many earlier versions of sources are read at once.
const maxConcurrentVersionReads = 16

// extension is one call of Extend. Each of its methods sets other fields of next, so they run concurrently.
type extension struct {
	*Connection
	request snapshot.Request
	// previous is not modified, and next starts as a shallow copy of it.
	previous, next *snapshot.Snapshot
}

// Extend returns a Snapshot that also has what request names, after one round trip.
// plans are the deliveries' plans, if they have been made; they affect what the deliveries refer to.
func (c *Connection) Extend(
	ctx context.Context,
	s *snapshot.Snapshot,
	request snapshot.Request,
	plans []plan.Delivery,
) (*snapshot.Snapshot, error) {
	e := extension{Connection: c, request: request, previous: s, next: new(*s)}
	err := parallel.Do(
		func() error { return e.readSources(ctx) },
		func() error { return e.readNamedSecrets(ctx) },
		func() error { return e.readForChecks(ctx) },
		func() error { return cmp.Or(e.readObjects(ctx), e.readReferences(ctx, plans)) },
		func() error { return cmp.Or(e.readFromDeliveries(ctx), e.readConfigCheckout(ctx), e.readFleet(ctx)) },
	)
	if err != nil {
		return s, err
	}
	return e.next, nil
}

// extendMap returns a copy of m with the result for each of keys.
func extendMap[K comparable, V any](m map[K]V, keys []K, getResult func(index int) V) map[K]V {
	extended := make(map[K]V, len(m)+len(keys))
	maps.Copy(extended, m)
	for index, key := range keys {
		extended[key] = getResult(index)
	}
	return extended
}

func listDistinct[T comparable](items []T) []T {
	isListed := map[T]bool{}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		wasListed := isListed[item]
		isListed[item] = true
		return wasListed
	})
}

func (e extension) readSources(ctx context.Context) error {
	details := &e.next.Details
	if e.request.Tiers {
		details.Tiers = e.Loader.ReadTiers(ctx, e.Tenant)
	}
	refs := listDistinct(e.request.Versions)
	results, _ := parallel.Map(maxConcurrentVersionReads, refs, func(ref source.Ref) (snapshot.VersionResult, error) {
		content, err := e.Loader.ReadVersion(ctx, ref)
		return snapshot.VersionResult{Content: content, Err: err}, nil
	})
	details.Versions = extendMap(
		details.Versions,
		refs,
		func(index int) snapshot.VersionResult { return results[index] },
	)
	refs = listDistinct(e.request.Histories)
	histories, err := parallel.Map(len(refs), refs, func(ref source.Ref) ([]source.HistoryEntry, error) {
		return e.Loader.sources.ListVersions(ctx, ref)
	})
	details.Histories = extendMap(
		details.Histories,
		refs,
		func(index int) []source.HistoryEntry { return histories[index] },
	)
	return cmp.Or(err, ctx.Err())
}

func (e extension) readNamedSecrets(ctx context.Context) error {
	names := listDistinct(e.request.Secrets)
	if len(names) == 0 {
		return nil
	}
	found, err := e.client.GetSecrets(ctx, e.Tenant.Namespace, names, e.Tenant.Names.Key)
	e.next.Secrets = e.previous.Secrets.Replace(names, found)
	e.next.Details.ReadSecrets = extendMap(e.previous.Details.ReadSecrets, names, func(int) bool { return true })
	return err
}

func (e extension) readObjects(ctx context.Context) error {
	kinds := listDistinct(e.request.Kinds)
	listings, err := parallel.Map(len(kinds), kinds, func(kind string) (snapshot.Listing, error) {
		if kind != snapshot.CustomWorkloads {
			objects, err := e.client.ListObjects(ctx, e.Tenant.Namespace, kind)
			return snapshot.Listing{Objects: objects, Err: err, IsForbidden: errors.Is(err, cluster.ErrForbidden)}, nil
		}
		var combined snapshot.Listing
		customKinds := slices.Concat(naming.ListBuiltinWorkloadKinds(), e.Tenant.WorkloadKinds)
		for _, listing := range e.client.ListCustomWorkloads(ctx, e.Tenant.Namespace, customKinds) {
			combined.Objects = append(combined.Objects, listing.Objects...)
			combined.Err = cmp.Or(combined.Err, listing.Err)
		}
		return combined, nil
	})
	e.next.Details.Listings = extendMap(
		e.previous.Details.Listings,
		kinds,
		func(index int) snapshot.Listing { return listings[index] },
	)
	return err
}

func (e extension) readReferences(ctx context.Context, plans []plan.Delivery) error {
	names := listDistinct(e.request.References)
	if len(names) == 0 {
		return nil
	}
	log := &plan.Log{}
	jobs := make([]SessionJob, len(e.Bindings))
	for index, binding := range e.Bindings {
		jobs[index] = SessionJob{binding.Session, delivery.Job{Tenant: e.Tenant, Plan: plans[index], Log: log}}
	}
	references, err := listReferences(ctx, e.client, e.Tenant, jobs, names, func(warning string) {
		e.next.Warnings = slices.Concat(e.next.Warnings, []string{warning})
	})
	e.next.Details.References = extendMap(e.previous.Details.References, names, func(index int) snapshot.Reference {
		return references[names[index]]
	})
	return err
}

func (e extension) readFromDeliveries(ctx context.Context) error {
	request, details := e.request, &e.next.Details
	var specs []naming.InjectionSpec
	if request.Deliveries || request.ManifestWorkloads || request.AppsWithoutPods || len(request.Carried) > 0 {
		isOmitted := func(app string) bool { return !e.Operation.Selects(app) }
		specs = e.previous.BuildSpecs(slices.DeleteFunc(slices.Clone(e.previous.Apps), isOmitted))
	}
	queries, optOutApps := listDistinct(request.Carried), listDistinct(request.OptOuts)
	deliveries, workloads := []snapshot.Delivery{}, map[string][]string{}
	details.Carried = extendMap(details.Carried, queries, func(int) bool { return false })
	details.OptedOut = extendMap(details.OptedOut, optOutApps, func(int) bool { return false })
	for _, binding := range e.Bindings {
		if request.Deliveries {
			delivered, err := binding.Observation.ReadDelivered(ctx, specs)
			if err != nil {
				return err
			}
			deliveries = append(deliveries, delivered)
		}
		if request.ManifestWorkloads {
			maps.Copy(workloads, binding.Observation.ListWorkloads(specs))
		}
		for _, app := range binding.Observation.ListOptedOut(e.previous.BuildSpecs(optOutApps)) {
			details.OptedOut[app] = true
		}
		if len(queries) == 0 {
			continue
		}
		carried, err := binding.Observation.FindCarried(ctx, specs, queries)
		if err != nil {
			return err
		}
		for _, query := range carried {
			details.Carried[query] = true
		}
	}
	if request.Deliveries {
		details.Deliveries = deliveries
	}
	if request.ManifestWorkloads {
		details.ManifestWorkloads = workloads
	}
	if request.AppsWithoutPods {
		details.AppsWithoutPods = e.findAppsWithoutPods(specs)
	}
	return nil
}

func (e extension) findAppsWithoutPods(specs []naming.InjectionSpec) map[string]bool {
	statuses := make([]status.Delivery, len(specs))
	for _, binding := range e.Bindings {
		statuses = binding.Observation.GetStatus(specs, statuses)
	}
	apps := map[string]bool{}
	for index, delivered := range statuses {
		apps[specs[index].App] = delivered.NoWorkload || delivered.OptedOut
	}
	return apps
}

func (e extension) readConfigCheckout(ctx context.Context) error {
	if !e.request.ConfigCheckout {
		return nil
	}
	checkout := &snapshot.Checkout{}
	if repo, isInGit := gitrepo.Find(gitrepo.ResolvePath(e.Tenant.ConfigPath)); isInGit {
		err := repo.ValidateCurrent(ctx, gitrepo.RemoteBranch(e.Tenant.Git))
		checkout = &snapshot.Checkout{Root: repo.Root, IsBehind: errors.Is(err, gitrepo.ErrBehind), Err: err}
	}
	e.next.Details.ConfigCheckout = checkout
	return ctx.Err()
}

func (e extension) readFleet(ctx context.Context) (err error) {
	if e.request.Fleet {
		e.next.Details.Fleet, err = e.Fleet.read(ctx, e.clusters)
	}
	return err
}
