package model

import (
	"maps"
	"slices"
)

// maxRollbackDepth keeps every rollback within the 20 revisions that the product records.
const maxRollbackDepth = 10

// revisionKind determines what a rollback of a revision does.
type revisionKind int

const (
	// kindBaseline is the first delivery, or a restore. Nothing precedes it.
	kindBaseline revisionKind = iota
	kindChange
	// kindRollback is a rollback or a git revert.
	kindRollback
	// kindUnspecified may have been recorded as several revisions, so no rollback of it is generated.
	kindUnspecified
)

// revision is what one run delivered.
type revision struct {
	kind    revisionKind
	content content
	// changedKeys omits the keys of addedApp.
	changedKeys []appKey
	addedApp    string
	// createdHold is set for kindRollback.
	createdHold hold

	// number, injections and hasReorderedApp are observed, not predicted.
	number          int
	injections      map[string]injection
	hasReorderedApp bool
	// generation is the tenant's contentGeneration.
	generation int
}

// tenant is the model of one tenant.
type tenant struct {
	*oracle

	name    string
	sources sources
	// lastRead is what the last pipeline run read.
	lastRead sources
	// isInvalid means that the own source is invalid. sources has its last valid version.
	isInvalid bool
	revisions []revision
	receipt   sharedReceipt

	// generation counts the re-creations of the tenant's sources. contentGeneration is the oldest generation whose
	// versions the delivered content may need.
	generation, contentGeneration int
	// pendingCount counts the saves and the resumed holds since the last pipeline run.
	pendingCount int
	// proposalCount counts the review branches that were not merged.
	proposalCount int

	observed observation
	// podInjections are the injections of the running pods, by app.
	podInjections map[string]injection
}

func (t *tenant) getLatestRevision() *revision { return &t.revisions[len(t.revisions)-1] }

// appendRevision records the delivered content. The keys of addedApp do not count as changed.
func (t *tenant) appendRevision(kind revisionKind, addedApp string) *revision {
	next := revision{kind: kind, content: maps.Clone(t.delivered), addedApp: addedApp, generation: t.contentGeneration}
	if kind == kindBaseline {
		t.revisions = nil
	} else {
		changedKeys := listChangedKeys(t.getLatestRevision().content, t.delivered)
		next.changedKeys = selectKeys(changedKeys, func(key appKey) bool { return key.app != addedApp })
	}
	t.revisions = append(t.revisions, next)
	return t.getLatestRevision()
}

// recordRun updates the model for a completed pipeline run that read the given sources.
func (t *tenant) recordRun(read sources, addedApp string) {
	before, desired := maps.Clone(t.delivered), read.resolve(t.apps)
	t.lastRead = read
	t.deliver(desired)
	if addedApp != "" {
		t.holdAddedApp(addedApp)
	}
	changedKeys := listChangedKeys(before, t.delivered)
	// An unchanged app keeps its bytes, whose key order may come from a version that no longer exists.
	hasUnchangedApp := slices.ContainsFunc(t.apps, func(app string) bool { return !containsApp(changedKeys, app) })
	if maps.Equal(t.delivered, desired) && !hasUnchangedApp && !t.isInvalid {
		t.contentGeneration = t.generation
	}
	if len(changedKeys) > 0 {
		t.appendRevision(kindChange, addedApp)
	}
	t.recordReceipt(read, before)
	if !t.isInvalid {
		t.pendingCount = 0
	}
}

// predictRun returns the oracle as it would be after a pipeline run.
func (t *tenant) predictRun() *oracle {
	next := t.clone()
	next.deliver(t.sources.resolve(t.apps))
	return next
}

// canRecover reports whether the content of earlier is in retained Secrets, or in source versions that still exist.
func (t *tenant) canRecover(earlier revision) bool {
	for _, injected := range earlier.injections {
		_, isRetained := t.observed.secretHashes[injected.Secret]
		if !isRetained {
			return earlier.generation == t.generation
		}
	}
	return true
}

// findRevision returns the index of the newest revision that matches, or else 0, which is the baseline.
func (t *tenant) findRevision(isMatch func(revision) bool) int {
	for index, candidate := range slices.Backward(t.revisions) {
		if isMatch(candidate) {
			return index
		}
	}
	return 0
}

func (t *tenant) isWithinRollbackDepth(index int) bool {
	return len(t.revisions)-index <= maxRollbackDepth
}

func (t *tenant) areAllHeld(keys []appKey) bool { return len(selectKeys(keys, t.isHeld)) == len(keys) }

func (r revision) changesPath(path string) bool {
	return len(selectKeysAtPath(r.changedKeys, path)) > 0
}

func (r revision) isOnlyRotation() bool {
	return slices.Equal(listDistinctPaths(r.changedKeys), []string{rotatingPath})
}
