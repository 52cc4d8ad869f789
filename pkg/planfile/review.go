package planfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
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

// ListSourceVersions returns each tenant's source versions.
func (f *File) ListSourceVersions() map[string][]string {
	versions := make(map[string][]string, len(f.Plans))
	for _, saved := range f.Plans {
		versions[saved.Subject.Tenant] = saved.Basis.SourceVersions
	}
	return versions
}

// Review returns an error unless computed, the plan of in, makes the saved changes to the saved state. An interrupted
// run of the same file does not count as a change. It limits the deletions of computed to those of the saved plan,
// and to the earlier values that retention no longer needs, which a preview does not list.
func (f *File) Review(in *plan.Input, computed *plan.Plan) error {
	index, found := slices.BinarySearchFunc(f.Plans, in.Subject.Tenant, func(saved plan.Plan, tenant string) int { return cmp.Compare(saved.Subject.Tenant, tenant) })
	if !found {
		return usererror.New("the plan does not cover %s", in.Subject.Tenant).Hint(newPlanHint)
	}
	saved := f.Plans[index]
	if reason := cmp.Or(compareTarget(saved, *computed), compareRevision(saved, in), compareApps(saved, *computed)); reason != "" {
		return usererror.New("the plan is outdated: %s", reason).Hint(newPlanHint + ", with the same config and flags, and review it")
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

func compareTarget(saved, computed plan.Plan) string {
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

// compareRevision accepts the revisions that runs of this plan record: a first state's import, and one or, after a failed write, several at its versions.
func compareRevision(saved plan.Plan, in *plan.Input) string {
	before, now := saved.Subject.Revision, in.Subject.Revision
	isForeign := func(revision state.Revision) bool {
		isAtPlanVersions := (revision.Cause == state.CauseUpdate || revision.Cause == state.CauseRevert) && revision.Sources.Equal(in.Desired.ListSourceVersions())
		return revision.Number > before && revision.Cause != state.CauseImport && !isAtPlanVersions
	}
	// The revisions are not read if the latest one already has the plan's values.
	if now >= before && !slices.ContainsFunc(in.State.Revisions, isForeign) {
		return ""
	}
	return fmt.Sprintf("it was made at revision %d, and the tenant is at revision %d", before, now)
}

func compareApps(saved, computed plan.Plan) string {
	if len(saved.Secrets) != len(computed.Secrets) {
		return fmt.Sprintf("it covers %d apps, and this run %d", len(saved.Secrets), len(computed.Secrets))
	}
	for index, change := range computed.Secrets {
		app, reviewed := change.App, saved.Secrets[index]
		if reviewed.App != app || reviewed.Injection != change.Injection {
			return fmt.Sprintf("%s would get another value than the reviewed one", app)
		}
		if hash := computed.Basis.CurrentHashes[app]; hash != saved.Basis.CurrentHashes[app] && hash != change.Injection.Hash {
			return fmt.Sprintf("the Secret of %s has changed", app)
		}
		for index := range min(len(saved.Deliveries), len(computed.Deliveries)) {
			before, wasRead := saved.Deliveries[index].Delivered[app]
			now, isRead := computed.Deliveries[index].Delivered[app]
			if wasRead && isRead && !slices.Contains([]naming.Injection{before, change.Injection}, now) {
				return fmt.Sprintf("another hash has been delivered for %s", app)
			}
		}
	}
	return ""
}
