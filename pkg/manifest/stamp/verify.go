package stamp

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

// errVerificationFailed is wrapped by the error for a build that does not differ by exactly the injection.
var errVerificationFailed = errors.New("verification failed")

// verification builds the sources that include an edited file before and after the edits, in a scratch copy.
type verification struct {
	builder   *render.Builder
	scratch   *render.ScratchCopy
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
	scratch, err := render.NewScratchCopy(plans[0].repo)
	if err == nil {
		defer scratch.Remove()
		v := &verification{builder: p.builder, scratch: scratch, builds: prepareBuilds(scratch, plans)}
		v.processes = assign(v.builds)
		isBatched = len(v.processes) < len(v.builds)
		err = v.run(ctx, plans)
	}
	for _, plan := range plans {
		plan.err = cmp.Or(plan.err, err)
		if scratch != nil {
			plan.err = scratch.TranslateError(plan.err)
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
		if err := v.scratch.Write(path, file.After, 0); err != nil {
			return err
		}
	}
	for _, plan := range listPending(plans) {
		if plan.method == methodPatch {
			if err := v.scratch.Write(plan.patch.file.Path, nil, 0); err != nil {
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
		if err := v.scratch.Write(path, file.After, 0); err != nil {
			return err
		}
	}
	// composeFiles omits a patch that is unchanged.
	for _, plan := range listPending(plans) {
		if plan.method == methodPatch {
			if err := v.scratch.Write(plan.patch.file.Path, plan.patch.file.After, 0); err != nil {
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
