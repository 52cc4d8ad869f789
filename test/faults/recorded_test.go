package faults

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// recordedState is the part of the state Secret that does not depend on how many attempts a run took.
type recordedState struct {
	FreezeReason string
	// Injections and Pending describe the latest revision. The Secret names are patterns, as they are stored.
	Injections map[string]injection
	Pending    bool
	Holds      []recordedHold
}

// recordedHold omits the digests of the rejected values, because their salt is random.
type recordedHold struct {
	Cause string
	Keys  []struct {
		Apps  []string
		Items []struct{ Key string }
	}
	Versions, EarlierVersions []struct{ ID string }
	Scope                     *struct{ Apps []string }
}

func (fx *tenantFixture) getStateName() string { return "tiersecret.state." + fx.tenant }

// decodeRecordedState also fails the test if the state contains a value.
func (fx *tenantFixture) decodeRecordedState(object *corev1.Secret) recordedState {
	fx.t.Helper()
	fx.assertNoCanary("the state Secret", fmt.Sprintf("%s", object.Data))
	var stored struct {
		Holds     []recordedHold
		Freeze    struct{ Reason string }
		Revisions []struct {
			Apps []struct {
				injection

				Apps []string
			}
			Pending bool
		}
	}
	fx.requireNoError(json.Unmarshal([]byte(fx.stripTenantPrefix(string(object.Data["state.json"]))), &stored))
	recorded := recordedState{
		Injections:   map[string]injection{},
		Holds:        stored.Holds,
		FreezeReason: stored.Freeze.Reason,
	}
	if len(stored.Revisions) == 0 {
		return recorded
	}
	latest := stored.Revisions[len(stored.Revisions)-1]
	recorded.Pending = latest.Pending
	for _, group := range latest.Apps {
		for _, app := range group.Apps {
			recorded.Injections[app] = group.injection
		}
	}
	return recorded
}
