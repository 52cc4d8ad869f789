package orchestrate

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// record is the part of a tenant's state that decides about other tenants' waves. It is zero if that cannot be read.
type record struct {
	hasRevisions bool
	names        naming.Scheme
	progress     state.Progress
	freeze       state.Freeze
	// The digests are those of shared changes: the ones that the tenant has received, that have passed in an app, and
	// that it holds.
	receivedDigests, heldDigests map[string]bool
	passedDigests                map[appDigest]bool
}

// appDigest is a shared change of one app: its fingerprint or, in a record, the digest of that.
type appDigest struct{ app, digest string }

func newRecord(s state.State) record {
	r := record{
		hasRevisions:    len(s.Revisions) > 0,
		names:           s.Config.Names,
		progress:        s.Progress,
		freeze:          s.Freeze,
		receivedDigests: map[string]bool{},
		heldDigests:     map[string]bool{},
		passedDigests:   map[appDigest]bool{},
	}
	for _, revision := range s.Revisions {
		if revision.IsReversible() && !s.Revisions.IsRolledBack(revision.Number) {
			r.addRevision(revision)
		}
	}
	for _, hold := range s.Holds {
		for _, held := range hold.Keys.ListAll() {
			r.heldDigests[held.SharedDigest] = true
		}
	}
	return r
}

func (r record) addRevision(revision state.Revision) {
	for _, group := range revision.Changes {
		for _, change := range group.Items {
			if !change.IsShared() {
				continue
			}
			r.receivedDigests[change.SharedDigest] = true
			for _, app := range group.Apps {
				if revision.PassedApps.Contains(app) {
					r.passedDigests[appDigest{app, change.SharedDigest}] = true
				}
			}
		}
	}
}

func (r record) containsAny(digests, fingerprints map[string]bool) bool {
	for fingerprint := range fingerprints {
		if len(digests) > 0 && digests[r.progress.ComputeSharedDigest(fingerprint)] {
			return true
		}
	}
	return false
}

func (r record) hasReceived(fingerprints map[string]bool) bool {
	return r.containsAny(r.receivedDigests, fingerprints)
}

func (r record) hasRejected(fingerprints map[string]bool) bool {
	return r.containsAny(r.heldDigests, fingerprints)
}

func (r record) hasPassed(change appDigest) bool {
	return len(r.passedDigests) > 0 &&
		r.passedDigests[appDigest{change.app, r.progress.ComputeSharedDigest(change.digest)}]
}

// isConcluded reports whether the tenant's wave has nothing left to wait for.
func (r record) isConcluded() bool {
	shared := r.progress.Shared
	canBeVerified := func(app string) bool {
		return !shared.UnhealthyApps.Contains(app) && len(shared.FailingChecks.List(app)) == 0
	}
	isExcused := shared.Verdict == state.VerdictUnverified && !slices.ContainsFunc(shared.ListApps(), canBeVerified)
	return r.hasRevisions && (!shared.IsPending() || isExcused)
}

// hasVersions reports whether the tenant has each of versions whose source it reads.
func (r record) hasVersions(versions source.Versions) bool {
	return !slices.ContainsFunc(versions, func(version source.Version) bool {
		recorded, isRead := r.progress.SharedVersions.FindByName(version.GetName())
		return isRead && !recorded.IsSameRelease(version)
	})
}

// findUnproven returns, for each of tenants, its changes that have passed in no tenant, and that another of tenants would
// get at the same time. changes has each tenant's, by name.
func findUnproven(records []record, changes map[string][]resolve.SharedChange) map[string][]appDigest {
	receivers := map[appDigest][]string{}
	for tenant, tenantChanges := range changes {
		for _, change := range tenantChanges {
			if change.IsPendingEdit() {
				key := appDigest{change.App, change.Fingerprint}
				receivers[key] = append(receivers[key], tenant)
			}
		}
	}
	unproven := map[string][]appDigest{}
	for change, tenants := range receivers {
		if len(tenants) < 2 || slices.ContainsFunc(records, func(r record) bool { return r.hasPassed(change) }) {
			continue
		}
		for _, tenant := range tenants {
			unproven[tenant] = append(unproven[tenant], change)
		}
	}
	return unproven
}
