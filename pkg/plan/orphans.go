package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Orphan is a managed Secret that is not its app's desired Secret.
type Orphan struct {
	App    string `json:"app"`
	Secret string `json:"secret"`
	// Precondition may be zero unless Delete is set, because a fleet's plans have an Orphan for each retained Secret.
	Precondition secret.Precondition `json:"precondition"`
	// Superseded marks an earlier value of an app that still has config.
	Superseded bool `json:"superseded,omitzero"`
	// KeepReason is set if the Secret must not be deleted.
	KeepReason string `json:"keepReason,omitempty"`
	// Delete deletes the Secret, unless it is referenced at that time.
	Delete bool `json:"delete,omitzero"`
}

func planOrphans(p planner, changes []SecretChange, stateChange *StateChange) []Orphan {
	kind := p.Operation.Kind
	knowsAllDesiredSecrets := p.Resolution.DeliversEdits && kind != operation.Heal && !kind.RequiresCurrentSecrets()
	if !knowsAllDesiredSecrets && kind != operation.Offboard {
		return nil
	}
	changesByApp := make(map[string]SecretChange, len(changes))
	for _, change := range changes {
		changesByApp[change.App] = change
	}
	revisions := p.Resolution.Baseline.Revisions
	if stateChange != nil { // pruning follows its write
		revisions = stateChange.Next.Revisions
	}
	orphans := make([]Orphan, 0, p.getSecrets().CountSecrets())
	for _, app := range p.getSecrets().ListApps() {
		if p.selects(app) && p.findRejection(app) == nil {
			orphans = appendAppOrphans(orphans, p, app, changesByApp[app], revisions)
		}
	}
	if kind != operation.Offboard {
		keepProposed(orphans, p.Snapshot.State.Revisions.ListOpenProposals())
	}
	return orphans
}

// keepProposed keeps the Secrets that merging a review branch would deploy.
func keepProposed(orphans []Orphan, proposals map[string]state.Revision) {
	for _, branch := range slices.Sorted(maps.Keys(proposals)) {
		for index, orphan := range orphans {
			if orphan.Delete && proposals[branch].Apps[orphan.App].Secret == orphan.Secret {
				orphans[index].Delete, orphans[index].KeepReason = false, "proposed in branch "+branch
			}
		}
	}
}

func appendAppOrphans(
	orphans []Orphan,
	p planner,
	app string,
	change SecretChange,
	revisions state.Revisions,
) []Orphan {
	tenant, secrets := p.Snapshot.Tenant, p.getSecrets()
	hasDesiredSecret := change.Injection.Secret != ""
	desiredWillExist := change.SecretIsCurrent || change.Write != nil
	retainedCount := 0
	if p.Snapshot.HasApp(app) && p.Resolution.Config.IsImmutable(app) {
		retainedCount = tenant.KeepRevisions
	}
	if desiredWillExist {
		retainedCount--
	}
	rollbackHashes := listRollbackHashes(revisions, app, change.Injection.Hash, retainedCount)
	retentionReason := fmt.Sprintf("one of its app's last %d values", tenant.KeepRevisions)
	candidates := slices.DeleteFunc(slices.Clone(secrets.List(app)), func(observed *secret.Observed) bool {
		return observed.Name == change.Injection.Secret
	})
	for index, observed := range candidates {
		orphan := Orphan{App: app, Secret: observed.Name, Superseded: hasDesiredSecret}
		hasHash := func(hash string) bool { return naming.IsSameHash(hash, observed.RecordedHash) }
		switch {
		case observed.Terminating:
			orphan.KeepReason, orphan.Superseded = "terminating, and waiting for its finalizers", false
		case secrets.HasUnmanagedKeys(observed):
			orphan.KeepReason = "holds other data keys"
		case index < retainedCount,
			slices.ContainsFunc(rollbackHashes, hasHash) && tenant.Names.Owns(tenant.Name, app, observed.Name):
			orphan.KeepReason = retentionReason
		case hasDesiredSecret && !desiredWillExist && observed == secrets.GetCurrent(app):
			orphan.KeepReason, orphan.Superseded = "its replacement is not written yet", false
		case !p.Operation.Kind.Prunes():
		case !p.Operation.IsPreview():
			orphan.Delete = true
		case !hasDesiredSecret: // superseded Secrets are routine, so they are no difference, and their references are not read
			orphan.KeepReason = p.Snapshot.GetReference(observed.Name).GetKeepReason()
			orphan.Delete = orphan.KeepReason == ""
		}
		if orphan.Delete {
			orphan.Precondition = observed.Precondition
		}
		orphans = append(orphans, orphan)
	}
	return orphans
}

// listRollbackHashes returns the app's last distinct hashes, other than currentHash, that a rollback could select.
// They are retained even if newer Secrets, of rejected pushes or rolled-back values, have displaced them.
func listRollbackHashes(revisions state.Revisions, app, currentHash string, maxCount int) []string {
	hashes := make([]string, 0, min(max(maxCount, 0), len(revisions)))
	for _, revision := range slices.Backward(revisions) {
		if len(hashes) >= maxCount {
			break
		}
		hash := revision.Apps[app].Hash
		if hash != "" && !naming.IsSameHash(hash, currentHash) && !slices.Contains(hashes, hash) &&
			revisions.IsGood(revision) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}
