package stamp

import (
	"cmp"
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// sourceBuild is a source in the scratch copy, which is built before and after the edits of its apps.
type sourceBuild struct {
	// path is the source's resolved path in the repository.
	path    string
	source  appdir.Source
	options render.Options
	// layers are those of a kustomization, in the repository.
	layers []appdir.Layer
	plans  []*appPlan
	// current is the build of the unedited files, and before that without the generated patches that are replaced.
	current, before render.Manifests
}

// prepareBuilds copies the inputs of each distinct build of plans into scratch.
// It sets err of a plan for which that fails.
func prepareBuilds(scratch *render.ScratchCopy, plans []*appPlan) []*sourceBuild {
	var builds []*sourceBuild
	buildsByKey := map[string]*sourceBuild{}
	for _, plan := range plans {
		for _, source := range plan.builds {
			build := buildsByKey[source.FormatKey()]
			if build == nil {
				build = &sourceBuild{source: source}
				buildsByKey[source.FormatKey()], builds = build, append(builds, build)
			}
			build.plans = append(build.plans, plan)
		}
	}
	copyErrors := parallel.Each(runtime.GOMAXPROCS(0), builds, func(_ int, build *sourceBuild) error {
		return build.copyInputs(scratch)
	})
	for index, err := range copyErrors {
		for _, plan := range builds[index].plans {
			plan.err = cmp.Or(plan.err, err)
		}
	}
	return builds
}

// copyInputs sets the build's options, and replaces its source by the counterpart in scratch.
func (b *sourceBuild) copyInputs(scratch *render.ScratchCopy) (err error) {
	plan, source := b.plans[0], b.source
	b.path, err = plan.repo.Resolve(source.Path)
	if err != nil {
		return err
	}
	b.source = appdir.Source{Kind: source.Kind, Path: scratch.ConvertPath(b.path)}
	b.options = render.NewTrialOptions(plan.app, plan.request.Namespace)
	b.options.IsTemporary = true
	var inputs []string
	if source.Kind == appdir.KindHelm {
		inputs, err = plan.repo.ListChartInputs(b.path)
	} else {
		b.layers, err = plan.repo.ListLayers(b.path)
		inputs = plan.repo.ListInputs(b.layers)
		b.options.KustomizeFlags = render.AddRequiredFlags(plan.kustomizeFlags, plan.repo, source)
	}
	if err == nil {
		_, err = scratch.AddAll(inputs)
	}
	if err == nil {
		b.source.Values.Files, err = scratch.AddAll(source.Values.Files)
	}
	return err
}

// includes reports whether other is one of the build's bases.
func (b *sourceBuild) includes(other *sourceBuild) bool {
	return slices.ContainsFunc(b.layers, func(layer appdir.Layer) bool { return layer.Dir() == other.path })
}

func (b *sourceBuild) hasPendingPlan() bool { return len(listPending(b.plans)) > 0 }

// replacesCurrentPatch reports whether one of the build's patches is generated again for the value that it has.
func (b *sourceBuild) replacesCurrentPatch() bool {
	return slices.ContainsFunc(listPending(b.plans), func(plan *appPlan) bool {
		return b.isHostOf(plan) && plan.request.HasConfig() && plan.isUpToDate()
	})
}

func (b *sourceBuild) run(
	ctx context.Context,
	builder *render.Builder,
	scratch *render.ScratchCopy,
) (render.Manifests, error) {
	repo, err := scratch.OpenRepo()
	if err != nil {
		return render.Manifests{}, err
	}
	return builder.Build(ctx, repo, b.source, b.options)
}

// isHostOf reports whether the build is that of the kustomization that lists plan's patch.
func (b *sourceBuild) isHostOf(plan *appPlan) bool {
	return plan.method == methodPatch && b.path == filepath.Dir(plan.patch.file.Path)
}

// newRequest returns plan's request for this build. In a build that contains more than the app, it is limited to the
// app's workloads.
func (b *sourceBuild) newRequest(plan *appPlan, builds []*sourceBuild) workload.Request {
	request := plan.request
	sourcePath, _ := plan.repo.Resolve(plan.source.Path) // resolved before, by Locate
	if b.path == sourcePath {
		return request
	}
	own := plan.scan.listBuiltWorkloads()
	index := slices.IndexFunc(builds, func(other *sourceBuild) bool { return other.path == sourcePath })
	if index >= 0 {
		own = builds[index].before.Inventory().Workloads
	}
	request.Selector.Scope = b.before.Inventory().FindScope(own)
	return request
}
