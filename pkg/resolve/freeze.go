package resolve

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Waiting is what a freeze keeps from a tenant.
type Waiting struct {
	Apps []string
	// Keys omits those of a new app, and of an app whose current value no Secret retains.
	Keys []document.Key
}

// resolveFreeze records the operation's freeze, unless the tenant has one that lasts at least as long. So a short
// freeze of the fleet does not end a tenant's own.
func resolveFreeze(p *pass) error {
	recorded, requested := p.result.Baseline.Freeze, p.operation.Freeze
	switch {
	case !recorded.IsActive(p.snapshot.Now) || requested.EndsAfter(recorded):
		p.result.Baseline.Freeze = requested
	case recorded.Reason != requested.Reason || recorded.EndsAfter(requested):
		p.warn("the tenant keeps its freeze, which lasts at least as long; to replace that, unfreeze it first")
	}
	return requireRevisions(p)
}

func resolveUnfreeze(p *pass) error {
	if p.result.Baseline.Freeze.IsActive(p.snapshot.Now) {
		p.result.Baseline.Freeze = state.Freeze{}
	}
	return requireRevisions(p)
}

// resolveFrozen renews only the rotating keys, and finds what the tenant would get without its freeze.
func (r *Resolver) resolveFrozen(reader *snapshot.Reader) (Resolution, error) {
	frozen := *r
	frozen.operation.Versions = operation.VersionSelector{} // a saved plan's rotating keys may no longer work

	inspector := frozen
	inspector.operation.Kind = operation.Inspect
	inspector.operation.Admission = operation.Admission{}
	unfrozen, err := inspector.resolveSources(reader)
	if err == nil && r.operation.Kind != operation.Inspect {
		err = unfrozen.Findings.Err()
	}
	if err != nil || reader.IsIncomplete() {
		return Resolution{Tiers: unfrozen.Tiers, ActiveHolds: reader.State.Holds}, err
	}

	p := frozen.newPass(reader)
	p.result.Findings = unfrozen.Findings
	p.result.IsFrozen = true
	p.result.SharedChanges = slices.DeleteFunc(slices.Clone(unfrozen.SharedChanges), func(change SharedChange) bool {
		return !change.IsRotation
	})
	p.result.AwaitsWave = len(p.result.SharedChanges) > 0 && !p.operation.Admission.AdmitsRotations()
	err = resolveRotations(p, func(tier snapshot.Tier) bool { return p.result.AwaitsWave && isSharedTier(tier) })
	if err == nil && unfrozen.DeliversEdits && !reader.IsIncomplete() {
		p.result.Waiting = findWaiting(p, unfrozen)
	}
	return p.result, err
}

func findWaiting(p *pass, unfrozen Resolution) Waiting {
	next, latest := newAssignment(), p.getLatest()
	next.values = unfrozen.Values
	for app := range next.values {
		next.rotating[app] = unfrozen.Revision.RotatingKeys.List(app)
	}
	changes := describeChanges(p, next, func(string, document.Key) string { return "" })

	keysByApp := map[string][]document.Key{}
	for _, app := range p.listSelectedApps() {
		appChanges := changes.List(app)
		if len(appChanges) == 0 && next.values[app].Hash != latest.Apps[app].Hash {
			keysByApp[app] = nil
		}
		for _, change := range appChanges {
			if !change.IsRotation {
				keysByApp[app] = append(keysByApp[app], change.Key)
			}
		}
	}
	for _, change := range unfrozen.SharedChanges {
		if !change.IsRotation {
			keysByApp[change.App] = append(keysByApp[change.App], change.Key)
		}
	}
	return Waiting{
		Apps: slices.Sorted(maps.Keys(keysByApp)),
		Keys: slices.Concat(slices.Collect(maps.Values(keysByApp))...),
	}
}
