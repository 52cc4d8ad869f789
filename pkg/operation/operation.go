// Package operation describes what a command asks for: its kind, whether it writes, and the guards that are lifted.
package operation

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Kind selects the values that a tenant's apps should have, and what is done with them.
type Kind string

// The kinds.
const (
	// Apply writes the Secrets of the sources' values, subject to the holds, and delivers their hashes.
	Apply Kind = "apply"
	// Sync is Apply, followed by Prune.
	Sync Kind = "sync"
	// Heal is Apply for the apps in a crash loop.
	Heal Kind = "heal"
	// Prune deletes the Secrets that the sources' values do not need.
	Prune Kind = "prune"
	// Stamp puts the hashes of existing Secrets into the apps' files.
	Stamp Kind = "stamp"
	// Render puts them into manifests that are only printed.
	Render Kind = "render"
	// Inspect compares the sources' values with what exists. It applies no guard, and tolerates an invalid document.
	Inspect Kind = "inspect"
	// Rollback takes back a change, and holds its keys.
	Rollback Kind = "rollback"
	// Restore writes the Secrets of the hashes that are already delivered.
	Restore Kind = "restore"
	// Offboard deletes every Secret of the tenant.
	Offboard Kind = "offboard"
	// Resume removes holds from the state.
	Resume Kind = "resume"
	// RecordVerdict records in the state what a verification has found.
	RecordVerdict Kind = "record-verdict"
	// RecordNotified records in the state which notifications have been sent.
	RecordNotified Kind = "record-notified"
	// Freeze records a freeze in the state, and Unfreeze removes it.
	Freeze   Kind = "freeze"
	Unfreeze Kind = "unfreeze"
)

func (k Kind) isOneOf(kinds ...Kind) bool { return slices.Contains(kinds, k) }

// FollowsSources reports whether the apps' values are those of the sources, subject to the holds.
func (k Kind) FollowsSources() bool {
	return k.isOneOf(Apply, Sync, Heal, Prune, Stamp, Render, Inspect)
}

// WritesSecrets reports whether the apps' Secrets and the state are written.
func (k Kind) WritesSecrets() bool { return k.isOneOf(Apply, Sync, Heal, Rollback, Restore) }

// DeliversSources reports whether the sources' values are written to the Secrets.
func (k Kind) DeliversSources() bool { return k.FollowsSources() && k.WritesSecrets() }

// Prunes reports whether unused Secrets are deleted.
func (k Kind) Prunes() bool { return k.isOneOf(Sync, Prune, Offboard) }

// RequiresCurrentSecrets reports whether hashes are delivered without writing their Secrets first.
func (k Kind) RequiresCurrentSecrets() bool { return k.isOneOf(Stamp, Render) }

// UpdatesOnlyState reports whether no app's value is involved.
func (k Kind) UpdatesOnlyState() bool { return k == Resume || k.ReadsOnlyState() }

// ReadsOnlyState reports whether neither the sources, the apps nor the deliveries are needed.
func (k Kind) ReadsOnlyState() bool {
	return k.isOneOf(RecordVerdict, RecordNotified, Freeze, Unfreeze)
}

// Mode says what becomes of a plan.
type Mode int

const (
	// ModeApply makes the changes.
	ModeApply Mode = iota
	// ModeDryRun checks the plan as if it were applied, and sends no write.
	ModeDryRun
	// ModeServerDryRun also sends the writes of Secrets to the API server, which validates and discards them.
	ModeServerDryRun
	// ModePreview only displays the plan. A conflict with the recorded configuration is then a warning.
	ModePreview
)

// IsDryRun reports whether the mode is one of the dry runs.
func (m Mode) IsDryRun() bool { return m == ModeDryRun || m == ModeServerDryRun }

// Verification says whether the run goes on to verify the change.
type Verification int

const (
	// VerificationNone ends the run with its delivery.
	VerificationNone Verification = iota
	// VerificationIfDeployed monitors a change if the run delivers its hashes.
	VerificationIfDeployed
	// VerificationRequired rejects a change whose hashes the run does not deliver.
	VerificationRequired
)

// Guard is a check that rejects a likely accident. Its value is the flag that lifts it for one run.
type Guard string

// The guards.
const (
	GuardUnmanaged   Guard = "adopt"
	GuardConfig      Guard = "reconfigure"
	GuardEmpty       Guard = "allow-empty"
	GuardUnknownApps Guard = "allow-unknown-apps"
	GuardRemovals    Guard = "allow-removals"
)

// ListGuards returns every guard.
func ListGuards() []Guard {
	return []Guard{GuardUnmanaged, GuardConfig, GuardEmpty, GuardUnknownApps, GuardRemovals}
}

// Operation is one request for one or more tenants.
type Operation struct {
	Kind         Kind
	Mode         Mode
	LiftedGuards []Guard
	// AllowedCodes are the codes of the checks whose errors are only warnings.
	AllowedCodes []string

	// Only limits the operation to these apps. Nil means all apps.
	Only []string
	// Changes selects what Rollback takes back, and what Resume releases.
	Changes ChangeSelector
	// Versions replaces the current versions of sources.
	Versions VersionSelector
	// Admission selects the shared changes that a tenant with waves receives.
	Admission Admission
	// Conclusion is what RecordVerdict records.
	Conclusion state.Conclusion
	// Notified is what RecordNotified records, and Freeze what Freeze does.
	Notified state.Notified
	Freeze   state.Freeze
	// Reason is recorded in a new revision.
	Reason string
	// IsAutomatic marks a rollback that a failed verification has started.
	IsAutomatic bool
	// MaxRollouts rejects a run in which more apps would roll out. It is nil for no limit.
	MaxRollouts *int

	// CreateNamespace creates the tenant's namespace if it does not exist.
	CreateNamespace bool
	// Offline reads no cluster.
	Offline bool
	// Verification says whether a change is recorded as unverified until RecordVerdict.
	Verification Verification
	// FailingChecks has an entry for each app whose health checks have run before the change: those that did not pass.
	FailingChecks map[string][]string
	// Retry is nil in a tenant's first attempt.
	Retry *Retry

	// HintFlags are the settings from the command line, quoted for a shell.
	HintFlags string
}

// ChangeSelector selects changes among a tenant's revisions. The zero value selects the latest change.
type ChangeSelector struct {
	// AfterRevision selects every change after that revision.
	AfterRevision int
	// Revisions selects the changes of these revisions.
	Revisions []int
	// OnlyShared limits Revisions to the changes that came in a wave.
	OnlyShared bool
	// Tier selects the change that this version of a source brought, if it is the latest change of that source.
	Tier source.Version
	// Keys limits the selection to these key paths and those below them, even if they rotate.
	Keys []string
}

// VersionSelector selects the versions of sources. The zero value selects the current ones.
type VersionSelector struct {
	// Saved has the version ID of each of the tenant's tiers, if a saved plan is applied.
	Saved []string
	// SavedRevision is the number of the tenant's latest revision when that plan was saved.
	SavedRevision int
}

// Retry describes a tenant's earlier attempts in the same run.
type Retry struct {
	// DeletedSecrets may be created again by any kind, because a newer source version can need them.
	DeletedSecrets []string
}

// Lifts reports whether any of the guards is lifted.
func (o Operation) Lifts(guards ...Guard) bool {
	return slices.ContainsFunc(guards, func(guard Guard) bool { return slices.Contains(o.LiftedGuards, guard) })
}

// IsPreview reports whether the plan is only displayed.
func (o Operation) IsPreview() bool { return o.Mode == ModePreview }

// Selects reports whether the operation covers the app.
func (o Operation) Selects(app string) bool { return o.Only == nil || slices.Contains(o.Only, app) }

// FormatCommand returns a command line for a hint, with the settings of the current run.
func (o Operation) FormatCommand(command, tenant string) string {
	return strings.TrimSpace("kubectl tiersecret " + command + " " + tenant + " " + o.HintFlags)
}

// ValidateOnly rejects a name in Only that is not among knownApps.
// In a fleet, an app that only some tenants have is valid.
func (o Operation) ValidateOnly(knownApps []string) error {
	knownApps = slices.Compact(slices.Sorted(slices.Values(knownApps)))
	for _, app := range o.Only {
		if _, found := slices.BinarySearch(knownApps, app); !found {
			return usererror.New("--only names %q, which is not an app", app).
				Hint("%s", suggest.FormatNearest(app, knownApps))
		}
	}
	return nil
}
