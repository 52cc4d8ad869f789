package plan

import (
	"maps"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// minGuardedPathCount is the number of key paths from which a tenant is guarded against losing over half of them.
const minGuardedPathCount = 10

// validateNotEmptied rejects a source that was emptied by accident.
func validateNotEmptied(in Input, p Plan) error {
	if in.Operation.Lifts(operation.GuardEmpty) {
		return nil
	}
	const hint = "restore an earlier version (history lists them); if this is intended, pass --allow-empty, " +
		"or remove the tenant with `prune --offboard`"
	if !slices.ContainsFunc(in.Snapshot.Apps, in.hasConfig) && !in.getSecrets().IsEmpty() {
		return usererror.New("the source gives no app any config, but %s has Secrets", in.Snapshot.Tenant.Name).
			Hint(hint)
	}
	for _, tier := range in.Resolution.Tiers {
		isRecorded := slices.ContainsFunc(listRecordedConfigs(in), func(config state.Config) bool {
			_, found := config.FindTier(tier.Version.Source)
			return found
		})
		if tier.Document == nil || !tier.Document.IsEmpty() || !isRecorded {
			continue
		}
		if slices.ContainsFunc(p.Secrets, func(change SecretChange) bool { return losesKeysTo(in, tier, change) }) {
			return usererror.New("%s has become empty since the Secrets last changed", tier.Config.Ref).Hint(hint)
		}
	}
	return nil
}

// losesKeysTo reports whether the change removes or alters a key, at a version of the tier that its Secret has not
// seen.
func losesKeysTo(in Input, tier snapshot.Tier, change SecretChange) bool {
	current := in.getSecrets().GetCurrent(change.App)
	if current == nil || change.Reason != "" {
		return false
	}
	seenLabels, versions := current.Versions, in.Resolution.Revision.Sources
	if index := slices.IndexFunc(versions, tier.Version.Equal); index >= 0 && len(seenLabels) == len(versions) {
		seenLabels = seenLabels[index : index+1]
	}
	isLoss := func(keyChange document.Change) bool { return keyChange.Op != document.Added }
	losesKeys := losesConfig(in, change) || slices.ContainsFunc(change.Difference.Changes, isLoss)
	return losesKeys && !slices.Contains(seenLabels, tier.Version.GetLabel())
}

func losesConfig(in Input, change SecretChange) bool {
	return change.Action == ActionNoConfig && in.getLatest().Apps[change.App].Hash != ""
}

// validateRemovals rejects a new source version that removes all common keys, or over half of the tenant's key paths.
func validateRemovals(in Input, p Plan) error {
	isLifted := in.Operation.Lifts(operation.GuardRemovals, operation.GuardEmpty, operation.GuardConfig)
	if isLifted || in.Operation.Kind == operation.Prune ||
		in.getLatest().Sources.Equal(in.Resolution.Revision.Sources) {
		return nil
	}
	appCountsByPath, apps := listRemovedPaths(in, p)
	if len(appCountsByPath) == 0 {
		return nil
	}
	const hint = "restore an earlier version (history lists them); if this is intended, pass --allow-removals"
	removedPaths := slices.Sorted(maps.Keys(appCountsByPath))
	isLostByAll := len(p.Secrets) > 1 && slices.Contains(slices.Collect(maps.Values(appCountsByPath)), len(p.Secrets))
	for _, tier := range in.Resolution.Tiers {
		if tier.Document != nil && !tier.Document.HasCommonKeys() &&
			hadCommonKeys(in.getLatest(), tier.Version, isLostByAll) {
			return usererror.New("%s no longer has any key outside _perApp, so %s would lose %s",
				tier.Config.Ref, wording.FormatList(apps), wording.FormatList(removedPaths)).Hint(hint)
		}
	}
	if len(apps) == 1 && len(in.Snapshot.Apps) > 1 {
		return nil // one app's block
	}
	if pathCount := len(listCurrentPaths(in, p)); pathCount >= minGuardedPathCount && 2*len(removedPaths) > pathCount {
		return usererror.New("the new value removes %d of the %d key paths of %s: %s",
			len(removedPaths), pathCount, in.Snapshot.Tenant.Name, wording.FormatList(removedPaths)).Hint(hint)
	}
	return nil
}

// hadCommonKeys reports whether the source had common keys in the latest revision. An imported revision does not
// record that, so there it means that the source has a new version and that every app loses the same key.
func hadCommonKeys(latest state.Revision, version source.Version, isLostByAll bool) bool {
	previous, found := latest.Sources.Find(version)
	if latest.Cause == state.CauseImport {
		return found && (previous.ID != version.ID || version.ID == "") && isLostByAll
	}
	return found && !previous.Equal(version) && slices.Contains(latest.SourcesWithCommonKeys, previous.GetName())
}

// listRemovedPaths returns the number of apps that lose each key path, and the apps that lose any.
// A return to a value that the app has had before is a rollback, and does not count.
func listRemovedPaths(in Input, p Plan) (appCountsByPath map[string]int, apps []string) {
	appCountsByPath = map[string]int{}
	for _, change := range p.Secrets {
		difference, current := change.Difference, in.getSecrets().GetCurrent(change.App)
		if current == nil || change.Reason != "" || in.getSecrets().HasHeld(change.App, change.Injection.Hash) {
			continue
		}
		if losesConfig(in, change) {
			before, _ := in.Snapshot.FindValue(current.Hash)
			difference = document.DiffPayloads(before.Payload, payload.Payload{})
		}
		for _, keyChange := range difference.Changes {
			if keyChange.Op == document.Removed {
				appCountsByPath[keyChange.Path]++
				apps = append(apps, change.App)
			}
		}
	}
	return appCountsByPath, slices.Compact(apps)
}

// listCurrentPaths returns the key paths in the selected apps' current values, each with an app that has it.
func listCurrentPaths(in Input, p Plan) map[string]string {
	appsByPath, isSeen := map[string]string{}, map[string]bool{}
	for _, change := range p.Secrets {
		current := in.getSecrets().GetCurrent(change.App)
		if current == nil || isSeen[current.Hash] {
			continue
		}
		isSeen[current.Hash] = true
		for _, path := range document.ListPayloadPaths(findPayload(in, change.App, current.Hash)) {
			appsByPath[path] = change.App
		}
	}
	return appsByPath
}

// findPayload returns the app's next value if that has the hash, else a Secret's. It is empty if neither is at hand.
func findPayload(in Input, app, hash string) payload.Payload {
	if next := in.Resolution.Values[app]; next.Hash == hash && !next.IsEmpty() {
		return next.Payload
	}
	retained, _ := in.Snapshot.FindValue(hash)
	return retained.Payload
}

// validateGroupsKept protects a tenant in format 1, which does not record groups, from a run whose --source flags
// drop a group limit. Such a run gives an app a key that only other apps had.
func validateGroupsKept(in Input, p Plan) error {
	isFormat1 := !in.Snapshot.State.IsValid && len(in.getSecrets().ListFormat1Configs()) > 0
	mayDropGroup := in.Snapshot.Tenant.TiersFromFlags && len(in.Resolution.Revision.Sources) > 1
	if !isFormat1 || !mayDropGroup || in.Operation.Lifts(operation.GuardConfig) {
		return nil
	}
	getAppsByPath := sync.OnceValue(func() map[string]string { return listCurrentPaths(in, p) })
	for _, change := range p.Secrets {
		for _, keyChange := range change.Difference.Changes {
			isAdded := keyChange.Op == document.Added && in.getSecrets().GetCurrent(change.App) != nil
			if isAdded && getAppsByPath()[keyChange.Path] != "" {
				return usererror.New("%s would get the key %s, which %s has and it has not; --source flags cannot limit a tier to a group",
					change.App, keyChange.Path, getAppsByPath()[keyChange.Path]).
					Hint("run with the pipeline's config file; if no tier is limited to a group, pass --reconfigure once")
			}
		}
	}
	return nil
}
