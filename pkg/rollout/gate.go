package rollout

import (
	"context"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// The roles cannot watch Secrets, so the states of other shards' tenants are polled, at an interval that doubles.
const (
	minShardPollInterval = 250 * time.Millisecond
	maxShardPollInterval = 30 * time.Second
)

// gate decides which version of each shared source a wave may advance to, from the states of all tenants.
type gate struct {
	inspector *inspect.Inspector
	fleet     []config.Tenant
	// isOwn has the tenants of this shard.
	isOwn map[string]bool
	// candidates has the newest version of each shared source.
	candidates map[source.Ref]source.Version
	// states has the zero value for a tenant whose state cannot be read.
	states map[string]state.State
}

// newGate takes the candidates from options, if they are a saved plan's.
func newGate(
	ctx context.Context,
	inspector *inspect.Inspector,
	fleet, own []config.Tenant,
	options map[string]reconcile.TenantOptions,
) (*gate, error) {
	g := &gate{
		inspector:  inspector,
		fleet:      fleet,
		isOwn:      map[string]bool{},
		candidates: map[source.Ref]source.Version{},
		states:     map[string]state.State{},
	}
	loader := inspector.Observer.NewLoader()
	for _, tenant := range own {
		g.isOwn[tenant.Name] = true
		for index, settings := range tenant.Tiers {
			if _, isKnown := g.candidates[settings.Ref]; isKnown || !settings.Shared || !settings.Ref.IsAWS() ||
				settings.PinnedForRun {
				continue
			}
			// A source that cannot be read fails its own tenants when they are planned, and no others.
			if tier := loader.ReadTiers(ctx, config.Tenant{Tiers: []config.Tier{settings}})[0]; tier.HasVersions() {
				candidate := tier.Version
				if saved := options[tenant.Name].SavedVersions; index < len(saved) && saved[index] != "" {
					candidate = source.Version{Source: candidate.Source, ID: saved[index]}
				}
				g.candidates[settings.Ref] = candidate
			}
		}
	}
	g.readStates(ctx, fleet)
	return g, ctx.Err()
}

func (g *gate) readStates(ctx context.Context, tenants []config.Tenant) {
	states := observe.ReadProgress(ctx, g.inspector.Observer.Clusters, tenants)
	for index, tenant := range tenants {
		g.states[tenant.Name] = states[index]
	}
}

// listCandidates returns the newest versions that no tenant has rolled back.
func (g *gate) listCandidates() map[source.Ref]string {
	versions := map[source.Ref]string{}
	for ref, candidate := range g.candidates {
		if g.findRejectingTenant(candidate) == "" {
			versions[ref] = candidate.ID
		}
	}
	return versions
}

func (g *gate) findRejectingTenant(candidate source.Version) string {
	for _, tenant := range g.fleet {
		if _, isRejected := g.states[tenant.Name].Holds.FindRejecting(candidate); isRejected {
			return tenant.Name
		}
	}
	return ""
}

// admit returns the candidates that have passed every wave before w. It waits for the tenants of other shards, for
// as long as their waves can take, and returns an error if one of them rolls a candidate back.
func (g *gate) admit(ctx context.Context, w wave, report func(Progress)) (map[source.Ref]string, error) {
	admitted := g.listCandidates()
	deadline := time.Now().Add(time.Duration(w.number-1) * (w.timeout + w.bakeTime))
	for ref := range admitted {
		candidate := g.candidates[ref]
		if !slices.ContainsFunc(
			w.tenants,
			func(tenant config.Tenant) bool { return usesSource(tenant, ref) && !g.isAdmitted(tenant, candidate) },
		) {
			continue
		}
		earlier := slices.DeleteFunc(
			slices.Clone(g.fleet),
			func(tenant config.Tenant) bool { return tenant.Rollout.Wave >= w.number || !usesSource(tenant, ref) },
		)
		for interval := minShardPollInterval; ; interval = min(2*interval, maxShardPollInterval) {
			g.readStates(ctx, g.listUnpassed(earlier, candidate))
			if tenant := g.findRejectingTenant(candidate); tenant != "" {
				return nil, usererror.New("%s has rolled back version %s of %s, so wave %d does not start", tenant, source.ShortenVersion(candidate.ID), ref, w.number).
					Hint("correct the keys that status shows as held in that tenant, and run the command again")
			}
			awaited := slices.DeleteFunc(
				g.listUnpassed(earlier, candidate),
				func(tenant config.Tenant) bool { return g.isOwn[tenant.Name] },
			)
			if len(awaited) == 0 || time.Now().After(deadline) {
				break
			}
			report(w.newProgress(StageQueued, len(earlier)-len(awaited), len(earlier)))
			if err := parallel.Sleep(ctx, interval); err != nil {
				return nil, err
			}
		}
		if number := g.findUnverifiedWave(earlier, candidate); number > 0 {
			return nil, usererror.New("no tenant of wave %d has passed with version %s of %s, so wave %d does not start", number, source.ShortenVersion(candidate.ID), ref, w.number).
				Hint("fix that wave's tenants, or run its shard, then run the command again")
		}
	}
	return admitted, nil
}

func usesSource(tenant config.Tenant, ref source.Ref) bool {
	return slices.ContainsFunc(tenant.Tiers, func(tier config.Tier) bool { return tier.Ref == ref })
}

func (g *gate) isAdmitted(tenant config.Tenant, candidate source.Version) bool {
	return g.states[tenant.Name].Progress.SharedVersions.Contains(candidate)
}

func (g *gate) hasPassed(tenant config.Tenant, candidate source.Version) bool {
	recorded := g.states[tenant.Name]
	isHeldBack := recorded.Holds.ListVersions().Contains(candidate)
	return g.isAdmitted(tenant, candidate) && !recorded.Progress.IsDeploying() && !isHeldBack
}

func (g *gate) listUnpassed(tenants []config.Tenant, candidate source.Version) []config.Tenant {
	return slices.DeleteFunc(
		slices.Clone(tenants),
		func(tenant config.Tenant) bool { return g.hasPassed(tenant, candidate) },
	)
}

// findUnverifiedWave returns the first wave of tenants in which none has passed, or 0. One that has is enough,
// so that a single tenant with an invalid document of its own does not stop the fleet.
func (g *gate) findUnverifiedWave(tenants []config.Tenant, candidate source.Version) (number int) {
	hasPassed := map[int]bool{}
	for _, tenant := range tenants {
		hasPassed[tenant.Rollout.Wave] = hasPassed[tenant.Rollout.Wave] || g.hasPassed(tenant, candidate)
	}
	for wave, passed := range hasPassed {
		if !passed && (number == 0 || wave < number) {
			number = wave
		}
	}
	return number
}
