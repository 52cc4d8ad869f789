package resolve

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// sharedChangeFinder tells the changes that something shared makes from a tenant's own. In doubt a change is shared,
// because it then only waits for a wave.
type sharedChangeFinder struct {
	*pass

	desired *evaluation
	// reconfigured has the indexes of the tiers that the config has added or altered since the last run.
	reconfigured map[int]bool
	// hasNewInput reports that the config, or a shared source, differs from what the tenant records.
	hasNewInput bool
}

// findSharedChanges compares next with the current values. It covers every app, so that --only admits nothing.
func findSharedChanges(p *pass, desired *evaluation, next assignment) ([]SharedChange, error) {
	finder, latest := newSharedChangeFinder(p, desired), p.getLatest()
	if !finder.hasNewInput && len(p.result.Baseline.Progress.WithheldKeys) == 0 {
		return nil, nil
	}
	apps := slices.DeleteFunc(slices.Clone(p.snapshot.Apps), func(app string) bool {
		isExcluded := slices.Contains(p.snapshot.Tenant.Layout.ExcludedApps, app)
		isUnchanged := latest.Apps[app].Hash == next.values[app].Hash
		if !latest.HasApp(app) || isExcluded || isUnchanged {
			return true
		}
		return latest.Apps[app].Hash == "" && p.snapshot.IsOptedOut(app)
	})
	if err := p.values.requireRevisions(apps, latest); err != nil && !errors.Is(err, errValueNotFound) {
		return nil, err
	}
	var changes []SharedChange
	for _, app := range apps {
		if !p.values.findRetained(latest.Apps[app].Hash) { // there is no content to keep
			continue
		}
		current := p.values.get(latest.Apps[app].Hash)
		for _, key := range p.values.listChangedKeys(current, p.values.index(next.values[app])) {
			isRotation := state.IsRotation(key, latest.RotatingKeys.List(app), next.rotating[app])
			if finder.isShared(app, key, isRotation, current) {
				change := SharedChange{App: app, Key: key, IsRotation: isRotation}
				change.Fingerprint = computeFingerprint(desired, app, key)
				changes = append(changes, change)
			}
		}
	}
	return changes, nil
}

func newSharedChangeFinder(p *pass, desired *evaluation) sharedChangeFinder {
	finder := sharedChangeFinder{pass: p, desired: desired, reconfigured: map[int]bool{}}
	recorded, configured := p.snapshot.State.Config, p.result.Config
	// An operator who reconfigures a named tenant means that tenant alone.
	stagesConfig := !p.operation.Lifts(operation.GuardConfig) || p.operation.Admission.Stage != operation.StageNone
	finder.hasNewInput = stagesConfig && (!configured.Formats.Equal(recorded.Formats) ||
		!slices.EqualFunc(configured.Tiers, recorded.Tiers, state.Tier.HasSameKeys))
	for index, tier := range desired.tiers {
		if !tier.Exists() {
			continue
		}
		finder.reconfigured[index] = stagesConfig && isReconfigured(p, tier)
		version, hasVersion := findRecordedVersion(p, tier)
		isNewVersion := !version.Equal(tier.Version) && (hasVersion || stagesConfig)
		finder.hasNewInput = finder.hasNewInput || isSharedTier(tier) && isNewVersion
	}
	return finder
}

// isReconfigured reports whether the config has added or altered the tier since the last run.
func isReconfigured(p *pass, tier snapshot.Tier) bool {
	recorded := p.snapshot.State.Config
	_, isKnown := recorded.FindTier(tier.Version.Source)
	isCreatedByTenant := !isKnown && tier.Config.Optional && !tier.Config.Shared
	isRecorded := slices.ContainsFunc(recorded.Tiers, buildTier(tier, "").HasSameKeys)
	return !isRecorded && !isCreatedByTenant
}

func (f sharedChangeFinder) isShared(app string, key document.Key, isRotation bool, current document.KeyedValue) bool {
	origin, originIndex := f.desired.findOrigin(app, key)
	isOwnOrigin := originIndex >= 0 && !isSharedTier(origin)
	wasWithheld := slices.Contains(f.result.Baseline.Progress.WithheldKeys.List(app), key)
	switch {
	case isRotation && !wasWithheld:
		return isSharedTier(origin)
	case isOwnOrigin && wasWithheld:
		isEditedSince := !origin.Config.Rotates && !f.getLatest().Sources.Contains(origin.Version)
		return !isEditedSince
	case isOwnOrigin:
		return f.reconfigured[originIndex]
	default:
		return wasWithheld || f.hasNewInput && !f.isCausedByOwnEdit(app, key, current)
	}
}

// isCausedByOwnEdit reports whether the key would be unchanged had the tenant's own documents not changed, as when the
// tenant removes a key or an override.
func (f sharedChangeFinder) isCausedByOwnEdit(app string, key document.Key, current document.KeyedValue) bool {
	tiers, hasOwnEdit := slices.Clone(f.desired.tiers), false
	for index, tier := range tiers {
		earlier, isRecorded := f.getLatest().Sources.Find(tier.Version)
		if isRecorded && !isSharedTier(tier) && tier.HasVersions() && !earlier.Equal(tier.Version) {
			tiers[index], hasOwnEdit = f.snapshot.GetVersion(tier, earlier.ID), true
		}
	}
	if !hasOwnEdit || tiers.Err() != nil || f.snapshot.IsIncomplete() {
		return false
	}
	unedited := f.values.evaluate(tiers)
	return unedited.values != nil && unedited.getValue(app).IsEqualAt(current, key)
}

// computeFingerprint identifies the key's desired content. Content from a tenant's own source differs in each tenant,
// so there it identifies the config's part: the mapping.
func computeFingerprint(desired *evaluation, app string, key document.Key) string {
	content := desired.getValue(app).GetContent(key).Reveal()
	if origin, index := desired.findOrigin(app, key); index >= 0 && !origin.Config.Shared {
		content = []byte("\x00mapped from " + findMapping(origin, app, key))
	}
	digest := sha256.Sum256(slices.Concat([]byte(key), []byte{0}, content))
	return hex.EncodeToString(digest[:])
}
