package chartprobe

import (
	"context"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// maxBuildsPerRound limits the search for the candidates that break a build.
const maxBuildsPerRound = 24

// probe is the builds of one chart with one app's values. It normally takes two: the chart as it is, and one in
// which every candidate has a marker.
type probe struct {
	app      App
	build    render.ChartBuild
	baseline render.Manifests
	rounds   [][]helmvalues.Key
	// knownEffects are those of candidates that an earlier probe has built.
	knownEffects []helmvalues.Effect
	// effects has the result of each of rounds that was needed.
	effects parallel.Memo[int, []helmvalues.Effect]
}

func (p *Prober) newProbe(ctx context.Context, app App) (*probe, error) {
	loaded, err := p.loadComplete(ctx, app)
	if err != nil {
		return nil, err
	}
	build := render.ChartBuild{Repo: app.Repo, Source: app.Source, Chart: loaded.chart, Options: app.Options}
	baseline, err := build.Run(ctx)
	if err != nil {
		return nil, err
	}
	return &probe{app: app, build: build, baseline: baseline, rounds: app.Values.ListCandidates(loaded.templates)}, nil
}

// concludeFor returns a probe without rounds, for any app of the same release. It has the effects of all of p's rounds.
func (p *probe) concludeFor(ctx context.Context, app App) *probe {
	concluded := &probe{app: app, build: p.build, baseline: p.baseline, knownEffects: p.knownEffects}
	for round := range p.rounds {
		found, _ := p.getEffects(ctx, round) // bind has reported an error
		concluded.knownEffects = slices.Concat(concluded.knownEffects, found)
	}
	return concluded
}

func (p *probe) getEffects(ctx context.Context, round int) ([]helmvalues.Effect, error) {
	return p.effects.Get(round, func() ([]helmvalues.Effect, error) {
		return p.findEffects(ctx, p.rounds[round])
	})
}

// bind selects the values for the containers that request selects in the probe's build.
func (p *probe) bind(
	ctx context.Context,
	values helmvalues.Values,
	request workload.Request,
) (helmvalues.Binding, *helmvalues.Gap, error) {
	targets, err := p.listTargets(request)
	if err != nil {
		return nil, nil, err
	}
	effects := p.knownEffects
	binding, gap := values.Bind(effects, targets)
	for round := range p.rounds {
		found, err := p.getEffects(ctx, round)
		if err != nil {
			return nil, nil, err
		}
		effects = slices.Concat(effects, found)
		binding, gap = values.Bind(effects, targets)
		if gap == nil {
			break
		}
	}
	return binding, gap, nil
}

func (p *probe) listTargets(request workload.Request) ([]workload.Container, error) {
	inventory := p.baseline.Inventory()
	if _, err := workload.Plan(inventory, request); err != nil {
		return nil, err
	}
	var containers []workload.Container
	for _, w := range inventory.Workloads {
		containers = append(containers, w.DescribeContainers()...)
	}
	targets := request.DescribeTargets(inventory)
	if len(targets) == 0 {
		return nil, &NoTargetError{inventory}
	}
	return slices.DeleteFunc(containers, func(container workload.Container) bool {
		return !slices.ContainsFunc(targets, func(target workload.Target) bool {
			return target.Workload == container.Workload && slices.Contains(target.Containers, container.Name)
		})
	}), nil
}

// findEffects builds with all candidates at once. A value of the wrong type can break the build or rename a workload,
// so it then bisects them, breadth first.
func (p *probe) findEffects(ctx context.Context, candidates []helmvalues.Key) ([]helmvalues.Effect, error) {
	var effects []helmvalues.Effect
	queue := [][]helmvalues.Key{slices.SortedStableFunc(slices.Values(candidates), compareNames)}
	for buildCount := 0; len(queue) > 0 && buildCount < maxBuildsPerRound; buildCount++ {
		group, build := queue[0], p.build
		queue = queue[1:]
		var err error
		build.Options.Values, err = helmvalues.FormatMarkers(group)
		if err != nil {
			return nil, err
		}
		manifests, err := build.Run(ctx)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && p.hasSameWorkloads(manifests):
			effects = append(effects, helmvalues.ListEffects(group, manifests, p.app.Values.Request.Scheme)...)
		case len(group) > 1:
			middle := findSplitIndex(group)
			queue = append(queue, group[:middle], group[middle:])
		}
	}
	return effects, nil
}

func (p *probe) hasSameWorkloads(manifests render.Manifests) bool {
	return slices.EqualFunc(
		p.baseline.Inventory().Workloads,
		manifests.Inventory().Workloads,
		func(a, b workload.Workload) bool { return a.Kind == b.Kind && a.Name == b.Name },
	)
}

func compareNames(a, b helmvalues.Key) int {
	return strings.Compare(a.Path[len(a.Path)-1], b.Path[len(b.Path)-1])
}

// findSplitIndex separates different names first, because values with one name tend to break each subchart alike.
func findSplitIndex(sorted []helmvalues.Key) int {
	var starts []int
	for index := 1; index < len(sorted); index++ {
		if compareNames(sorted[index-1], sorted[index]) != 0 {
			starts = append(starts, index)
		}
	}
	if len(starts) == 0 {
		return len(sorted) / 2
	}
	return starts[len(starts)/2]
}
