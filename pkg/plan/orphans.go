package plan

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Orphan is a managed Secret that is not its app's target.
type Orphan struct {
	App          string              `json:"app"`
	Secret       string              `json:"secret"`
	Precondition secret.Precondition `json:"precondition"`
	// Superseded marks an earlier value of an app that still has config.
	Superseded bool `json:"superseded,omitzero"`
	// KeepReason is set if the Secret must not be deleted.
	KeepReason string `json:"keepReason,omitempty"`
	// Delete deletes the Secret, unless it is referenced at that time.
	Delete bool `json:"delete,omitzero"`
}

// Reference is one user of a Secret.
type Reference struct {
	User string
	// Retained marks a ReplicaSet or ControllerRevision without pods, to which a rollback could return.
	Retained bool
}

// References maps a Secret's name to its most relevant user.
type References map[string]Reference

// GetKeepReason returns why the named Secret must not be deleted, or "" if nothing refers to it.
func (r References) GetKeepReason(name string) string {
	switch reference, found := r[name]; {
	case !found:
		return ""
	case reference.Retained:
		return "retained for " + reference.User
	default:
		return "used by " + reference.User
	}
}

func (r References) isActive(observed *secret.Observed) bool {
	reference, found := r[observed.Name]
	return found && !reference.Retained
}

func planOrphans(in *Input, changes []SecretChange, stateChange *StateChange) []Orphan {
	if in.Policy.Goal != GoalCurrent && in.Policy.Goal != GoalOffboard || in.Policy.OnlyCrashing || in.Policy.RequireCurrentSecrets {
		return nil
	}
	changesByApp := make(map[string]SecretChange, len(changes))
	for _, change := range changes {
		changesByApp[change.App] = change
	}
	revisions := in.State.Revisions
	if stateChange != nil { // pruning follows its write
		revisions = stateChange.Next.Revisions
	}
	orphans := make([]Orphan, 0, max(len(in.Secrets.byName)-len(changes), 0))
	branchesBySecret := in.State.Revisions.ListProposedSecrets()
	for _, app := range in.Secrets.ListApps() {
		if in.Policy.Selects(app) {
			orphans = appendAppOrphans(orphans, in, app, changesByApp[app], revisions)
		}
	}
	for index, orphan := range orphans {
		if branch := branchesBySecret[orphan.Secret]; branch != "" && orphan.Delete && in.Policy.Goal != GoalOffboard {
			orphans[index].Delete, orphans[index].KeepReason = false, "proposed in branch "+branch
		}
	}
	return orphans
}

func appendAppOrphans(orphans []Orphan, in *Input, app string, change SecretChange, revisions state.Revisions) []Orphan {
	hasTarget := change.Injection.Secret != ""
	targetWillExist := change.SecretIsCurrent || change.Write != nil
	retainedCount := 0
	if in.Desired.HasApp(app) && in.Desired.Config.IsImmutable(app) {
		if retainedCount = in.Desired.KeepRevisions; targetWillExist {
			retainedCount--
		}
	}
	var rollbackHashes []string
	if retainedCount > 0 {
		rollbackHashes = listRollbackHashes(revisions, app, change.Injection.Hash, retainedCount)
	}
	secrets := slices.DeleteFunc(slices.Clone(in.Secrets.byApp[app]), func(observed *secret.Observed) bool { return observed.Name == change.Injection.Secret })
	retentionReason := fmt.Sprintf("one of its app's last %d values", in.Desired.KeepRevisions)
	for index, observed := range secrets {
		orphan := Orphan{App: app, Secret: observed.Name, Precondition: observed.Precondition, Superseded: hasTarget}
		switch {
		case observed.Terminating:
			orphan.KeepReason, orphan.Superseded = "terminating, and waiting for its finalizers", false
		case observed.HasUnmanagedKeys(in.Secrets.schemes):
			orphan.KeepReason = "holds other data keys"
		case index < retainedCount, slices.Contains(rollbackHashes, observed.RecordedHash) && in.Desired.Config.Names.Owns(in.Subject.Tenant, app, observed.Name):
			orphan.KeepReason = retentionReason
		case hasTarget && !targetWillExist && observed == in.Secrets.GetCurrent(app):
			orphan.KeepReason, orphan.Superseded = "its replacement is not written yet", false
		case in.Policy.Preview && in.Policy.Prune:
			// Superseded Secrets are routine, so they are not a difference, and their references are not read.
			orphan.KeepReason = in.References.GetKeepReason(observed.Name)
			orphan.Delete = orphan.KeepReason == "" && !hasTarget
		default:
			orphan.Delete = in.Policy.Prune
		}
		orphans = append(orphans, orphan)
	}
	return orphans
}

// listRollbackHashes returns the app's last distinct hashes, other than currentHash, that a rollback could select.
// They are retained even if newer Secrets, of rejected pushes or rolled-back values, have displaced them.
func listRollbackHashes(revisions state.Revisions, app, currentHash string, maxCount int) []string {
	var hashes []string
	for _, revision := range slices.Backward(revisions) {
		hash := revision.Apps[app].Hash
		if len(hashes) < maxCount && hash != "" && hash != currentHash && !revision.Pending && !revisions.IsRolledBack(revision.Number) && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}
