package faults

import (
	"fmt"
	"slices"
	"testing"
)

const crashingDeploymentTemplate = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: {saas/tier-secret-hash: %[2]q}}
    spec: %[3]s
---
apiVersion: v1
kind: Pod
metadata:
  name: %[1]s-1-1
  annotations: {saas/tier-secret-hash: %[2]q}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-1, uid: "1", controller: true}]
spec: %[3]s
status:
  containerStatuses:
  - {name: main, image: main, imageID: "", ready: false, restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}}
`

// createCrashingDeployment creates a workload that fails with the value that the run is about to deliver. No controller
// updates it, so the rollback stays unverified.
func (fx *tenantFixture) createCrashingDeployment() {
	const specFormat = `{containers: [{name: main, image: main,
      env: [{name: %[1]s, valueFrom: {secretKeyRef: {name: %[2]s, key: %[1]s}}}]}]}`
	injected := getCurrentVersion().computeInjection(changedApp, fx.immutable)
	spec := fmt.Sprintf(specFormat, dataKey, fx.tenant+"-"+injected.Secret)
	manifests := fmt.Sprintf(crashingDeploymentTemplate, changedApp, injected.Hash, spec)
	fx.requireNoError(sharedSuite.cluster.Apply(fx.t.Context(), fx.tenant, manifests))
}

// runUntilHeld runs the invocation, and then the same command without a fault.
func (fx *tenantFixture) runUntilHeld(in invocation) runResult {
	before, rerun := fx.observeState(), invocation{command: in.command}
	result := fx.run(in)
	fx.assertExitCode(result, []int{exitError, exitKilled})
	if fx.immutable { // a rollback overwrites a fixed name before it delivers the hash
		fx.assertSafetyInvariants(before, fx.observeState())
	}
	fx.assertExitCode(fx.run(rerun), []int{exitDifference, exitError})
	fx.assertExitCode(fx.run(rerun), []int{exitDifference})
	after := fx.observeState()
	fx.assertVersionDelivered(after, getAppliedVersion(), []string{changedApp, unchangedApp, emptiedApp})
	if len(after.Recorded.Holds) != 1 {
		fx.t.Errorf("the holds are %+v, expected one", after.Recorded.Holds)
	}
	fx.assertRunWasIdle(fx.run(rerun), after)
	return result
}

// TestRollbackOnFailureFaults checks that a change whose pod crashes ends rolled back and held, wherever a run fails.
func TestRollbackOnFailureFaults(t *testing.T) {
	for _, s := range listDeliveryScenarios() {
		s.prepare = (*tenantFixture).createCrashingDeployment
		runCase := func(t *testing.T, in invocation) runResult {
			t.Helper()
			in.command = []string{s.command[0], "--rollback-on-failure", "--timeout=100ms"}
			return s.newFixture(t).runUntilHeld(in)
		}
		t.Run(s.name, func(t *testing.T) {
			baseline := runCase(t, invocation{})
			// A workload or a pod that cannot be read leaves the change unverified instead.
			baseline.requests = slices.DeleteFunc(baseline.requests, func(id requestID) bool {
				isSwept := slices.Contains([]string{"source", "secrets", "configmaps", "applications"}, id.resource)
				return !id.isWrite() && !isSwept
			})
			runSweep(t, 2, listInvocationCases(baseline, func(t *testing.T, in invocation) { t.Helper(); runCase(t, in) }))
		})
	}
}
