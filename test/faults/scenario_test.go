package faults

import (
	"slices"
	"testing"
)

// scenario is a command and a tenant for which it has changes to make.
type scenario struct {
	name    string
	options tenantOptions
	command []string
	// prepare, if set, modifies the default fixture before the command runs.
	prepare    func(*tenantFixture)
	writeScope writeScope
	// deletedApps are the apps whose initial Secrets do not exist after a run without faults.
	deletedApps []string
	// isSourceOptional means that the command may succeed although it cannot read the source.
	isSourceOptional bool
	// looksAtWorkloads means that the command ends with one look at the workloads, which may fail.
	looksAtWorkloads bool
	// leavesFixedName means that the command first lists the workloads, and only warns if it may not.
	leavesFixedName bool
}

func newApplyScenario() scenario {
	return scenario{name: "apply", command: []string{"apply", "--prune"}, deletedApps: []string{emptiedApp, removedApp}}
}

func newImmutableScenario() scenario {
	return scenario{
		name:        "immutable",
		options:     tenantOptions{immutable: true},
		command:     []string{"apply", "--prune"},
		deletedApps: []string{removedApp},
	}
}

func newPruneScenario() scenario {
	return scenario{
		name:        "prune",
		options:     tenantOptions{delivery: deliveryGit},
		command:     []string{"prune"},
		deletedApps: []string{removedApp},
	}
}

func newSyncScenario() scenario {
	return scenario{
		name:        "sync",
		options:     tenantOptions{delivery: deliveryGit},
		command:     []string{"sync"},
		deletedApps: []string{emptiedApp, removedApp},
	}
}

func newPluginScenario() scenario {
	return scenario{
		name:        "argocd",
		options:     tenantOptions{delivery: deliveryPlugin},
		command:     []string{"apply", "--prune"},
		deletedApps: []string{emptiedApp, removedApp},
		prepare:     func(fx *tenantFixture) { fx.argo.beginRefresh(changedApp) },
	}
}

func (s scenario) withPreparation(name string, prepare func(*tenantFixture)) scenario {
	s.name, s.prepare = name, prepare
	return s
}

func (s scenario) newFixture(t *testing.T) *tenantFixture {
	t.Helper()
	fx := newFixture(t, s.options)
	fx.writeScope = s.writeScope
	if s.prepare != nil {
		s.prepare(fx)
	}
	return fx
}

// baselineRun is a run of a scenario without faults. Runs with a fault are compared with it.
type baselineRun struct {
	scenario

	result        runResult
	expectedState state
}

func (s scenario) runBaseline(t *testing.T) baselineRun {
	t.Helper()
	fx := s.newFixture(t)
	before := fx.observeState()
	result := fx.mustRun(s.command...)
	expectedState := fx.observeState()
	fx.assertSafetyInvariants(before, expectedState)
	fx.assertReportMatchesState(result, before, expectedState)
	if s.command[0] == "apply" || s.command[0] == "sync" {
		fx.assertVersionDelivered(expectedState, getCurrentVersion(), listCurrentApps())
	}
	for app := range getAppliedVersion() {
		name := getAppliedVersion().computeInjection(app, s.options.immutable).Secret
		if _, exists := expectedState.Secrets[name]; s.deletedApps != nil &&
			exists == slices.Contains(s.deletedApps, app) {
			t.Errorf("after the baseline run, Secret %s exists: %t", name, exists)
		}
	}
	fx.assertRerunIsIdle(s.command, expectedState)
	if t.Failed() {
		t.FailNow()
	}
	return baselineRun{scenario: s, result: result, expectedState: expectedState}
}

// runWithFault runs the scenario's command with the fault configured in the invocation, then calls assertInvariants.
func (r baselineRun) runWithFault(fx *tenantFixture, in invocation) (runResult, state) {
	fx.t.Helper()
	before := fx.observeState()
	in.command = slices.Concat(r.command, in.command)
	o := fx.run(in)
	return o, r.assertInvariants(fx, o, before)
}

// assertInvariants checks the safety invariants, and that the JSON report matches the observed state, which it returns.
func (r baselineRun) assertInvariants(fx *tenantFixture, o runResult, before state) state {
	fx.t.Helper()
	after := fx.observeState()
	fx.assertSafetyInvariants(before, after)
	if o.exitCode != exitKilled {
		fx.assertReportMatchesState(o, before, after)
	}
	if o.exitCode == exitOK {
		fx.assertConverged("after exit code 0", after, r.expectedState)
	}
	return after
}

// assertRerunConverges checks that one rerun after a failed run reaches the baseline state, and that one more run
// writes nothing.
func (r baselineRun) assertRerunConverges(fx *tenantFixture, faultResult runResult, current state) {
	fx.t.Helper()
	if faultResult.exitCode != exitOK {
		before := current
		fx.mustRun(r.command...)
		current = fx.observeState()
		fx.assertSafetyInvariants(before, current)
		fx.assertConverged("after a rerun", current, r.expectedState)
	}
	fx.assertRerunIsIdle(r.command, current)
}
