package git

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

type observation struct {
	session *session
	tenant  config.Tenant
	// apps is nil if there is no apps directory.
	apps map[string]appdir.App
	// checkout is nil unless the tenant's edits are committed. checkoutErr says why it could not be opened.
	checkout    *gitrepo.Checkout
	checkoutErr error
	// planners has one for each tree, which parses each of the tenant's files once.
	planners parallel.Memo[string, *stamp.Planner]
}

func (s *session) Read(ctx context.Context, tenant config.Tenant) (delivery.Observation, error) {
	if s.operation.Kind == operation.Offboard {
		return nil, nil
	}
	return s.read(ctx, tenant, s.commitsFor(tenant))
}

func (s *session) read(ctx context.Context, tenant config.Tenant, commits bool) (*observation, error) {
	o := &observation{session: s, tenant: tenant}
	if commits {
		o.checkout, o.checkoutErr = s.getCheckout(ctx, tenant)
	}
	if o.checkoutErr != nil && s.Mode == ModeCommit {
		return nil, o.checkoutErr
	}
	if err := s.validateSparseCheckout(ctx, tenant); err != nil {
		return nil, err
	}
	var err error
	o.apps, err = s.listApps(tenant)
	return o, err
}

// editsFiles reports whether the manifests are edited even if they have no injection yet.
func (o *observation) editsFiles() bool {
	return o.session.Mode == ModeEdit || o.session.Mode == ModeCommit
}

// carriesHashes is false where the plugin replaces whatever injection the files have.
func (o *observation) carriesHashes() bool {
	return o.apps != nil && (o.tenant.ArgoCD == nil || o.editsFiles())
}

// getName distinguishes the branches, because one that lags behind another has not been reverted.
func (o *observation) getName() string {
	if o.checkout == nil {
		return name
	}
	return name + ":" + o.checkout.Upstream.Branch
}

func (o *observation) GetTraits() delivery.Traits {
	if !o.carriesHashes() {
		return delivery.Traits{}
	}
	_, isInGit := gitrepo.Find(gitrepo.ResolvePath(o.tenant.AppsDir))
	return delivery.Traits{IsRevertible: isInGit, EditsManifests: o.editsFiles()}
}

func (o *observation) ListApps(context.Context) ([]string, string, error) {
	if o.apps == nil {
		return nil, "", nil
	}
	origin := filepath.ToSlash(cmp.Or(o.tenant.Layout.AppPath, o.tenant.Layout.FindCommonDirectory()))
	if !appdir.HasManifestExtension(origin) {
		origin += "/"
	}
	return slices.Sorted(maps.Keys(o.apps)), origin, nil
}

// readWorkTree omits an app whose files cannot be read as manifests, because it is delivered some other way.
func (o *observation) readWorkTree(specs []naming.InjectionSpec) map[string]stamp.Observation {
	return o.readTrees(tree{o.getRoot(), o.newRequests(o.apps, specs)})
}

func (o *observation) readTrees(trees ...tree) map[string]stamp.Observation {
	byApp := map[string]stamp.Observation{}
	for _, t := range trees {
		if len(t.requests) == 0 {
			continue
		}
		observations, errs := o.getPlanner(t.root).Observe(t.requests)
		for index, observed := range observations {
			if errs[index] == nil {
				byApp[t.requests[index].App.Name] = observed
			}
		}
	}
	return byApp
}

// ReadDelivered reads HEAD if the run commits, because uncommitted content is not deployed. For a review branch it
// reads the work tree, which has the base branch.
func (o *observation) ReadDelivered(ctx context.Context, specs []naming.InjectionSpec) (snapshot.Delivery, error) {
	delivered := snapshot.Delivery{Name: o.getName(), Injections: state.Injections{}, JobSecrets: map[string][]string{}}
	if !o.carriesHashes() {
		return delivered, nil
	}
	trees := []tree{{o.getRoot(), o.newRequests(o.apps, specs)}}
	if o.session.CreateBranch == "" {
		var err error
		if trees, err = o.listTrees(ctx, specs); err != nil {
			return delivered, err
		}
	}
	for app, observed := range o.readTrees(trees...) {
		delivered.Injections[app] = observed.Injection
		delivered.JobSecrets[app] = observed.JobSecrets
	}
	if o.session.operation.Kind == operation.Restore && len(delivered.Injections) > 0 {
		_, err := o.session.getDeployedBranches(ctx, o.tenant, o.apps) // an outdated checkout has outdated hashes
		return delivered, err
	}
	return delivered, nil
}

func (o *observation) ListWorkloads(specs []naming.InjectionSpec) map[string][]string {
	workloads := map[string][]string{}
	for app, observed := range o.readWorkTree(specs) {
		workloads[app] = observed.Workloads
	}
	return workloads
}

func (o *observation) ListOptedOut(specs []naming.InjectionSpec) []string {
	requests := o.newRequests(o.apps, specs)
	if len(requests) == 0 {
		return nil
	}
	return o.getPlanner(o.getRoot()).ListOptedOut(requests)
}

func (o *observation) GetStatus(specs []naming.InjectionSpec, previous []status.Delivery) []status.Delivery {
	statuses, observations := slices.Clone(previous), o.readWorkTree(specs)
	for index, spec := range specs {
		observed, wasRead := observations[spec.App]
		if !wasRead {
			continue
		}
		statuses[index] = status.Delivery{
			Mode:        status.DeliveryModeGit,
			Current:     observed.Injection == spec.GetInjection() || !observed.HasWorkload || observed.IsOptedOut,
			NotInjected: observed.HasWorkload && observed.Injection.Secret == "" && spec.HasConfig(),
			NoWorkload:  !observed.HasWorkload,
			OptedOut:    observed.IsOptedOut || observed.HasOnlyJobs,
		}
	}
	return statuses
}

func (*observation) FindApplication(context.Context, string) string { return "" }
