package stamp

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// errVerificationFailed is wrapped by the error for a build that does not differ by exactly the injection.
var errVerificationFailed = errors.New("verification failed")

// verification builds the sources that include an edited file before and after the edits, in a scratch copy.
type verification struct {
	builder   *render.Builder
	scratch   *scratchCopy
	builds    []*sourceBuild
	processes []process
}

// siblingError is the error of an app that is not verified only because another app of its build has failed.
type siblingError struct{ error }

// verify completes the generated patches of plans, and sets err of each plan whose builds are not as desired.
//
// A process that several builds share does not tell which of them is at fault, and they can conflict with each other.
// So only builds in their own processes can reject an app.
func (p *Planner) verify(ctx context.Context, plans []*appPlan) {
	if len(plans) == 0 {
		return
	}
	isBatched := p.runVerification(ctx, plans, assignSharedProcesses)
	isRepeated := func(plan *appPlan) bool { return plan.err != nil }
	if !isBatched {
		isRepeated = hasSiblingError
	}
	for slices.ContainsFunc(plans, isRepeated) {
		plans = slices.DeleteFunc(slices.Clone(plans), func(plan *appPlan) bool { return !isRepeated(plan) })
		for _, plan := range plans {
			plan.err = nil
		}
		p.runVerification(ctx, listPending(plans), assignOwnProcesses)
		isRepeated = hasSiblingError
	}
}

func hasSiblingError(plan *appPlan) bool { return errors.As(plan.err, new(siblingError)) }

// runVerification reports whether any builds have shared a process.
func (p *Planner) runVerification(ctx context.Context, plans []*appPlan, assign assignProcessesFunc) (isBatched bool) {
	scratch, err := newScratchCopy(plans[0].repo)
	if err == nil {
		defer scratch.remove()
		v := &verification{builder: p.builder, scratch: scratch, builds: prepareBuilds(scratch, plans)}
		v.processes = assign(v.builds)
		isBatched = len(v.processes) < len(v.builds)
		err = v.run(ctx, plans)
	}
	for _, plan := range plans {
		plan.err = cmp.Or(plan.err, err)
		if scratch != nil {
			plan.err = scratch.translateError(plan.err)
		}
	}
	return isBatched
}

func (v *verification) run(ctx context.Context, plans []*appPlan) error {
	results := v.buildAll(ctx, (*sourceBuild).replacesCurrentPatch)
	v.forEachBuild(func(build *sourceBuild, pending []*appPlan) []error {
		// An outdated patch may fail its build, which then counts as changed. In a batch it may be another build's.
		build.current = results[build].manifests
		if v.isBatched(build) {
			return slices.Repeat([]error{results[build].err}, len(pending))
		}
		return make([]error, len(pending))
	})
	for path, file := range refreshCopies(listPending(plans)) {
		if err := v.scratch.write(path, file.After, 0); err != nil {
			return err
		}
	}
	for _, plan := range listPending(plans) {
		if plan.method == methodPatch {
			if err := v.scratch.write(plan.patch.file.Path, nil, 0); err != nil {
				return err
			}
		}
	}
	results = v.buildAll(ctx, (*sourceBuild).hasPendingPlan)
	v.forEachBuild(func(build *sourceBuild, pending []*appPlan) (errs []error) {
		err := results[build].err
		build.before = results[build].manifests
		if err != nil && ctx.Err() == nil {
			err = usererror.New("cannot build the unedited files: %w", err)
		}
		return slices.Repeat([]error{err}, len(pending))
	})
	v.forEachBuild(func(build *sourceBuild, pending []*appPlan) []error {
		errs := make([]error, len(pending))
		for i, plan := range pending {
			if build.isHostOf(plan) {
				errs[i] = plan.generatePatch(build.before.Inventory(), build.newRequest(plan, v.builds))
			}
		}
		return errs
	})
	for path, file := range composeFiles(listPending(plans)) {
		if err := v.scratch.write(path, file.After, 0); err != nil {
			return err
		}
	}
	// composeFiles omits a patch that is unchanged.
	for _, plan := range listPending(plans) {
		if plan.method == methodPatch {
			if err := v.scratch.write(plan.patch.file.Path, plan.patch.file.After, 0); err != nil {
				return err
			}
		}
	}
	results = v.buildAll(ctx, (*sourceBuild).hasPendingPlan)
	v.forEachBuild(func(build *sourceBuild, pending []*appPlan) []error {
		return v.checkBuild(ctx, build, results[build], pending)
	})
	return nil
}

func (v *verification) isBatched(build *sourceBuild) bool {
	return slices.ContainsFunc(v.processes, func(builds process) bool {
		return len(builds) > 1 && slices.Contains(builds, build)
	})
}

// forEachBuild calls step concurrently for each build that has pending plans. step returns an error or nil for each of
// those.
func (v *verification) forEachBuild(step func(build *sourceBuild, pending []*appPlan) []error) {
	pending := make([][]*appPlan, len(v.builds))
	errs := make([][]error, len(v.builds))
	for i, build := range v.builds {
		pending[i] = listPending(build.plans)
	}
	panics := parallel.Each(runtime.GOMAXPROCS(0), v.builds, func(i int, build *sourceBuild) error {
		errs[i] = make([]error, len(pending[i]))
		if len(pending[i]) > 0 {
			errs[i] = step(build, pending[i])
		}
		return nil
	})
	for i := range v.builds {
		for j, plan := range pending[i] {
			plan.err = cmp.Or(plan.err, panics[i], errs[i][j])
		}
	}
}

func (v *verification) checkBuild(
	ctx context.Context,
	build *sourceBuild,
	result buildResult,
	plans []*appPlan,
) []error {
	name := appdir.FormatRelative(v.scratch.repo.Root(), build.path)
	after, err := result.manifests, result.err
	if err != nil {
		return slices.Repeat(
			[]error{usererror.New("%w: the build fails with the injection: %w", errVerificationFailed, err)},
			len(plans),
		)
	}
	errs := make([]error, len(plans))
	requests := make([]workload.Request, len(plans))
	for i, plan := range plans {
		requests[i] = build.newRequest(plan, v.builds)
		if build.isHostOf(plan) {
			plan.edit.KeepsBuild = plan.isUpToDate() && after.Equal(build.current)
		}
		if err := render.CheckInjected(after, requests[i]); errors.Is(err, render.ErrNotInjected) {
			errs[i] = usererror.New("%w: in the build of %s, %w", errVerificationFailed, name, err).
				Hint("%s", plan.formatFixHint(build))
		} else if err != nil {
			errs[i] = err
		} else if plan.method == methodValues {
			errs[i] = plan.describeChart(after.Inventory())
		}
	}
	if err := cmp.Or(errs...); err != nil {
		for i := range errs {
			errs[i] = cmp.Or[error](errs[i], siblingError{err})
		}
		return errs
	}
	differences, err := v.listDifferences(ctx, build, after, requests)
	if err == nil && len(differences) > 0 {
		err = usererror.New("%w: the injection also changes %s of %s in the build of %s", errVerificationFailed, differences[0].Path, differences[0].Object, name).
			Hint("%s", plans[0].formatFixHint(build))
	}
	return slices.Repeat([]error{err}, len(plans))
}

// listDifferences ignores the fields that a chart generates randomly, which it detects with one more build.
func (v *verification) listDifferences(
	ctx context.Context,
	build *sourceBuild,
	after render.Manifests,
	requests []workload.Request,
) ([]render.Difference, error) {
	differences, err := render.ListDifferences(build.before, after, requests)
	usesHelm := build.source.Kind == appdir.KindHelm || slices.Contains(build.options.KustomizeFlags, "--enable-helm")
	if err != nil || len(differences) == 0 || !usesHelm {
		return differences, err
	}
	repeated, err := build.run(ctx, v.builder, v.scratch)
	if err != nil {
		return nil, err
	}
	return render.OmitRandomFields(differences, after, repeated)
}

func (p *appPlan) formatFixHint(build *sourceBuild) string {
	switch {
	case !p.request.HasConfig():
		return "remove the variable and the hash from the base or the template that adds them"
	case p.method == methodValues:
		return "make the values that carry the injection reach only the app's pod template, or " + usePluginHint
	case build.isHostOf(p):
		return usePluginHint
	}
	return "inject in the outermost kustomization, with `appPath: \"" + p.app.FormatPathPattern(
		build.path,
	) + "\"` and apps in tiersecret.yaml, or " + usePluginHint
}
