// Package plan computes every change that a run makes to one tenant, from a Snapshot and its Resolution.
// It is pure. A Plan is a serializable value that contains hashes and key paths, never a secret value.
package plan

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Plan lists a tenant's changes in the order in which they are applied.
type Plan struct {
	Subject Subject `json:"subject"`
	// EnsureNamespace creates the namespace if it does not exist.
	EnsureNamespace bool `json:"ensureNamespace,omitzero"`
	// Secrets has an element for each selected app, including the unchanged ones, sorted by app.
	Secrets []SecretChange `json:"secrets,omitempty"`
	// State is nil if the state Secret does not change.
	State      *StateChange `json:"-"`
	Deliveries []Delivery   `json:"deliveries,omitempty"`
	Orphans    []Orphan     `json:"orphans,omitempty"`
	// StateDeletion is set when the tenant is offboarded. It applies only if no orphan is kept.
	StateDeletion secret.Precondition `json:"stateDeletion,omitzero"`

	// Latest is the latest revision once the plan is applied. It is zero if the plan involves no app's value.
	Latest state.Revision `json:"-"`
	// Rejection has the errors of the apps that the plan omits, because a delivery has rejected them.
	Rejection error `json:"-"`
	// Progress is the tenant's progress once the plan is applied.
	Progress Progress `json:"-"`
	// Basis is set for a preview, and for a run of a saved plan.
	Basis *Basis `json:"basis,omitempty"`

	// ExpectedVersions has the version ID that each source must still return. It is empty for one that must not exist.
	ExpectedVersions map[source.Ref]string `json:"-"`
	// MayOverwriteNewerVersion reports that a Secret to be replaced changed after the sources did,
	// so a concurrent run may already have applied a newer version.
	MayOverwriteNewerVersion bool     `json:"mayOverwriteNewerVersion,omitzero"`
	Warnings                 []string `json:"warnings,omitempty"`
}

// Action is what a plan does with an app's Secret.
type Action string

// The actions.
const (
	ActionCreate    Action = "create"
	ActionUpdate    Action = "update"
	ActionUnchanged Action = "unchanged"
	ActionNoConfig  Action = "no-config"
	ActionOrphan    Action = "orphan"
)

// Reason explains an update that is not caused by a new value.
type Reason string

// The reasons. ReasonReservation rewrites a Secret's history before its first delivery,
// so that a concurrent prune, which saw it unreferenced, fails its precondition.
const (
	ReasonAdoption        Reason = "adopt"
	ReasonDriftCorrection Reason = "restore"
	ReasonMetadata        Reason = "record"
	ReasonReservation     Reason = "reserve"
)

// SecretChange is the plan for one app's Secret.
type SecretChange struct {
	App       string           `json:"app"`
	Injection naming.Injection `json:"injection,omitzero"`
	Action    Action           `json:"action"`
	Reason    Reason           `json:"reason,omitempty"`
	// TriggersRollout predicts that the app's pod template changes.
	TriggersRollout bool                `json:"triggersRollout,omitzero"`
	Difference      document.Difference `json:"difference,omitzero"`
	// PublicDifference is Difference with the values of public keys. Only a preview has it, and it is never saved.
	PublicDifference *document.Difference `json:"-"`
	// ReplacesSecret reports that a created Secret supersedes another of the app's.
	ReplacesSecret bool `json:"replacesSecret,omitzero"`
	// SecretIsCurrent reports that the Secret already holds the value.
	SecretIsCurrent bool `json:"secretIsCurrent,omitzero"`
	// Undelivered reports that an earlier run wrote the Secret, and its hash has not been delivered.
	Undelivered bool `json:"undelivered,omitzero"`
	// Terminating reports that the Secret is being deleted, so its hash must not be delivered.
	Terminating bool `json:"terminating,omitzero"`
	// SkipReason is set if the operation excludes a write that the value calls for.
	SkipReason string `json:"skipReason,omitempty"`
	// Write is nil if the plan does not write the Secret.
	Write *secret.Write `json:"write,omitempty"`
}

// GetResultingRevision returns the number of the latest revision once the plan is applied.
func (p Plan) GetResultingRevision() int {
	if p.State == nil {
		return p.Subject.Revision
	}
	return p.State.Next.Revisions.GetLatest().Number
}

// ListRollingApps returns the apps whose pod template the plan changes, sorted.
func (p Plan) ListRollingApps() []string {
	var apps []string
	for _, change := range p.Secrets {
		if change.TriggersRollout {
			apps = append(apps, change.App)
		}
	}
	return apps
}

// HasChanges reports whether the plan writes an app's Secret or changes a delivery.
func (p Plan) HasChanges() bool {
	return writesSecret(p.Secrets) || slices.ContainsFunc(p.Deliveries, Delivery.HasChanges)
}
