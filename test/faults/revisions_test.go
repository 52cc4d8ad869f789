package faults

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// listRevisionScenarios returns rollback, resume and restore in both deliveries and both namings.
func listRevisionScenarios() []scenario {
	var scenarios []scenario
	for _, base := range listDeliveryScenarios() {
		deliver := func(fx *tenantFixture) { fx.mustRun(base.command[0]) }
		// A rollback of a change that adds an app exits with exitDifference, so the app gets its own revision.
		deliverSeparately := func(fx *tenantFixture) {
			withAddedApp := getAppliedVersion()
			withAddedApp[addedApp] = getCurrentVersion()[addedApp]
			for _, version := range []sourceVersion{withAddedApp, getCurrentVersion()} {
				fx.putVersion(version)
				deliver(fx)
			}
		}
		base.deletedApps = nil
		rollback, resume, restore := base, base, base
		rollback.isSourceOptional, resume.isSourceOptional = true, true
		rollback.name, rollback.command = base.name+" rollback", []string{"rollback"}
		rollback.prepare, rollback.looksAtWorkloads = deliverSeparately, true
		resume.name, resume.command = base.name+" resume", []string{"resume"}
		resume.prepare = func(fx *tenantFixture) {
			deliverSeparately(fx)
			fx.mustRun("rollback")
		}
		restore.name, restore.command, restore.writeScope = base.name+" restore", []string{"restore"}, writesMetadata
		restore.prepare = func(fx *tenantFixture) {
			deliver(fx)
			fx.deleteDrainingPod()
			fx.deleteManagedSecrets()
			fx.putVersion(sourceVersion{unchangedApp: 1, changedApp: 3, addedApp: 1})
		}
		scenarios = append(scenarios, rollback, resume, restore)
	}
	return scenarios
}

// deleteManagedSecrets has the effect of losing the namespace.
func (fx *tenantFixture) deleteManagedSecrets() {
	fx.hasLostSecrets = true
	selector := metav1.ListOptions{LabelSelector: "tiersecret/tenant=" + fx.tenant}
	fx.requireNoError(
		sharedSuite.core.Secrets(fx.tenant).DeleteCollection(fx.t.Context(), metav1.DeleteOptions{}, selector),
	)
}

func TestRevisionFaults(t *testing.T) {
	for _, s := range listRevisionScenarios() {
		t.Run(s.name, func(t *testing.T) {
			baseline := s.runBaseline(t)
			changed := baseline.expectedState.Delivered[changedApp]
			isHeld := len(baseline.expectedState.Recorded.Holds) > 0
			expectedVersion := getAppliedVersion()
			if s.command[0] == "restore" {
				expectedVersion = getCurrentVersion()
			}
			expected := expectedVersion.computeInjection(changedApp, s.options.immutable)
			if changed != expected || isHeld == (s.command[0] == "resume") {
				t.Fatalf("%s is delivered as %v (held: %t), expected %v", changedApp, changed, isHeld, expected)
			}
			runSweep(t, 2, baseline.listRequestFaultCases())
		})
	}
}
