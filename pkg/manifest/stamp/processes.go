package stamp

import (
	"context"
	"runtime"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

// maxBatchSize limits the kustomizations of one process, because Kustomize's time is quadratic in its objects.
const maxBatchSize = 25

// process is the builds that one run of kustomize or helm produces.
type process []*sourceBuild

// assignProcessesFunc distributes builds over processes.
type assignProcessesFunc func(builds []*sourceBuild) []process

func assignOwnProcesses(builds []*sourceBuild) []process {
	processes := make([]process, len(builds))
	for index, build := range builds {
		processes[index] = process{build}
	}
	return processes
}

// assignSharedProcesses batches the kustomizations that allow it. One that includes another of them stays alone,
// because a batch cannot have an object twice. So does one that needs additional flags.
func assignSharedProcesses(builds []*sourceBuild) []process {
	var batched, others []*sourceBuild
	for _, build := range builds {
		includesOther := slices.ContainsFunc(builds, func(other *sourceBuild) bool {
			return other != build && build.includes(other)
		})
		hasOwnFlags := !slices.Equal(build.options.KustomizeFlags, build.plans[0].kustomizeFlags)
		if len(build.layers) > 0 && render.IsBatchable(build.layers) && !includesOther && !hasOwnFlags {
			batched = append(batched, build)
		} else {
			others = append(others, build)
		}
	}
	processes := assignOwnProcesses(others)
	for batch := range slices.Chunk(batched, maxBatchSize) {
		processes = append(processes, batch)
	}
	return processes
}

// buildResult is the outcome of one build.
type buildResult struct {
	manifests render.Manifests
	err       error
}

// buildAll runs each process that has a build for which isNeeded is true, on the current content of the scratch copy.
func (v *verification) buildAll(ctx context.Context, isNeeded func(*sourceBuild) bool) map[*sourceBuild]buildResult {
	processes := slices.DeleteFunc(slices.Clone(v.processes), func(builds process) bool {
		return !slices.ContainsFunc(builds, isNeeded)
	})
	outputs := make([][]render.Manifests, len(processes))
	errs := parallel.Each(runtime.GOMAXPROCS(0), processes, func(index int, builds process) (err error) {
		outputs[index], err = builds.run(ctx, v.builder, v.scratch)
		return err
	})
	results := map[*sourceBuild]buildResult{}
	for index, builds := range processes {
		for buildIndex, build := range builds {
			if errs[index] != nil {
				results[build] = buildResult{err: errs[index]}
			} else {
				results[build] = buildResult{manifests: outputs[index][buildIndex]}
			}
		}
	}
	return results
}

func (p process) run(
	ctx context.Context,
	builder *render.Builder,
	scratch *render.ScratchCopy,
) ([]render.Manifests, error) {
	if len(p) == 1 {
		manifests, err := p[0].run(ctx, builder, scratch)
		return []render.Manifests{manifests}, err
	}
	repo, err := scratch.OpenRepo()
	if err != nil {
		return nil, err
	}
	dirs := make([]string, len(p))
	for index, build := range p {
		dirs[index] = build.source.Path
	}
	return builder.BuildBatch(ctx, repo, dirs, p[0].options.KustomizeFlags)
}
