package stamp

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chartprobe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Planner plans edits in one repository. It caches the repository's
// structure, so it must not outlive a change of the files. It is safe for concurrent use.
type Planner struct {
	root           string
	kustomizeFlags []string
	builder        *render.Builder
	prober         *chartprobe.Prober
	// getIndex walks the repository on first use, which an idle run avoids.
	getIndex func() (*appdir.Index, error)
	// optOutCandidates caches mayOptOut by path, because tenants can share an apps directory.
	optOutCandidates *parallel.Memo[string, bool]
	// fileDigests and chartFiles are by resolved path, because tenants share bases and charts.
	fileDigests *parallel.Memo[string, fileDigest]
	chartFiles  *parallel.Memo[string, []string]
	// scans is nil unless the Planner is the result of ForTenant.
	scans *scanCache
}

// NewPlanner returns a Planner that follows no path or symlink out of root.
// kustomizeFlags are passed to kustomize build, so they must not come from the repository.
func NewPlanner(root string, kustomizeFlags []string) *Planner {
	getIndex := sync.OnceValues(func() (*appdir.Index, error) {
		repo, err := appdir.OpenRepo(root)
		if err != nil {
			return nil, err
		}
		return appdir.NewIndex(repo), nil
	})
	builder := render.NewBuilder()
	return &Planner{
		root:             root,
		kustomizeFlags:   kustomizeFlags,
		builder:          builder,
		prober:           chartprobe.New(builder),
		getIndex:         getIndex,
		optOutCandidates: new(parallel.Memo[string, bool]),
		fileDigests:      new(parallel.Memo[string, fileDigest]),
		chartFiles:       new(parallel.Memo[string, []string]),
	}
}

// method is how an app's injection is written.
type method int

const (
	methodNone    method = iota
	methodInPlace        // edit the workloads' own files
	methodPatch          // write a generated patch into a kustomization
	methodValues         // set keys in a Helm values file
)

// appPlan is the state of one app during planning.
type appPlan struct {
	*Planner
	repo    *appdir.Repo
	app     appdir.App
	request workload.Request
	source  appdir.Source
	scan    *scanResult // nil for a chart
	patch   patchState
	values  valuesState

	method method
	// changes are the edits of the source files for methodInPlace.
	changes []workload.Change
	// splicedFiles are the result of changes, without those of any other app.
	splicedFiles []File
	// builds are the sources that include an edited file.
	builds []appdir.Source
	// isVerified reports that the builds need not run, because they have with the same inputs.
	isVerified bool
	edit       Edit
	err        error
}

// Plan returns the edit or the error of each of requests, which are apps of one tenant. It writes nothing in the
// repository. It runs kustomize or helm only for apps whose files must change by more than the hash, or whose builds
// have other inputs than when they last ran.
func (p *Planner) Plan(ctx context.Context, requests []appdir.Request) ([]Edit, []error) {
	edits, errs := p.planEdits(ctx, requests)
	for index, err := range errs {
		errs[index] = p.checkHint(ctx, requests[index], err)
	}
	return edits, errs
}

func (p *Planner) planEdits(ctx context.Context, requests []appdir.Request) ([]Edit, []error) {
	plans := p.readApps(requests, (*appPlan).selectMethod)
	checkDistinctWorkloads(plans)
	bindCharts(ctx, plans)
	files := composeFiles(listPending(plans))
	var unverified []*appPlan
	for _, plan := range listPending(plans) {
		plan.isVerified = len(plan.builds) > 0 && plan.isRecorded(files)
		if !plan.isVerified && len(plan.builds) > 0 {
			unverified = append(unverified, plan)
		}
	}
	if len(unverified) > 0 {
		p.verify(ctx, unverified)
		p.verify(ctx, listPending(selectFallbacks(unverified)))
		p.rebindCharts(ctx, unverified)
		p.checkVendoredCharts(ctx, unverified)
		files = composeFiles(listPending(plans))
	}
	writeRecords(listPending(plans), files)

	edits, errs := make([]Edit, len(plans)), make([]error, len(plans))
	for i, plan := range plans {
		if len(plan.edit.Files) == 0 {
			plan.edit.Action = ActionNone
		}
		if errs[i] = plan.err; plan.err == nil {
			edits[i] = plan.edit
		}
	}
	return edits, errs
}

// selectFallbacks selects a generated patch for each of plans whose edit in place has failed its verification, and
// returns those. A patch of the user's can overwrite such an edit, but a generated one runs after the user's.
func selectFallbacks(plans []*appPlan) []*appPlan {
	var fallbacks []*appPlan
	for _, plan := range plans {
		acceptsPatch := plan.method == methodInPlace && plan.request.HasConfig() && plan.patch.host != nil
		if acceptsPatch && errors.Is(plan.err, errVerificationFailed) {
			plan.err = plan.selectPatch()
			fallbacks = append(fallbacks, plan)
		}
	}
	return fallbacks
}

// readApps reads each app's files concurrently, and then calls next for it.
func (p *Planner) readApps(requests []appdir.Request, next func(*appPlan) error) []*appPlan {
	scans := p.scans
	if scans == nil {
		scans = newScanCache(p.root)
	}
	plans := make([]*appPlan, len(requests))
	for i, request := range requests {
		plans[i] = &appPlan{
			Planner: p,
			repo:    scans.repo,
			app:     request.App,
			request: request.ToWorkloadRequest(),
			edit:    Edit{App: request.App.Name, Action: ActionNone},
		}
	}
	errs := parallel.Each(runtime.GOMAXPROCS(0), plans, func(_ int, plan *appPlan) error {
		if scans.openErr != nil {
			return scans.openErr
		}
		switch err := plan.read(scans); {
		case err == nil:
			return next(plan)
		case plan.app.IsExcluded: // files that cannot be read were never injected
			return nil
		default:
			return err
		}
	})
	for i, err := range errs {
		plans[i].err = err
	}
	return plans
}

func (p *appPlan) isUpToDate() bool {
	return p.edit.Observed.Injection == naming.Injection{Secret: p.request.Secret, Hash: p.request.Hash}
}

// setMethod records that the app's files change, and the resulting action.
func (p *appPlan) setMethod(selected method, isFirstInjection bool) {
	switch p.method, p.edit.Action = selected, ActionUpdate; {
	case !p.request.HasConfig():
		p.edit.Action = ActionRemove
	case isFirstInjection:
		p.edit.Action = ActionInject
	}
}

func listPending(plans []*appPlan) []*appPlan {
	var pending []*appPlan
	for _, plan := range plans {
		if plan.err == nil && plan.method != methodNone {
			pending = append(pending, plan)
		}
	}
	return pending
}
