package faults

import (
	"fmt"
	"slices"
	"testing"
)

// createStuckDeployment creates a workload that runs the applied value, and that no controller updates.
func (fx *tenantFixture) createStuckDeployment() {
	injected := getAppliedVersion().computeInjection(changedApp, fx.immutable)
	fx.requireNoError(sharedSuite.cluster.Apply(fx.t.Context(), fx.tenant, fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 0
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {saas/tier-secret-hash: %[2]q}}
    spec:
      containers:
      - {name: main, image: main, env: [{name: %[3]s, valueFrom: {secretKeyRef: {name: %[4]s, key: %[3]s}}}]}
status: {observedGeneration: 1}
`, changedApp, injected.Hash, dataKey, fx.tenant+"-"+injected.Secret)))
}

// TestRollbackOnFailureFaults checks that a change that never rolls out ends rolled back and held, wherever a run
// fails.
func TestRollbackOnFailureFaults(t *testing.T) {
	for _, s := range listDeliveryScenarios() {
		command := []string{s.command[0], "--rollback-on-failure", "--timeout=100ms"}
		s.prepare = (*tenantFixture).createStuckDeployment
		runUntilHeld := func(fx *tenantFixture, in invocation) runResult {
			before := fx.observeState()
			in.command = command
			result := fx.run(in)
			fx.assertExitCode(result, []int{exitError, exitKilled})
			if fx.immutable { // a rollback overwrites a fixed name before it delivers the hash
				fx.assertSafetyInvariants(before, fx.observeState())
			}
			fx.assertExitCode(fx.run(invocation{command: command}), nil)
			fx.mustRun(command...)
			after := fx.observeState()
			fx.assertVersionDelivered(after, getAppliedVersion(), []string{changedApp, unchangedApp, emptiedApp})
			if len(after.Recorded.Holds) != 1 {
				fx.t.Errorf("the holds are %+v, expected one", after.Recorded.Holds)
			}
			fx.assertRerunIsIdle(command, after)
			return result
		}
		t.Run(s.name, func(t *testing.T) {
			baseline := runUntilHeld(s.newFixture(t), invocation{})
			// The reads of the further workload kinds, and the watches, share their code with those of Deployments.
			baseline.requests = slices.DeleteFunc(baseline.requests, func(id requestID) bool {
				return !id.isWrite() &&
					!slices.Contains(
						[]string{"source", "secrets", "deployments", "configmaps", "applications"},
						id.resource,
					)
			})
			runSweep(
				t,
				2,
				listInvocationCases(
					baseline,
					func(t *testing.T, in invocation) { t.Helper(); runUntilHeld(s.newFixture(t), in) },
				),
			)
		})
	}
}
