package faults

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

// recordedState is the part of the state Secret that does not depend on how many attempts a run took.
type recordedState struct {
	// Digest covers the hashes of the latest revision.
	Digest  string
	Pending bool
	// HeldVersions maps each rejected source version to the one that is read instead.
	HeldVersions map[string]string
	HasAppHold   bool
}

func (fx *tenantFixture) getStateName() string { return "tiersecret.state." + fx.tenant }

// decodeRecordedState also fails the test if the state contains a value.
func (fx *tenantFixture) decodeRecordedState(object *corev1.Secret) recordedState {
	fx.t.Helper()
	fx.assertNoCanary("the state Secret", fmt.Sprintf("%s", object.Data))
	var header struct {
		Latest struct {
			Digest  string
			Pending bool
		}
		Holds struct {
			Sources []struct {
				RejectedVersions []string
				Version          string
			}
			Apps struct{ Apps []string }
		}
	}
	fx.requireNoError(json.Unmarshal([]byte(object.Annotations["tiersecret/state"]), &header))
	recorded := recordedState{
		Digest:       header.Latest.Digest,
		Pending:      header.Latest.Pending,
		HeldVersions: map[string]string{},
		HasAppHold:   len(header.Holds.Apps.Apps) > 0,
	}
	for _, hold := range header.Holds.Sources {
		for _, version := range hold.RejectedVersions {
			recorded.HeldVersions[version] = hold.Version
		}
	}
	return recorded
}
