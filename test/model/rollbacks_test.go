package model

import (
	"maps"
	"slices"
	"strconv"
)

// maxRestoreDistance bounds the holds and undelivered saves at a restore, because the product's search is bounded.
const maxRestoreDistance = 3

// recordRollback appends the revision of a rollback that took content from earlier.
func (t *tenant) recordRollback(created hold, earlier revision) {
	t.contentGeneration = min(t.contentGeneration, earlier.generation)
	t.appendRevision(kindRollback, "").createdHold = maps.Clone(created)
}

// rollBackLatest runs rollback without flags.
func (m *model) rollBackLatest(t *tenant) bool {
	latest := *t.getLatestRevision()
	switch {
	case latest.kind == kindUnspecified, latest.addedApp != "" && latest.isOnlyRotation():
		return false
	case latest.hasReorderedApp && len(latest.changedKeys) == 0:
		return false
	case latest.kind == kindRollback:
		return m.repeatRollback(t)
	case latest.kind == kindBaseline:
		return m.rollBackBaseline(t)
	case latest.isOnlyRotation(), t.addsOnlyKnownValue():
		m.runWithoutWrites(exitError, "rollback", t.name)
		return true
	}
	earlier := t.revisions[len(t.revisions)-2]
	return m.rollBackKeys(t, omitRotatingKeys(latest.changedKeys), earlier, latest.addedApp)
}

// addsOnlyKnownValue reports whether the latest revision changed no key, and added an app with another app's value.
func (t *tenant) addsOnlyKnownValue() bool {
	latest, earlier := t.getLatestRevision(), t.revisions[len(t.revisions)-2]
	isKnown := slices.ContainsFunc(slices.Collect(maps.Values(earlier.injections)), func(injected injection) bool {
		return injected.Hash == latest.injections[latest.addedApp].Hash
	})
	return len(latest.changedKeys) == 0 && isKnown
}

// rollBackBaseline runs a rollback that finds no change to revert. It usually declines, since this state is frequent.
func (m *model) rollBackBaseline(t *tenant, flags ...string) bool {
	if m.random.IntN(4) > 0 {
		return false
	}
	m.runWithoutWrites(exitError, append([]string{"rollback", t.name}, flags...)...)
	return true
}

// repeatRollback changes no value, and holds the keys of the latest revision again if they were resumed.
func (m *model) repeatRollback(t *tenant) bool {
	latest := t.getLatestRevision()
	isResumed := !slices.ContainsFunc(latest.changedKeys, t.isHeld)
	hasRejectedValues := len(latest.createdHold) == len(latest.changedKeys)
	switch {
	case isResumed && hasRejectedValues:
		t.addHold(maps.Clone(latest.createdHold))
	case !t.areAllHeld(latest.changedKeys):
		return false
	}
	m.runExpecting(exitOK, "rollback", t.name)
	return true
}

// rollBackKey runs rollback --key, usually for a key that has changed.
func (m *model) rollBackKey(t *tenant) bool {
	path := pickElement(m.random, append(listPaths(), "unknown.setting"))
	changedKeys := pickElement(m.random, t.revisions).changedKeys
	if len(changedKeys) > 0 {
		path = pickElement(m.random, changedKeys).path
	}
	index := t.findRevision(func(candidate revision) bool {
		return candidate.changesPath(path) || candidate.addedApp != "" || candidate.kind == kindUnspecified
	})
	found := t.revisions[index]
	keys := selectKeysAtPath(found.changedKeys, path)
	switch {
	case found.addedApp != "" || !t.isWithinRollbackDepth(index):
		return false
	case found.kind == kindBaseline:
		return m.rollBackBaseline(t, "--key", path)
	case found.kind == kindChange:
		return m.rollBackKeys(t, keys, t.revisions[index-1], "", "--key", path)
	case found.kind == kindRollback && t.areAllHeld(keys):
		m.runExpecting(exitOK, "rollback", t.name, "--key", path)
	default:
		return false
	}
	return true
}

// rollBackToRevision runs rollback --to-revision, for a revision whose rollback changes a value.
func (m *model) rollBackToRevision(t *tenant) bool {
	index := m.random.IntN(len(t.revisions))
	earlier, addedApp := t.revisions[index], t.getLatestRevision().addedApp
	isUnspecified := slices.ContainsFunc(t.revisions[index+1:], func(later revision) bool {
		return later.kind == kindUnspecified || later.addedApp != "" && later.addedApp != addedApp
	})
	if isUnspecified || addedApp != "" && len(t.holds) > 0 || !t.isWithinRollbackDepth(index) {
		return false
	}
	earlier.content = maps.Clone(earlier.content)
	for _, app := range t.apps {
		key := appKey{app, rotatingPath}
		earlier.content.setValue(key, t.delivered[key]) // also if a rollback named it
	}
	keys := selectKeys(listChangedKeys(earlier.content, t.delivered), func(key appKey) bool {
		return key.app != addedApp
	})
	if len(keys) == 0 {
		return false
	}
	return m.rollBackKeys(t, keys, earlier, addedApp, "--to-revision", strconv.Itoa(earlier.number))
}

// rollBackKeys runs a rollback that gives keys their content in earlier, which lacks addedApp.
func (m *model) rollBackKeys(t *tenant, keys []appKey, earlier revision, addedApp string, flags ...string) bool {
	next := t.clone()
	created := next.revert(keys, earlier.content)
	isSpecified := addedApp == "" || next.holdAddedApp(addedApp)
	if !isSpecified || !t.canRecover(earlier) {
		return false
	}
	changedKeys := listChangedKeys(t.delivered, next.delivered)
	t.oracle = next
	if len(changedKeys) > 0 {
		t.recordRollback(created, earlier)
	} else {
		t.getLatestRevision().kind = kindUnspecified
	}
	result := m.run(nil, append([]string{"rollback", t.name}, flags...))
	mayBeIncomplete := addedApp != "" && !containsApp(changedKeys, addedApp)
	if !mayBeIncomplete || result.exitCode != exitDifference {
		m.requireExitCode(result, exitOK)
	}
	return true
}

// revertCommit reverts the last stamp commit in Git, and runs the pipeline for the tenants in that commit.
func (m *model) revertCommit(*tenant) bool {
	if !m.canRevertCommit() {
		return false
	}
	tenants := m.lastStamp.tenants
	m.logStep("git revert HEAD")
	m.runGit("revert", "--no-edit", "HEAD")
	m.runGit("push")
	for _, t := range tenants {
		t.recordRevert()
	}
	m.completePipeline(tenants, m.buildPipelineCommand(tenants))
	return true
}

func (m *model) canRevertCommit() bool {
	if m.delivery != deliveryGit || m.lastStamp.commit != m.getRemoteHead() {
		return false
	}
	rotationCount := 0
	for _, t := range m.lastStamp.tenants {
		latest := t.getLatestRevision()
		if latest.kind != kindChange || latest.addedApp != "" || t.isInvalid {
			return false
		}
		if !t.canRecover(t.revisions[len(t.revisions)-2]) {
			return false
		}
		if latest.isOnlyRotation() {
			rotationCount++
		}
	}
	// It is unspecified whether "only a rotation" applies to a commit or to each of its tenants.
	return rotationCount == 0 || rotationCount == len(m.lastStamp.tenants)
}

// recordRevert updates the model for a git revert of the latest revision, and the pipeline run after it.
func (t *tenant) recordRevert() {
	latest, earlier := t.getLatestRevision(), t.revisions[len(t.revisions)-2]
	keys := latest.changedKeys
	if !latest.isOnlyRotation() {
		keys = omitRotatingKeys(keys)
	}
	created := t.revert(keys, earlier.content)
	t.lastRead = t.sources
	t.deliver(t.sources.resolve(t.apps))
	t.recordRollback(created, earlier)
	isOnlyRevert := maps.Equal(t.delivered, earlier.content) && t.areAllHeld(keys) && !latest.hasReorderedApp
	if !isOnlyRevert {
		t.getLatestRevision().kind = kindUnspecified
	}
	if t.receipt.version != len(t.sources.sharedVersions) {
		t.receipt = sharedReceipt{version: len(t.sources.sharedVersions)}
	}
	t.pendingCount = 0
}

func (m *model) resumeAll(t *tenant) bool {
	if t.isInvalid || len(t.holds) == 0 {
		return false
	}
	t.pendingCount += len(t.holds)
	t.holds = nil
	m.runExpecting(exitOK, "resume", t.name)
	return true
}

// resumeKey names a key whose holds have no other key, since it is unspecified whether another would stay held.
func (m *model) resumeKey(t *tenant) bool {
	if t.isInvalid || len(t.holds) == 0 {
		return false
	}
	path := pickElement(m.random, pickElement(m.random, t.holds).listPaths())
	var remaining []hold
	for _, rejected := range t.holds {
		paths := rejected.listPaths()
		switch {
		case !slices.Contains(paths, path):
			remaining = append(remaining, rejected)
		case len(paths) > 1:
			return false
		}
	}
	t.pendingCount += len(t.holds) - len(remaining)
	t.holds = remaining
	m.runExpecting(exitOK, "resume", t.name, "--key", path)
	return true
}

func (h hold) listPaths() []string { return listDistinctPaths(slices.Collect(maps.Keys(h))) }

// loseNamespace deletes the tenant's pods, Secrets and state, and runs restore.
func (m *model) loseNamespace(t *tenant) bool {
	differingPaths := listDistinctPaths(listChangedKeys(t.delivered, t.sources.resolve(t.apps)))
	distance := max(len(t.holds)+t.pendingCount, len(differingPaths))
	if t.isInvalid || t.contentGeneration != t.generation || distance > maxRestoreDistance {
		return false
	}
	m.logStep("delete the pods, the Secrets and the state of %s", t.name)
	m.deletePods(t.name)
	m.deleteManagedSecrets(t.name)
	t.podInjections = nil
	t.restore(t.sources)
	t.appendRevision(kindBaseline, "")
	t.receipt = sharedReceipt{version: len(t.sources.sharedVersions)}
	m.runExpecting(exitOK, "restore", t.name)
	return true
}
