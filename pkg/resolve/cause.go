package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// classifyRevision returns the cause of a revision that follows the sources. If it has several, the tenant's own edit
// counts before a shared change, that before the config, and that before a rotation.
func classifyRevision(p *pass, tiers snapshot.Tiers) state.Cause {
	if len(p.getRevisions()) == 0 {
		return state.CauseInitial
	}
	changes := p.result.Revision.Changes.ListAll()
	if len(changes) == 0 && changesExistingApp(p) { // no Secret retains the earlier value
		for _, name := range tiers.ListVersions().ListChangedNames(p.getLatest().Sources) {
			changes = append(changes, state.Change{Source: name})
		}
	}
	isFound := map[state.Cause]bool{}
	for _, change := range changes {
		isFound[classifyChange(p, tiers, change)] = true
	}
	for _, cause := range []state.Cause{state.CauseEdit, state.CauseShared, state.CauseConfig, state.CauseRotation} {
		if isFound[cause] {
			return cause
		}
	}
	return state.CauseConfig
}

func changesExistingApp(p *pass) bool {
	latest := p.getLatest()
	return slices.ContainsFunc(p.snapshot.Apps, func(app string) bool {
		return latest.HasApp(app) && latest.Apps[app].Hash != p.result.Values[app].Hash
	})
}

func classifyChange(p *pass, tiers snapshot.Tiers, change state.Change) state.Cause {
	index := findTierIndex(tiers, change.Source)
	switch {
	case change.IsRotation:
		return state.CauseRotation
	case index < 0 || p.snapshot.State.IsValid && isReconfigured(p, tiers[index]):
		return state.CauseConfig
	case change.IsShared() || tiers[index].Config.Shared:
		return state.CauseShared
	default:
		return state.CauseEdit
	}
}
