package faults

import "testing"

// listTransitionScenarios returns the one-time migrations of a tenant, which leave an intermediate state if
// interrupted.
func listTransitionScenarios() []scenario {
	git, plugin := tenantOptions{delivery: deliveryGit}, tenantOptions{delivery: deliveryPlugin}
	return []scenario{
		{
			name:        "onboard",
			options:     tenantOptions{delivery: deliveryGit, isOnboarding: true},
			command:     []string{"sync", "--create-namespace"},
			writeScope:  replacesSecrets,
			deletedApps: []string{emptiedApp, removedApp, drainingApp},
		},
		{
			name:        "adopt",
			options:     git,
			command:     []string{"sync", "--adopt"},
			deletedApps: []string{emptiedApp, removedApp},
			prepare: func(fx *tenantFixture) {
				fx.createUnmanagedSecret(
					getCurrentVersion().computeInjection(addedApp, false).Secret,
					getAppliedVersion().formatValue(addedApp),
				)
			},
		},
		{
			name:        "add a tier",
			options:     plugin,
			command:     []string{"apply", "--prune", "--source", "aws-sm://platform", "--source", "aws-sm://{tenant}"},
			writeScope:  writesMetadata,
			deletedApps: []string{emptiedApp, removedApp},
			prepare: func(fx *tenantFixture) {
				fx.sandbox.Store.PutString("platform", sourceVersion{changedApp: 3}.formatDocument())
			},
		},
		{
			name:            "to immutable names",
			leavesFixedName: true,
			options:         git,
			command:         []string{"sync"},
			writeScope:      writesNothing,
			deletedApps:     []string{removedApp}, // the others are among their app's newest three
			prepare:         func(fx *tenantFixture) { fx.immutable, fx.fixedNameApp = true, unchangedApp },
		},
		{
			name:        "to fixed names",
			options:     tenantOptions{delivery: deliveryPlugin, immutable: true},
			command:     []string{"apply", "--prune", "--reconfigure"},
			writeScope:  replacesSecrets,
			deletedApps: []string{unchangedApp, changedApp, emptiedApp, removedApp},
			prepare:     func(fx *tenantFixture) { fx.immutable = false },
		},
		{
			name:        "offboard",
			command:     []string{"prune", "--offboard"},
			writeScope:  replacesSecrets,
			deletedApps: []string{unchangedApp, changedApp, emptiedApp, removedApp, drainingApp},
			prepare:     (*tenantFixture).deleteDrainingPod,
		},
	}
}

func TestTransitionFaults(t *testing.T) {
	for _, s := range listTransitionScenarios() {
		t.Run(s.name, func(t *testing.T) { runSweep(t, 5, s.runBaseline(t).listRequestFaultCases()) })
	}
}
