package plan

import (
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// minGuardedPathCount is the number of key paths from which a tenant is guarded against losing over half of them.
const minGuardedPathCount = 10

// validateNotEmptied rejects a source that was emptied by accident.
func validateNotEmptied(in *Input, p Plan) error {
	if in.Policy.AllowEmpty {
		return nil
	}
	const hint = "restore an earlier version (history lists them); if this is intended, pass --allow-empty, or remove the tenant with `prune --offboard`"
	hasConfig := func(app string) bool { return in.Desired.Values[app].Hash != "" }
	if !slices.ContainsFunc(in.Desired.Apps, hasConfig) && !in.Secrets.IsEmpty() {
		return usererror.New("the source gives no app any config, but %s has Secrets", in.Subject.Tenant).Hint(hint)
	}
	versionIDs := in.Desired.listVersionIDs()
	for index, tier := range in.Desired.Tiers {
		isRecorded := func(config state.Config) bool { _, found := config.FindTier(tier.Source); return found }
		if !tier.IsEmpty || !slices.ContainsFunc(in.listRecordedConfigs(), isRecorded) {
			continue
		}
		for _, change := range p.Secrets {
			current := in.Secrets.GetCurrent(change.App)
			if current == nil || change.Reason != "" {
				continue
			}
			seenVersions := current.Versions
			if len(seenVersions) == len(versionIDs) {
				seenVersions = seenVersions[index : index+1]
			}
			losesKeys := in.losesConfig(change) || slices.ContainsFunc(change.Difference.Changes, func(c document.Change) bool { return c.Op != document.Added })
			if losesKeys && !slices.Contains(seenVersions, versionIDs[index]) {
				return usererror.New("%s has become empty since the Secrets last changed", tier.URL).Hint(hint)
			}
		}
	}
	return nil
}

func (in *Input) losesConfig(change SecretChange) bool {
	return change.Action == ActionNoConfig && in.State.HasPayload && in.GetRevisions().GetLatest().Apps[change.App].Hash != ""
}

// validateRemovals rejects a new source version that removes all common keys, or over half of the tenant's key paths.
func validateRemovals(in *Input, p Plan) error {
	if in.Policy.AllowRemovals || in.Policy.AllowEmpty || in.Policy.Reconfigure || !in.State.HasPayload || in.Policy.Prune && !in.Policy.WriteSecrets {
		return nil
	}
	latest := in.GetRevisions().GetLatest()
	appsByPath, apps := listRemovedPaths(in, p)
	if len(appsByPath) == 0 || latest.Sources.Equal(in.Desired.ListSourceVersions()) {
		return nil
	}
	const hint = "restore an earlier version (history lists them); if this is intended, pass --allow-removals"
	removedPaths := slices.Sorted(maps.Keys(appsByPath))
	for index, tier := range in.Desired.Tiers {
		if !tier.HasCommonKeys && hadCommonKeys(latest, tier, index, appsByPath, len(p.Secrets)) {
			return usererror.New("%s no longer has any key outside _perApp, so %s would lose %s", tier.URL, formatList(apps), formatList(removedPaths)).Hint(hint)
		}
	}
	if len(apps) == 1 && len(in.Desired.Apps) > 1 {
		return nil // one app's block
	}
	if pathCount := countCurrentPaths(in, p); pathCount >= minGuardedPathCount && 2*len(removedPaths) > pathCount {
		return usererror.New("the new value removes %d of the %d key paths of %s: %s", len(removedPaths), pathCount, in.Subject.Tenant, formatList(removedPaths)).Hint(hint)
	}
	return nil
}

// hadCommonKeys reports whether the tier had common keys in the latest revision. An imported revision does not
// record that, so there it means that the tier has a new version and that every app loses the same key.
func hadCommonKeys(latest state.Revision, tier Tier, index int, appsByPath map[string]int, appCount int) bool {
	previous, found := latest.Sources.Find(tier.Source)
	if !found && index < len(latest.Sources) && latest.Sources[index].Source == tier.Source {
		previous, found = latest.Sources[index], true
	}
	if latest.Cause != state.CauseImport {
		return previous.HasCommonKeys
	}
	return found && previous.Version != tier.Version && appCount > 1 && slices.Contains(slices.Collect(maps.Values(appsByPath)), appCount)
}

// listRemovedPaths returns the number of apps that lose each key path, and the apps that lose any.
// A return to a value that the app has had before is a rollback, and does not count.
func listRemovedPaths(in *Input, p Plan) (appsByPath map[string]int, apps []string) {
	appsByPath = map[string]int{}
	for _, change := range p.Secrets {
		difference, current := change.Difference, in.Secrets.GetCurrent(change.App)
		if current == nil || change.Reason != "" || in.Secrets.HasHeld(change.App, change.Injection.Hash) {
			continue
		}
		if before, found := in.findValue(current.Hash, current.Value); found && in.losesConfig(change) {
			difference = document.DiffPayloads(before, payload.Payload{})
		}
		for _, keyChange := range difference.Changes {
			if keyChange.Op == document.Removed {
				appsByPath[keyChange.Path]++
				apps = append(apps, change.App)
			}
		}
	}
	return appsByPath, slices.Compact(apps)
}

// countCurrentPaths returns the number of distinct key paths in the selected apps' current values.
func countCurrentPaths(in *Input, p Plan) int {
	paths, seenHashes := map[string]bool{}, map[string]bool{}
	for _, change := range p.Secrets {
		current := in.Secrets.GetCurrent(change.App)
		if current == nil || seenHashes[current.Hash] {
			continue
		}
		known := current.Value
		if seenHashes[current.Hash] = true; current.Hash == change.Injection.Hash {
			known = in.Desired.Values[change.App].Payload
		}
		value, _ := in.findValue(current.Hash, known)
		for _, path := range document.ListPayloadPaths(value) {
			paths[path] = true
		}
	}
	return len(paths)
}

// validateGroupsKept protects a tenant in format 1, which does not record groups, from a run whose --source flags
// drop a group limit. Such a run gives an app a key that only other apps had.
func validateGroupsKept(in *Input, p Plan) error {
	if in.State.IsValid || len(in.Secrets.format1Configs) == 0 || !in.Desired.TiersFromFlags || len(in.Desired.Tiers) < 2 || in.Policy.Reconfigure || in.KeepState {
		return nil
	}
	existingPaths := map[string]string{}
	for _, app := range in.Desired.Apps {
		if current := in.Secrets.GetCurrent(app); current != nil {
			known := current.Value
			if current.Hash == in.Desired.Values[app].Hash {
				known = in.Desired.Values[app].Payload
			}
			value, _ := in.findValue(current.Hash, known)
			for _, path := range document.ListPayloadPaths(value) {
				existingPaths[path] = app
			}
		}
	}
	for _, change := range p.Secrets {
		for _, keyChange := range change.Difference.Changes {
			if owner := existingPaths[keyChange.Path]; owner != "" && keyChange.Op == document.Added && in.Secrets.GetCurrent(change.App) != nil {
				return usererror.New("%s would get the key %s, which %s has and it has not; --source flags cannot limit a tier to a group", change.App, keyChange.Path, owner).
					Hint("run with the pipeline's config file; if no tier is limited to a group, pass --reconfigure once")
			}
		}
	}
	return nil
}
