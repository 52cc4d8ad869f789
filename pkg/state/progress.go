package state

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Progress is a tenant's part in a watched rollout. It lets a rerun, or another shard, continue where a run stopped.
type Progress struct {
	// SharedVersions are the versions of the shared sources that the tenant has been admitted to.
	SharedVersions source.Versions `json:"sharedVersions,omitempty"`
	// Apps have changed, and have not been seen to be healthy. It is empty once the rollout has passed.
	Apps []string `json:"apps,omitempty"`
	// FailingApps are those of Apps that were failing, or not deployed, before the change.
	FailingApps []string `json:"failingApps,omitempty"`
	// Revisions made the change. A failure takes them back. It is empty if there is nothing to return to.
	Revisions []int `json:"revisions,omitempty"`
}

// IsDeploying reports whether a change has yet to pass.
func (p Progress) IsDeploying() bool { return len(p.Apps) > 0 }

// Finish returns the progress without its unfinished change.
func (p Progress) Finish() Progress { return Progress{SharedVersions: p.SharedVersions} }

// AddChange returns the progress after apps change. The apps of an unfinished change do not count as having failed
// before.
func (p Progress) AddChange(apps, failingApps []string) Progress {
	failingApps = slices.DeleteFunc(slices.Clone(failingApps), func(app string) bool {
		return !slices.Contains(apps, app) || slices.Contains(p.Apps, app)
	})
	p.FailingApps = unite(p.FailingApps, failingApps)
	p.Apps = unite(p.Apps, apps)
	return p
}

// AddRevision returns the progress with the revision among those that a failure takes back.
func (p Progress) AddRevision(number int) Progress {
	p.Revisions = unite(p.Revisions, []int{number})
	return p
}

func unite[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Equal reports whether both record the same.
func (p Progress) Equal(other Progress) bool {
	return p.SharedVersions.Equal(other.SharedVersions) && slices.Equal(p.Revisions, other.Revisions) &&
		slices.Equal(p.Apps, other.Apps) && slices.Equal(p.FailingApps, other.FailingApps)
}
