// Package plan computes every change that a run makes to one tenant, from desired state, observed state and policy.
// It is pure. A Plan is a serializable value that contains hashes and key paths, never a secret value.
package plan

import (
	"errors"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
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
	State      *StateChange `json:"state,omitempty"`
	Deliveries []Delivery   `json:"deliveries,omitempty"`
	Orphans    []Orphan     `json:"orphans,omitempty"`
	// StateDeletion is set when the tenant is offboarded. It applies only if no orphan is kept.
	StateDeletion secret.Precondition `json:"stateDeletion,omitzero"`

	// Progress is the tenant's progress once the plan is applied.
	Progress state.Progress `json:"progress,omitzero"`
	// Basis is nil unless the policy asks for it.
	Basis *Basis `json:"basis,omitempty"`

	// ExpectedVersions has the version that each configured tier must still return, or is nil if the plan does not depend on them.
	ExpectedVersions []string `json:"expectedVersions,omitempty"`
	// MayOverwriteNewerVersion reports that a Secret to be replaced changed after the sources did,
	// so a concurrent run may already have applied a newer version.
	MayOverwriteNewerVersion bool     `json:"mayOverwriteNewerVersion,omitzero"`
	Warnings                 []string `json:"warnings,omitempty"`
}

// Subject identifies the tenant and the inputs of a plan or an inspection.
type Subject struct {
	Tenant    string `json:"tenant"`
	Context   string `json:"context,omitempty"`
	Namespace string `json:"namespace"`
	// Revision is the latest revision before the run, or 0 if there is none.
	Revision int `json:"revision,omitempty"`
	// RollbackTo is the revision that a rollback returns to.
	RollbackTo int      `json:"rollbackTo,omitempty"`
	Sources    []Source `json:"sources,omitempty"`
	AppCount   int      `json:"appCount"`
	AppsFrom   string   `json:"appsFrom,omitempty"`
	Holds      []Hold   `json:"holds,omitempty"`
	// Wave is the tenant's wave in a run with waves. AwaitsWave reports that only such a run can bring it up to date.
	Wave       int  `json:"wave,omitempty"`
	AwaitsWave bool `json:"awaitsWave,omitempty"`
	// SavedAt is when the newest of the sources' current versions was created. It is zero for files, and is not serialized.
	SavedAt time.Time `json:"-"`
}

// Source is one tier as it is reported. Version is empty for an optional source that does not exist.
type Source struct {
	URL     string `json:"url"`
	Version string `json:"version,omitempty"`
	Pinned  bool   `json:"pinned,omitempty"`
}

// DescribeSources returns recorded versions as they are reported.
func DescribeSources(versions state.SourceVersions) []Source {
	sources := make([]Source, 0, len(versions))
	for index, version := range versions {
		if !version.Source.IsVersioned() {
			sources = append(sources, Source{URL: version.Source.URL, Version: version.Source.URL})
		} else if _, isRepeated := versions[:index].Find(version.Source); !isRepeated {
			sources = append(sources, Source{URL: version.Source.URL, Version: version.Version})
		}
	}
	return sources
}

// Hold is a hold that is in effect. It has either Source and both versions, or only Apps.
type Hold struct {
	Source          string   `json:"source,omitempty"`
	RejectedVersion string   `json:"rejectedVersion,omitempty"`
	Version         string   `json:"version,omitempty"`
	Apps            []string `json:"apps,omitempty"`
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
	// ReplacesSecret reports that a created Secret supersedes another of the app's.
	ReplacesSecret bool `json:"replacesSecret,omitzero"`
	// SecretIsCurrent reports that the Secret already holds the value.
	SecretIsCurrent bool `json:"secretIsCurrent,omitzero"`
	// Undelivered reports that an earlier run wrote the Secret, and its hash has not been delivered.
	Undelivered bool `json:"undelivered,omitzero"`
	// Terminating reports that the Secret is being deleted, so its hash must not be delivered.
	Terminating bool `json:"terminating,omitzero"`
	// SkipReason is set if the policy excludes a write that the value calls for.
	SkipReason string `json:"skipReason,omitempty"`
	// Write is nil if the plan does not write the Secret.
	Write *secret.Write `json:"write,omitempty"`
}

// Compute returns the plan, or the errors of every app that cannot be planned. It does not apply the guards of Validate.
func Compute(in *Input) (Plan, error) {
	p := Plan{Subject: in.Subject, Deliveries: in.Deliveries, Warnings: slices.Clone(in.Warnings), ExpectedVersions: in.Desired.ExpectedVersions}
	planner := newSecretPlanner(in)
	targets := in.SelectTargets()
	var errs []error
	for _, target := range slices.Concat(targets, in.Desired.AdditionalTargets) {
		change, err := planner.planSecret(target)
		p.Secrets, errs = append(p.Secrets, change), append(errs, err)
		p.EnsureNamespace = p.EnsureNamespace || in.Policy.CreateNamespace && change.Action == ActionCreate
		p.MayOverwriteNewerVersion = p.MayOverwriteNewerVersion || in.mayOverwriteNewerVersion(change)
	}
	if err := errors.Join(errs...); err != nil {
		return Plan{Subject: in.Subject, Warnings: in.Warnings}, err
	}
	appChanges := p.Secrets[:len(targets)]
	predictRollouts(in, appChanges)
	if in.Policy.OnlyCrashing && !slices.ContainsFunc(in.Deliveries, Delivery.HasChanges) && slices.ContainsFunc(appChanges, func(change SecretChange) bool { return change.Write != nil }) {
		p.Warnings = append(p.Warnings, "a sync is due: crashing containers read the new value when they next restart, but their hash is still the old one")
	}
	if in.Policy.Goal == GoalOffboard && len(in.ListKnownApps()) == 0 {
		p.Warnings = append(p.Warnings, "found nothing of "+in.Subject.Tenant+": check its name, -n and --context; a published ConfigMap is found only with --argocd")
	}
	p.Progress = planProgress(in, appChanges)
	p.State = planState(in, appChanges, p.Progress)
	p.Orphans = planOrphans(in, p.Secrets, p.State)
	if in.Policy.Goal == GoalOffboard && in.Policy.Only == nil {
		p.StateDeletion = in.State.Precondition
	}
	var err error
	if in.Policy.RecordBasis {
		p.Basis, err = computeBasis(in, targets)
	}
	return p, err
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
