package model

import (
	"maps"
	"slices"
)

// freezeTenant freezes the tenant, takes a few steps in which only rotations and rollbacks change its values, and then
// delivers what has waited.
func (m *model) freezeTenant(t *tenant) bool {
	// It is unspecified whether a rotation during a freeze ends the hold of its key.
	holdsPassword := slices.ContainsFunc(t.apps, func(app string) bool { return t.isHeld(appKey{app, rotatingPath}) })
	if t.isInvalid || holdsPassword {
		return false
	}
	m.runExpecting(exitOK, "freeze", t.name, "--reason", "model")
	steps := []func(*tenant) bool{m.saveOwn, m.saveShared, m.rotatePassword, m.runFrozenPipeline, m.rollBackLatest}
	for range 2 + m.random.IntN(4) {
		if pickElement(m.random, steps)(t) {
			m.verifyFleet()
		}
	}
	m.runFrozenPipeline(t)
	m.runExpecting(exitOK, "unfreeze", t.name)
	m.verifyFleet()
	return m.runPipeline(t)
}

// runFrozenPipeline expects exit code 1 if a change is waiting. So may one of the keys' order, which is not modelled.
func (m *model) runFrozenPipeline(t *tenant) bool {
	before, desired := maps.Clone(t.delivered), t.sources.resolve(t.apps)
	for _, key := range selectKeysAtPath(listChangedKeys(before, desired), rotatingPath) {
		t.delivered.setValue(key, desired[key])
	}
	if !maps.Equal(before, t.delivered) {
		t.appendRevision(kindChange, "")
	}
	command := m.buildPipelineCommand([]*tenant{t})
	result := m.run(nil, command)
	if t.hasPendingChange() {
		m.requireExitCode(result, exitDifference)
	} else if result.exitCode != exitDifference {
		m.requireExitCode(result, exitOK)
	}
	m.verifyFleet()
	m.runWithoutWrites(result.exitCode, command...)
	return true
}
