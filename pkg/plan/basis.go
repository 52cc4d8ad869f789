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
	// SourceVersions has the version of each configured tier, before holds. It is empty for a source that does not exist.
	SourceVersions []string `json:"sourceVersions"`
	// ConfigDigest covers the effective configuration and the list of apps.
	ConfigDigest string `json:"configDigest"`
	// StateUID identifies the state Secret, and with it the cluster. It is empty for a tenant without one.
	StateUID string `json:"stateUID,omitempty"`
	// CurrentHashes has the hash in each selected app's current Secret.
	CurrentHashes map[string]string `json:"currentHashes,omitempty"`
}

func computeBasis(in *Input, targets []Target) (*Basis, error) {
	config := in.Desired.Config
	config.ArgoCD.Server = "" // it is recorded by the first run, and is not configured
	encoded, err := json.Marshal(struct {
		Config   state.Config
		Apps     []string
		Metadata secret.CustomMetadata
	}{config, in.Desired.Apps, in.Desired.SecretMetadata}, json.Deterministic(true))
	digest := sha256.Sum256(encoded)
	basis := &Basis{SourceVersions: in.Desired.SelectedVersions, ConfigDigest: hex.EncodeToString(digest[:]), StateUID: in.State.Precondition.UID, CurrentHashes: map[string]string{}}
	for _, target := range targets {
		if current := in.Secrets.GetCurrent(target.App); current != nil {
			basis.CurrentHashes[target.App] = current.Hash
		}
	}
	return basis, err
}
