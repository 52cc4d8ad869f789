package faults

import (
	"strings"
	"testing"
)

// A file size limit fails a write partway, as a full disk does, and also applies to root.
func TestFileFaults(t *testing.T) {
	limited := invocation{launcher: []string{"sh", "-c", `ulimit -f 32; exec "$@"`, "sh"}}
	padding := strings.Repeat("# This line pads the file beyond the size limit.\n", 2000)
	stamp := scenario{options: tenantOptions{delivery: deliveryGit}, command: []string{"stamp"}}

	var scenarios []scenario
	for _, app := range []string{changedApp, emptiedApp, addedApp} { // the first, the middle and the last file to be written
		pad := func(fx *tenantFixture) {
			fx.writeAndPush(getManifestPath(app), fx.readFile(getManifestPath(app))+padding)
		}
		scenarios = append(scenarios,
			newSyncScenario().withPreparation("sync "+app, pad),
			stamp.withPreparation("stamp "+app, func(fx *tenantFixture) {
				pad(fx)
				fx.mustRun("apply")
			}))
	}
	scenarios = append(scenarios, newSyncScenario().withPreparation("sync behind", func(fx *tenantFixture) {
		other := fx.cloneCheckout()
		other.writeAndPush(getManifestPath(unchangedApp), other.readFile(getManifestPath(unchangedApp))+padding)
	}))

	var cases []sweepCase
	for _, s := range scenarios {
		cases = append(cases, sweepCase{s.name, func(t *testing.T) {
			t.Helper()
			r, fx := s.runBaseline(t), s.newFixture(t)
			before := fx.observeState()
			o, current := r.runWithFault(fx, limited)
			fx.assertExitCode(o, []int{exitError})
			for _, name := range unionKeys(before.LocalFiles, current.LocalFiles) {
				if current.LocalFiles[name] != before.LocalFiles[name] {
					t.Errorf("the failed run left %s changed, with %d bytes", name, len(current.LocalFiles[name]))
				}
			}
			r.assertRerunConverges(fx, o, current)
		}})
	}
	runSweep(t, len(cases), cases)
}
