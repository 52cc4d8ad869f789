package planfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// ListTenants returns the names of the file's tenants.
func (f *File) ListTenants() []string {
	names := make([]string, len(f.Plans))
	for index, saved := range f.Plans {
		names[index] = saved.Subject.Tenant
	}
	return names
}

// ListTenantOptions returns each tenant's source versions and revision.
func (f *File) ListTenantOptions() map[string]reconcile.TenantOptions {
	options := make(map[string]reconcile.TenantOptions, len(f.Plans))
	for _, saved := range f.Plans {
		options[saved.Subject.Tenant] = reconcile.TenantOptions{
			SavedVersions: append([]string{}, saved.Basis.SourceVersions...),
			SavedRevision: saved.Subject.Revision,
		}
	}
	return options
}

// Review returns an error unless computed, the plan of in, makes the saved changes to the saved state. An interrupted
// run of the same file does not count as a change, nor does a rotation.
// It limits the deletions of computed to those of the saved plan,
// and to the earlier values that retention no longer needs, which a preview does not list.
func (f *File) Review(in plan.Input, computed *plan.Plan) error {
	index, found := slices.BinarySearchFunc(
		f.Plans,
		computed.Subject.Tenant,
		func(saved plan.Plan, tenant string) int { return cmp.Compare(saved.Subject.Tenant, tenant) },
	)
	if !found {
		return usererror.New("the plan does not cover %s", computed.Subject.Tenant).Hint(newPlanHint)
	}
	saved := f.Plans[index]
	reason := cmp.Or(
		compareSubject(saved, *computed), compareRevision(saved, in), compareApps(saved, *computed, in),
	)
	if reason != "" {
		return usererror.New("the plan is outdated: %s", reason).
			Hint(newPlanHint + ", with the same config and flags, and review it")
	}
	isDeletable := make(map[string]bool, len(saved.Orphans))
	for _, orphan := range saved.Orphans {
		isDeletable[orphan.Secret] = orphan.Delete
	}
	for index, orphan := range computed.Orphans {
		if orphan.Delete && !orphan.Superseded && !isDeletable[orphan.Secret] {
			computed.Orphans[index].Delete, computed.Orphans[index].KeepReason = false, "the saved plan does not delete it"
		}
	}
	return nil
}

func compareSubject(saved, computed plan.Plan) string {
	switch before, now := saved.Subject, computed.Subject; {
	case before.Namespace != now.Namespace:
		return fmt.Sprintf("it is for namespace %q, and this run for %q", before.Namespace, now.Namespace)
	case saved.Basis.StateUID == "" && before.Context != now.Context:
		return fmt.Sprintf("it is for context %q, and this run for %q", before.Context, now.Context)
	case saved.Basis.StateUID != "" && saved.Basis.StateUID != computed.Basis.StateUID:
		return "it was made for another cluster, or the tenant's state has been replaced"
	case saved.Basis.ConfigDigest != computed.Basis.ConfigDigest:
		return "the configuration or the list of apps has changed"
	default:
		return ""
	}
}

// compareRevision accepts a later revision if it is a rotation, or if a run of this plan can have recorded it: an
// import, a revert, or one at the plan's versions.
func compareRevision(saved plan.Plan, in plan.Input) string {
	before, revisions := saved.Subject.Revision, in.Snapshot.State.Revisions
	isWrittenByOtherRun := func(revision state.Revision) bool {
		switch cause := revision.Cause; {
		case cause.IsExternal():
			return false
		case cause.IsUpdate(), cause == state.CausePin:
			return revision.Number > before && !revision.IsRotation() && !hasPlanVersions(revision, in.Resolution.Tiers)
		default:
			return revision.Number > before
		}
	}
	now := revisions.GetLatest().Number
	if now >= before && !slices.ContainsFunc(revisions, isWrittenByOtherRun) {
		return ""
	}
	return fmt.Sprintf("it was made at revision %d, and the tenant is at revision %d", before, now)
}

func hasPlanVersions(revision state.Revision, tiers snapshot.Tiers) bool {
	return slices.EqualFunc(
		revision.Sources,
		tiers.ListExisting(),
		func(version source.Version, tier snapshot.Tier) bool {
			return version.Equal(tier.Version) || tier.Config.Rotates && version.HasSameSource(tier.Version)
		},
	)
}

// compareApps accepts the hashes of the later revisions, which compareRevision has accepted.
func compareApps(saved, computed plan.Plan, in plan.Input) string {
	if len(saved.Secrets) != len(computed.Secrets) {
		return fmt.Sprintf("it covers %d apps, and this run %d", len(saved.Secrets), len(computed.Secrets))
	}
	for index, change := range computed.Secrets {
		app, reviewed := change.App, saved.Secrets[index]
		isRotated := in.Resolution.ReviewedHashes[app] != "" &&
			in.Resolution.ReviewedHashes[app] == reviewed.Injection.Hash
		if reviewed.App != app || reviewed.Injection != change.Injection && !isRotated {
			return fmt.Sprintf("%s would get another value than the reviewed one", app)
		}
		accepted := []naming.Injection{change.Injection, reviewed.Injection}
		for _, revision := range in.Snapshot.State.Revisions {
			if revision.Number > saved.Subject.Revision && revision.Cause.IsUpdate() {
				accepted = append(accepted, revision.Apps[app])
			}
		}
		hash := computed.Basis.CurrentHashes[app]
		isAccepted := slices.ContainsFunc(
			accepted,
			func(injection naming.Injection) bool { return injection.Hash == hash },
		)
		if hash != saved.Basis.CurrentHashes[app] && !isAccepted {
			return fmt.Sprintf("the Secret of %s has changed", app)
		}
		for index := range min(len(saved.Deliveries), len(computed.Deliveries)) {
			before, wasRead := saved.Deliveries[index].Delivered[app]
			now, isRead := computed.Deliveries[index].Delivered[app]
			if wasRead && isRead && now != before && !slices.Contains(accepted, now) {
				return fmt.Sprintf("another hash has been delivered for %s", app)
			}
		}
	}
	return ""
}
