package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// resolveResume removes the holds, or the selected keys from them. It assigns no value.
func resolveResume(p *pass) error {
	if err := requireRevisions(p); err != nil {
		return err
	}
	queries, result := p.operation.Changes.Keys, &p.result
	result.Revision.Sources = p.getLatest().Sources
	var remaining state.Holds
	if len(queries) > 0 {
		var err error
		if remaining, err = removeKeys(p, queries); err != nil {
			return err
		}
	} else if reverts := findReverts(p); len(reverts) > 0 { // once it is recorded, no run takes it for a new one
		recordReverts(p, reverts, nil)
		result.ChangesHolds = true
	}
	result.SharedVersions = withdrawSharedVersions(result.Baseline.Progress.SharedVersions, result.Holds, remaining)
	result.WithheldKeys = result.Baseline.Progress.WithheldKeys
	result.ChangesHolds = result.ChangesHolds || !remaining.Equal(result.Holds)
	result.Holds, result.ActiveHolds = remaining, remaining
	return nil
}

func removeKeys(p *pass, queries []string) (state.Holds, error) {
	if slices.ContainsFunc(p.result.Holds, func(hold state.Hold) bool { return hold.Scope != nil }) {
		tiers := p.snapshot.GetTiers()
		if err := tiers.Err(); err != nil || p.snapshot.IsIncomplete() {
			return nil, err
		}
		if err := determineHeldKeys(p, tiers); err != nil {
			return nil, err
		}
	}
	if err := holdReverts(p); err != nil {
		return nil, err
	}
	var heldKeys []document.Key
	for _, hold := range p.result.Holds {
		for _, held := range hold.Keys.ListAll() {
			heldKeys = append(heldKeys, held.Key)
		}
	}
	for _, query := range queries {
		if !slices.ContainsFunc(heldKeys, func(key document.Key) bool { return key.IsMatchedBy(query) }) {
			return nil, usererror.New("--key %q matches no held key of %s", query, p.snapshot.Tenant.Name).
				Hint("%s", suggest.FormatNearest(query, document.FormatKeys(heldKeys)))
		}
	}
	return p.result.Holds.Remove(func(_ state.Hold, _ string, held state.HeldKey) bool {
		return slices.ContainsFunc(queries, held.Key.IsMatchedBy)
	}), nil
}

// withdrawSharedVersions returns each shared source that is no longer held to the version before the rejected one,
// so that only a run in waves tries that again.
func withdrawSharedVersions(versions source.Versions, holds, remaining state.Holds) source.Versions {
	versions = slices.Clone(versions)
	for index, version := range versions {
		hold, wasRejected := holds.FindRejecting(version)
		earlier, hasEarlier := hold.EarlierVersions.Find(version)
		if wasRejected && hasEarlier && !remaining.ListVersions().Contains(version) {
			versions[index] = earlier
		}
	}
	return versions
}
