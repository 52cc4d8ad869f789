package stamp

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chartprobe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

// bindingOrigin is how the keys of a values file were selected. A binding that fails its verification is replaced by
// one of the next origin, which costs more builds.
type bindingOrigin int

const (
	originNone          bindingOrigin = iota
	originFile                        // the values file has the keys, or the templates name the configured ones
	originSharedProbe                 // a probe of the chart with any app's values
	originOwnProbe                    // a probe with the app's own values
	originNoAnnotations               // the same without the pod annotations, which can enable other fields
)

// bindCharts selects the keys for each of plans whose values file does not have them yet.
func bindCharts(ctx context.Context, plans []*appPlan) {
	unbound := slices.DeleteFunc(listPending(plans), func(plan *appPlan) bool {
		return plan.method != methodValues || plan.values.origin != originNone
	})
	selectNextBindings(ctx, unbound)
}

// rebindCharts verifies other keys for each of plans whose keys have failed their verification.
func (p *Planner) rebindCharts(ctx context.Context, plans []*appPlan) {
	for {
		failed := slices.DeleteFunc(slices.Clone(plans), func(plan *appPlan) bool {
			hasAlternative := plan.method == methodValues && plan.request.HasConfig() &&
				plan.values.origin < originNoAnnotations
			return !hasAlternative || !errors.Is(plan.err, errVerificationFailed)
		})
		if len(failed) == 0 {
			return
		}
		selectNextBindings(ctx, failed)
		p.verify(ctx, listPending(failed))
	}
}

func selectNextBindings(ctx context.Context, plans []*appPlan) {
	errs := parallel.Each(runtime.GOMAXPROCS(0), plans, func(_ int, plan *appPlan) error {
		return plan.selectNextBinding(ctx)
	})
	for index, err := range errs {
		plans[index].err = err
	}
}

// selectNextBinding returns the app's current error if the next origin has the same keys.
func (p *appPlan) selectNextBinding(ctx context.Context) error {
	values, err := p.prober.FetchInherited(ctx, p.values.app)
	if err != nil {
		return err
	}
	p.values.setValues(values)
	var binding helmvalues.Binding
	for binding == nil && err == nil && p.values.origin < originNoAnnotations {
		p.values.origin++
		switch p.values.origin {
		case originFile:
			binding, err = p.prober.GuessBinding(ctx, p.values.app)
		case originSharedProbe:
			binding, err = p.prober.BindShared(ctx, p.values.app)
		case originOwnProbe:
			binding, err = p.prober.Bind(ctx, p.values.app)
		default:
			binding = values.OmitAnnotations(p.values.binding)
		}
	}
	if noTarget, isNoTarget := errors.AsType[*chartprobe.NoTargetError](err); isNoTarget {
		return p.describeChart(noTarget.Inventory)
	}
	if noValue, isNoValue := errors.AsType[*chartprobe.NoValueError](err); isNoValue {
		return addPatchHint(noValue)
	}
	if err != nil || binding.Equal(p.values.binding) {
		return cmp.Or(err, p.err)
	}
	p.values.binding = binding
	return values.CheckBinding(binding)
}

func addPatchHint(err *chartprobe.NoValueError) error {
	cause := usererror.New("%w", err)
	if err.Patch == nil {
		return cause.Hint(
			"no edit of a template in the repository was found that adds one; add it yourself, or %s",
			usePluginHint,
		)
	}
	return cause.Hint("run `kubectl tiersecret init --patch-charts`, which makes this edit:\n%s", err.Patch.Diff)
}

// checkVendoredCharts rejects each of plans whose chart has an outdated archive of a file:// dependency that does not
// carry the injection. Argo CD builds with that archive.
func (p *Planner) checkVendoredCharts(ctx context.Context, plans []*appPlan) {
	plans = slices.DeleteFunc(listPending(plans), func(plan *appPlan) bool {
		return plan.method != methodValues || !plan.request.HasConfig()
	})
	composeFiles(plans)
	var builds parallel.Memo[string, render.Manifests]
	errs := parallel.Each(runtime.GOMAXPROCS(0), plans, func(_ int, plan *appPlan) error {
		if plan.err != nil || len(plan.edit.Files) == 0 {
			return plan.err
		}
		built, err := builds.Get(plan.source.FormatKey(), func() (render.Manifests, error) {
			return p.prober.BuildVendored(ctx, plan.values.app, plan.edit.Files[0].After)
		})
		if err == nil {
			err = render.CheckInjected(built, plan.request)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		directory := appdir.FormatRelative(plan.repo.Root(), plan.source.Path)
		return usererror.New("%s/charts has an outdated archive of a file:// dependency, with which %w", directory, err).
			Hint("run `helm dependency update %s`, or delete the archives", shellquote.Quote(directory))
	})
	for index, err := range errs {
		plans[index].err = err
	}
}
