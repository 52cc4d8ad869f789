package stamp

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// checkBuild returns the error or nil for each of plans, given the result of the build with their edits.
func (v *verification) checkBuild(
	ctx context.Context,
	build *sourceBuild,
	result buildResult,
	plans []*appPlan,
) []error {
	name := appdir.FormatRelative(plans[0].repo.Root(), build.path)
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
			errs[i] = plan.addFixHint(
				usererror.New("%w: in the build of %s, %w", errVerificationFailed, name, err),
				build,
			)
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
		cause := usererror.New(
			"%w: the injection also changes %s of %s in the build of %s",
			errVerificationFailed, differences[0].Path, differences[0].Object, name,
		)
		err = plans[0].addFixHint(cause, build)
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
	if err != nil || len(differences) == 0 || !render.MayRunHelm(build.source, build.options) {
		return differences, err
	}
	repeated, err := build.run(ctx, v.builder, v.scratch)
	if err != nil {
		return nil, err
	}
	return render.OmitRandomFields(differences, after, repeated)
}

func (p *appPlan) addFixHint(cause *usererror.Error, build *sourceBuild) error {
	switch {
	case !p.request.HasConfig():
		return cause.Hint("remove the variable and the hash from the base or the template that adds them")
	case p.method == methodValues:
		return cause.Hint(
			"make the values that carry the injection reach only the app's pod template, or %s",
			usePluginHint,
		)
	case build.isHostOf(p):
		return cause.Hint(usePluginHint)
	}
	const hint = "inject in the outermost kustomization"
	err := cause.Hint("%s, as in %s, or %s", hint, p.app.FormatPathSettings(build.path), usePluginHint)
	return suggestion.Attach(err, suggestion.Settings{Path: build.path}, hint+", or "+usePluginHint)
}
