package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"

	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Basis is what a plan was computed from, besides its Subject. A saved plan is applied only while its basis holds.
type Basis struct {
	// SourceVersions has the version of each configured tier. It is empty for a source that does not exist.
	SourceVersions []string `json:"sourceVersions"`
	// ConfigDigest covers the effective configuration and the list of apps.
	ConfigDigest string `json:"configDigest"`
	// StateUID identifies the state Secret, and with it the cluster. It is empty for a tenant without one.
	StateUID string `json:"stateUID,omitempty"`
	// CurrentHashes has the hash in each selected app's current Secret.
	CurrentHashes map[string]string `json:"currentHashes,omitempty"`
}

// computeBasis returns nil for a plan that can neither be saved nor be compared with a saved one.
func computeBasis(in Input, desiredSecrets []DesiredSecret) (*Basis, error) {
	if !in.Operation.IsPreview() && in.Operation.Versions.Saved == nil {
		return nil, nil
	}
	config := in.Resolution.Config
	config.ArgoCD.Server = "" // it is recorded by the first run, and is not configured
	encoded, err := json.Marshal(struct {
		Config   state.Config
		Apps     []string
		Metadata secret.CustomMetadata
	}{config, in.Snapshot.Apps, getCustomMetadata(in)}, json.Deterministic(true))
	digest := sha256.Sum256(encoded)
	basis := &Basis{
		ConfigDigest:  hex.EncodeToString(digest[:]),
		StateUID:      in.Snapshot.State.Precondition.UID,
		CurrentHashes: map[string]string{},
	}
	for _, tier := range in.Resolution.Tiers {
		basis.SourceVersions = append(basis.SourceVersions, tier.Version.GetLabel())
	}
	for _, desired := range desiredSecrets {
		if current := in.getSecrets().GetCurrent(desired.App); current != nil {
			basis.CurrentHashes[desired.App] = current.Hash
		}
	}
	return basis, err
}
