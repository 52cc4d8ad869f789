package chartprobe

import (
	"context"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/helmvalues"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// maxBuildsPerRound limits the search for the candidates that break a build.
const maxBuildsPerRound = 40

// probe is the builds of one chart with one app's values. It normally takes two: the chart as it is, and one in
// which every candidate has a marker.
type probe struct {
	app      App
	build    render.ChartBuild
	baseline render.Manifests
	rounds   [][]helmvalues.Key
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
	binding, gap := values.Bind(nil, targets)
	var effects []helmvalues.Effect
	for round, candidates := range p.rounds {
		found, err := p.effects.Get(round, func() ([]helmvalues.Effect, error) {
			return p.findEffects(ctx, candidates, new(maxBuildsPerRound))
		})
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
// so it then bisects them.
func (p *probe) findEffects(
	ctx context.Context,
	candidates []helmvalues.Key,
	remainingBuilds *int,
) ([]helmvalues.Effect, error) {
	if len(candidates) == 0 || *remainingBuilds == 0 {
		return nil, nil
	}
	*remainingBuilds--
	build := p.build
	var err error
	build.Options.Values, err = helmvalues.FormatMarkers(candidates)
	if err != nil {
		return nil, err
	}
	manifests, err := build.Run(ctx)
	hasSameWorkloads := slices.EqualFunc(
		p.baseline.Inventory().Workloads,
		manifests.Inventory().Workloads,
		func(a, b workload.Workload) bool { return a.Kind == b.Kind && a.Name == b.Name },
	)
	switch {
	case err == nil && hasSameWorkloads:
		return helmvalues.ListEffects(candidates, manifests, p.app.Values.Request.Scheme), nil
	case len(candidates) == 1 || ctx.Err() != nil:
		return nil, ctx.Err()
	}
	first, err := p.findEffects(ctx, candidates[:len(candidates)/2], remainingBuilds)
	if err != nil {
		return nil, err
	}
	second, err := p.findEffects(ctx, candidates[len(candidates)/2:], remainingBuilds)
	return slices.Concat(first, second), err
}
