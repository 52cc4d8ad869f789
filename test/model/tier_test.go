package model

import "slices"

// sharedReceipt describes the run in which a tenant first read its current version of the shared document.
type sharedReceipt struct {
	// version counts from 1.
	version int
	// keys are those that the version changed in the tenant.
	keys []appKey
	// revisionCount is the number of revisions after that run.
	revisionCount int
	// isUnambiguous means that the run changed all of keys, and nothing else that came from the shared document.
	isUnambiguous bool
}

// recordReceipt is called after a pipeline run, with the content that was delivered before it.
func (t *tenant) recordReceipt(read sources, before content) {
	version := len(read.sharedVersions)
	if version == t.receipt.version {
		return
	}
	previous := read
	previous.sharedVersions = read.sharedVersions[:version-1]
	withoutVersion, withVersion := previous.resolve(t.apps), read.resolve(t.apps)
	keys := listChangedKeys(withoutVersion, withVersion)

	isPartial := slices.ContainsFunc(keys, func(key appKey) bool {
		return before[key] != withoutVersion[key] || t.delivered[key] != withVersion[key]
	})
	hasOtherSharedChange := slices.ContainsFunc(listChangedKeys(before, t.delivered), func(key appKey) bool {
		return !slices.Contains(keys, key) && wasEverShared(read, key)
	})
	t.receipt = sharedReceipt{
		version: version, keys: keys, revisionCount: len(t.revisions),
		isUnambiguous: !isPartial && !hasOtherSharedChange,
	}
}

func wasEverShared(read sources, key appKey) bool {
	return slices.ContainsFunc(read.sharedVersions, func(shared document) bool {
		return shared.lookUpValue(key) != absent
	})
}

// selectTierKeys returns the receipt's keys that have not changed since, and whether their rollback is specified.
func (t *tenant) selectTierKeys() ([]appKey, bool) {
	index := t.receipt.revisionCount - 1
	if !t.receipt.isUnambiguous || !t.isWithinRollbackDepth(index) {
		return nil, false
	}
	shared := t.sources.sharedVersions[t.receipt.version-1]
	var changedSince []appKey
	for offset, later := range t.revisions[index:] {
		if later.kind == kindUnspecified || later.addedApp != "" || later.hasReorderedApp {
			return nil, false
		}
		if offset == 0 {
			continue
		}
		deliversSharedValue := slices.ContainsFunc(later.changedKeys, func(key appKey) bool {
			return later.content[key] == shared.lookUpValue(key)
		})
		if later.kind == kindChange && deliversSharedValue {
			return nil, false
		}
		changedSince = append(changedSince, later.changedKeys...)
	}
	keys := selectKeys(t.receipt.keys, func(key appKey) bool { return !slices.Contains(changedSince, key) })
	isChangedInOtherApp := slices.ContainsFunc(keys, func(key appKey) bool {
		return len(selectKeysAtPath(changedSince, key.path)) > 0
	})
	return keys, !isChangedInOtherApp && (len(keys) == 0 || t.canRecover(t.revisions[index-1]))
}

// rollBackTier reverts the newest delivered version of the shared document, in the tenants that received it.
func (m *model) rollBackTier(*tenant) bool {
	newestVersion := 0
	for _, t := range m.tenants {
		newestVersion = max(newestVersion, t.receipt.version)
	}
	keysByTenant := map[*tenant][]appKey{}
	for _, t := range m.tenants {
		if t.receipt.version < newestVersion {
			continue
		}
		keys, isSpecified := t.selectTierKeys()
		if !isSpecified {
			return false
		}
		if len(keys) > 0 {
			keysByTenant[t] = keys
		}
	}
	if len(keysByTenant) == 0 {
		return false
	}
	for t, keys := range keysByTenant {
		earlier := t.revisions[t.receipt.revisionCount-2]
		t.recordRollback(t.revert(keys, earlier.content), earlier)
	}
	m.runExpecting(exitOK, "rollback", "--all", "--tier", "aws-sm://"+sharedSecretName)
	return true
}
