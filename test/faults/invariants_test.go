package faults

import (
	"slices"

	"github.com/google/go-cmp/cmp"
)

// assertSafetyInvariants checks the invariants that must hold at whatever point a run has stopped.
func (fx *tenantFixture) assertSafetyInvariants(before, after state) {
	fx.t.Helper()
	fx.assertHashNotAheadOfSecret("delivered", before.Delivered, after.Delivered, after)
	fx.assertHashNotAheadOfSecret("rendered", before.Rendered, after.Rendered, after)
	if after.Secrets[fx.inUseSecret] != before.Secrets[fx.inUseSecret] {
		fx.t.Errorf("Secret %s is in use, and was changed or deleted", fx.inUseSecret)
	}
	untouched := []string{unmanagedSecret}
	if fx.writeScope == writesNothing {
		untouched = append(
			untouched,
			fx.inUseSecret,
			getAppliedVersion().computeInjection(unchangedApp, fx.isImmutable(unchangedApp)).Secret,
		)
	}
	for _, name := range untouched {
		if after.SecretVersions[name] != before.SecretVersions[name] {
			fx.t.Errorf("Secret %s was written or deleted", name)
		}
	}
	isRolledOut := after.Delivered[unchangedApp] != before.Delivered[unchangedApp] ||
		after.Refreshes[unchangedApp] != before.Refreshes[unchangedApp]
	if isRolledOut && fx.writeScope != replacesSecrets {
		fx.t.Errorf("%s was rolled out or refreshed, although its value is unchanged", unchangedApp)
	}
}

// assertHashNotAheadOfSecret checks that every injection references an existing Secret, and that a changed hash matches
// that Secret's data.
func (fx *tenantFixture) assertHashNotAheadOfSecret(stage string, earlier, later map[string]injection, current state) {
	fx.t.Helper()
	for app, injected := range later {
		secretHash, exists := current.Secrets[injected.Secret]
		switch {
		case injected == injection{}:
		case injected == earlier[app] && fx.hasLostSecrets:
		case !exists:
			fx.t.Errorf("%s is %s with Secret %s, which does not exist", app, stage, injected.Secret)
		case injected != earlier[app] && injected.Hash != secretHash:
			fx.t.Errorf("the %s hash of %s is ahead of its Secret", stage, app)
		}
	}
}

// assertVersionDelivered checks that each app's Secret has its value at version v, and that the value's hash is
// delivered.
func (fx *tenantFixture) assertVersionDelivered(current state, v sourceVersion, apps []string) {
	fx.t.Helper()
	for _, app := range apps {
		expected := v.computeInjection(app, fx.isImmutable(app))
		if secretHash := current.Secrets[expected.Secret]; secretHash != expected.Hash {
			fx.t.Errorf(
				"Secret %s holds the value with hash %.10q, expected %.10q",
				expected.Secret,
				secretHash,
				expected.Hash,
			)
		}
		if actual := current.Delivered[app]; fx.delivery != deliveryNone && actual != expected {
			fx.t.Errorf("%s is delivered as %v, expected %v", app, actual, expected)
		}
		if actual := current.Rendered[app]; fx.delivery == deliveryPlugin &&
			(actual != expected || current.Pending[app]) {
			fx.t.Errorf("%s is rendered as %v (pending: %t), expected %v", app, actual, current.Pending[app], expected)
		}
	}
}

func (fx *tenantFixture) assertConverged(when string, actual, expected state) {
	fx.t.Helper()
	if diff := cmp.Diff(expected.convergedState, actual.convergedState); diff != "" {
		fx.t.Errorf("%s, the state differs from the baseline (-expected +actual):\n%s", when, diff)
	}
}

// assertRerunIsIdle checks that one more run writes nothing.
func (fx *tenantFixture) assertRerunIsIdle(command []string, before state) {
	fx.t.Helper()
	fx.assertRunWasIdle(fx.mustRun(command...), before)
}

func (fx *tenantFixture) assertRunWasIdle(o runResult, before state) {
	fx.t.Helper()
	if i := slices.IndexFunc(o.requests, requestID.isWrite); i >= 0 {
		fx.t.Errorf("an idle run sent %s", o.requests[i])
	}
	if diff := cmp.Diff(before, fx.observeState(), cmp.AllowUnexported(state{})); diff != "" {
		fx.t.Errorf("an idle run changed (-before +after):\n%s", diff)
	}
}
