package resolve

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Staging is what a run in waves needs to know about a tenant. It is zero for a tenant without waves.
type Staging struct {
	// IsFrozen reports that the tenant is no canary, and gets no shared edit. It is set without waves too.
	IsFrozen bool
	// AwaitsWave reports that only a run in waves can bring the tenant up to date.
	AwaitsWave bool
	// SharedChanges are what the shared inputs would change now, whether or not the operation admits it.
	SharedChanges []SharedChange
	// IsAdmitted reports that the operation delivers those of SharedChanges that no tenant has rolled back.
	IsAdmitted bool
	// NewestVersions are the versions of the shared sources that a wave would bring.
	NewestVersions source.Versions
}

// SharedChange is one key of one app that something which tenants share would change: a source, a file or the config.
type SharedChange struct {
	App string
	Key document.Key
	// Fingerprint is equal for the same change in another tenant. It is an unsalted digest of the key's content, so it
	// must be neither stored nor printed.
	Fingerprint string
	IsRotation  bool
	// RejectedBy is a tenant that has rolled the change back, or "". The change is then not delivered.
	RejectedBy string
}

// IsPendingEdit reports whether the change is one that waves deliver with a bake.
func (c SharedChange) IsPendingEdit() bool { return !c.IsRotation && c.RejectedBy == "" }

func hasWaves(p *pass) bool { return p.snapshot.Tenant.Wave != nil && !p.operation.Offline }

// isStaged reports whether only a run in waves advances the tier's version.
func isStaged(p *pass, tier snapshot.Tier) bool {
	return hasWaves(p) && isSharedTier(tier) && !tier.Config.Rotates && tier.Exists()
}

// isSharedTier is false for a version that an operator has selected for this run.
func isSharedTier(tier snapshot.Tier) bool { return tier.Config.Shared && !tier.Config.PinnedForRun }

// listSharedVersions returns the versions that later runs stay on, or nil if the tenant has no waves.
func listSharedVersions(p *pass, tiers snapshot.Tiers) source.Versions {
	if p.snapshot.Tenant.Wave == nil {
		return nil
	}
	versions := source.Versions{}
	for _, tier := range tiers {
		if isStaged(p, tier) {
			versions = append(versions, tier.Version)
		}
	}
	return versions
}

// admitsEdits reports whether the operation lets the edits through. They go together, because they may depend on each
// other.
func admitsEdits(p *pass) bool {
	isUnadmitted := func(change SharedChange) bool {
		return change.IsPendingEdit() && !p.operation.Admission.Admits(change.Fingerprint)
	}
	changes := p.result.SharedChanges
	return slices.ContainsFunc(changes, SharedChange.IsPendingEdit) && !slices.ContainsFunc(changes, isUnadmitted)
}

// stageSharedChanges finds the shared changes in next, and takes out those that may not reach the tenant yet.
func stageSharedChanges(p *pass, desired *evaluation, next assignment) error {
	if !hasWaves(p) {
		return nil
	}
	if !p.snapshot.State.IsValid {
		return validateFirstValues(p, desired)
	}
	changes, err := findSharedChanges(p, desired, next)
	if err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	if len(changes) > 0 && p.operation.Admission.Stage != operation.StageNone {
		markRejected(p, desired, changes)
	}
	isOmitted := func(change SharedChange) bool { return !p.operation.Selects(change.App) }
	p.result.SharedChanges = slices.DeleteFunc(slices.Clone(changes), isOmitted)
	p.result.IsAdmitted = admitsEdits(p)
	edits, rotations := map[string][]document.Key{}, map[string][]document.Key{}
	for _, change := range changes {
		isDelivered := p.result.IsAdmitted && change.RejectedBy == "" && !isOmitted(change)
		switch {
		case change.IsRotation && !p.operation.Admission.AdmitsRotations():
			rotations[change.App] = append(rotations[change.App], change.Key)
		case !change.IsRotation && !isDelivered:
			edits[change.App] = append(edits[change.App], change.Key)
		}
	}
	for _, app := range p.snapshot.Apps {
		withholdKeys(p, desired, next, app, edits[app], rotations[app])
	}
	p.result.WithheldKeys = state.GroupByApp(edits)
	p.result.AwaitsWave = p.result.AwaitsWave || len(edits)+len(rotations) > 0
	return nil
}

// withholdKeys gives the app's edits and rotations their current content.
func withholdKeys(p *pass, desired *evaluation, next assignment, app string, edits, rotations []document.Key) {
	keys, latest := slices.Concat(edits, rotations), p.getLatest()
	if len(keys) == 0 {
		return
	}
	value, current := desired.getValue(app).KeyedValue, p.values.get(latest.Apps[app].Hash)
	if value.Hash != next.values[app].Hash { // it has held keys
		value = p.values.index(next.values[app])
	}
	kept := replaceRotatingKeys(nil, edits, latest.RotatingKeys.List(app))
	value = renewRotatingKeys(p, app, p.values.replace(value, keys, current), kept, desired.tiers)
	if value.HasSameContent(current) {
		value = current
	}
	next.values[app], next.rotating[app] = value.Value, replaceRotatingKeys(next.rotating[app], edits, kept)
	if slices.Contains(edits, document.FormatKey) {
		p.result.Revision.Formats = latest.Formats
	}
}

// markSharedChanges records in the revision which of its changes came in a wave.
func markSharedChanges(p *pass) {
	if !p.result.IsAdmitted {
		return
	}
	progress := &p.result.Baseline.Progress
	progress.Salt = cmp.Or(progress.Salt, p.snapshot.Salt)
	digests := map[appKey]string{}
	for _, shared := range p.result.SharedChanges {
		if shared.IsPendingEdit() {
			digests[appKey{shared.App, shared.Key}] = progress.ComputeSharedDigest(shared.Fingerprint)
		}
	}
	changes := map[string][]state.Change{}
	for _, app := range p.result.Revision.Changes.ListApps() {
		for _, change := range p.result.Revision.Changes.List(app) {
			change.SharedDigest = digests[appKey{app, change.Key}]
			changes[app] = append(changes[app], change)
		}
	}
	p.result.Revision.Changes = state.GroupByApp(changes)
}

// appKey is one key of one app.
type appKey struct {
	app string
	key document.Key
}
