package faults

import (
	"fmt"
	"slices"
	"testing"
)

// raceRun is one of the two runs of a race.
type raceRun struct {
	command    []string
	breakpoint breakpoint
}

// race runs the first command to its breakpoint, applies a change, and runs the second command, in another checkout, to
// its breakpoint. It then resumes them in order, so the second completes first only if it has no breakpoint.
type race struct {
	first, second raceRun
	// concurrentChange receives the second run's fixture.
	concurrentChange func(*tenantFixture)
	latest           sourceVersion
	apps             []string
}

func (r race) run(fx *tenantFixture) {
	fx.t.Helper()
	before, other := fx.observeState(), fx.cloneCheckout()
	first := fx.runToBreakpoint(r.first.breakpoint, r.first.command)
	if !first.isPaused {
		fx.t.Fatalf("the first run never reached %q: %s", r.first.breakpoint.name, first.resume())
	}
	r.concurrentChange(other)
	second := other.runToBreakpoint(r.second.breakpoint, r.second.command)
	results := []runResult{first.resume(), second.resume()}
	for _, o := range results {
		if o.command[0] != "prune" { // prune correctly rejects a checkout that is behind the other run's push
			fx.assertExitCode(o, []int{exitOK})
		}
	}
	after := fx.observeState()
	fx.assertNoCanaryInFiles()
	fx.assertSafetyInvariants(before, after)
	// Prune refreshes no Application, so an entry that it re-created stays pending until the next apply.
	if r.first.command[0] == "prune" && after.Pending[removedApp] {
		delete(after.Pending, removedApp)
		fx.assertVersionDelivered(after, r.latest, r.apps)
		other.mustRun(r.second.command...)
		after = fx.observeState()
	}
	fx.assertVersionDelivered(after, r.latest, r.apps)
}

// listDeliveryScenarios returns one scenario per delivery mode and Secret naming mode.
func listDeliveryScenarios() []scenario {
	var all []scenario
	for _, s := range []scenario{newSyncScenario(), newPluginScenario()} {
		s.prepare = nil
		immutable := s
		immutable.name, immutable.options.immutable = s.name+" immutable", true
		all = append(all, s, immutable)
	}
	return all
}

func (s tenantOptions) listBreakpoints() []breakpoint {
	breakpoints := []breakpoint{
		beforeSourceRead(),
		beforeClusterRead(),
		beforeWrites(),
		afterWrites(),
		afterVersionCheck(),
		beforeReferenceScan(),
		beforeDelete(),
	}
	if s.delivery == deliveryPlugin {
		breakpoints = append(breakpoints, afterPublish(), beforeRefresh(), afterRefresh())
	}
	return breakpoints
}

func TestConcurrentRunsConvergeToLatestVersion(t *testing.T) {
	newer := sourceVersion{unchangedApp: 1, changedApp: 3, addedApp: 2, emptiedApp: 2}
	for _, s := range listDeliveryScenarios() {
		t.Run(s.name, func(t *testing.T) {
			var cases []sweepCase
			for _, update := range []struct {
				name   string
				latest sourceVersion
			}{{"newer", newer}, {"previous", getAppliedVersion()}} {
				for _, first := range s.options.listBreakpoints() {
					for _, second := range []breakpoint{noBreakpoint(), beforeSourceRead(), beforeClusterRead(), beforeWrites(), afterVersionCheck(), beforeDelete()} {
						r := race{
							first:            raceRun{s.command, first},
							second:           raceRun{s.command, second},
							concurrentChange: func(fx *tenantFixture) { fx.putVersion(update.latest) },
							latest:           update.latest,
							apps:             listCurrentApps(),
						}
						name := fmt.Sprintf("%s, put %s version, %s", first.name, update.name, second.name)
						cases = append(
							cases,
							sweepCase{name, func(t *testing.T) { t.Helper(); r.run(s.newFixture(t)) }},
						)
					}
				}
			}
			runSweep(t, 10, cases)
		})
	}
}

// Correcting the Secret afterwards is not enough: pods that start in between would run the old value under the new
// hash.
func TestStaleRunDoesNotOverwriteNewerValue(t *testing.T) {
	fx := newFixture(t, tenantOptions{delivery: deliveryPlugin})
	slow := fx.runToBreakpoint(beforeClusterRead(), []string{"apply"})
	latest := getCurrentVersion()
	latest[changedApp]++
	fx.putVersion(latest)
	fx.mustRun("apply")
	sharedSuite.caseCount.Add(1)

	o := slow.resume()
	fx.assertExitCode(o, []int{exitOK})
	if i := slices.IndexFunc(o.requests, requestID.isWrite); i >= 0 {
		t.Errorf("the stale run sent %s", o.requests[i])
	}
	fx.assertVersionDelivered(fx.observeState(), latest, listCurrentApps())
}

// The orphan already has the desired value, so apply need not write it, and the precondition of prune's delete still
// holds.
func TestPruneAgainstApply(t *testing.T) {
	for _, s := range listDeliveryScenarios() {
		t.Run(s.name, func(t *testing.T) {
			prune, apply := []string{"prune"}, s.command[:1]
			var cases []sweepCase
			for _, restoration := range []struct {
				name string
				race race
			}{
				{"config", race{concurrentChange: restoreConfig, latest: getRestoredVersion(), apps: listCurrentApps()}},
				{"app", race{concurrentChange: restoreApp, latest: getCurrentVersion(), apps: append(listCurrentApps(), removedApp)}},
			} {
				for _, first := range []breakpoint{beforeSourceRead(), beforeClusterRead(), beforeReferenceScan(), afterVersionCheck(), beforeDelete()} {
					for _, second := range []breakpoint{noBreakpoint(), beforeSourceRead(), beforeClusterRead(), beforeWrites()} {
						r := restoration.race
						r.first, r.second = raceRun{prune, first}, raceRun{apply, second}
						name := fmt.Sprintf("%s, %s restored, %s", first.name, restoration.name, second.name)
						cases = append(
							cases,
							sweepCase{name, func(t *testing.T) { t.Helper(); r.run(newDeliveredFixture(t, s)) }},
						)
					}
				}
			}
			runSweep(t, 5, cases)
		})
	}
}

// newDeliveredFixture returns a tenant whose current version is delivered and whose orphans are not pruned yet.
func newDeliveredFixture(t *testing.T, s scenario) *tenantFixture {
	t.Helper()
	fx := s.newFixture(t)
	fx.mustRun("apply")
	if fx.delivery == deliveryGit {
		fx.mustRun("stamp")
		fx.runGit("commit", "--all", "--message", "Stamp")
		fx.runGit("push")
	}
	return fx
}

func getRestoredVersion() sourceVersion {
	v := getCurrentVersion()
	v[emptiedApp] = getAppliedVersion()[emptiedApp]
	return v
}

func restoreConfig(fx *tenantFixture) { fx.putVersion(getRestoredVersion()) }

func restoreApp(fx *tenantFixture) {
	fx.writeAndPush(getManifestPath(removedApp), renderManifest(removedApp))
	if fx.delivery == deliveryPlugin {
		fx.argo.addApplication(removedApp)
	}
}
