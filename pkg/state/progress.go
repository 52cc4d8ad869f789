package state

import "slices"

// Progress is a tenant's part in a watched rollout. It lets a rerun, or another shard, continue where a run stopped.
type Progress struct {
	// SharedVersions are the versions of the shared sources that the tenant has been admitted to.
	SharedVersions SourceVersions `json:"sharedVersions,omitempty"`
	// Apps have changed since BaseRevision, and have not been seen to be healthy. It is empty once the rollout has passed.
	Apps []string `json:"apps,omitempty"`
	// FailingApps are those of Apps that were failing, or not deployed, before the change.
	FailingApps  []string `json:"failingApps,omitempty"`
	BaseRevision int      `json:"baseRevision,omitzero"`
}

// IsDeploying reports whether a change has yet to pass.
func (p Progress) IsDeploying() bool { return len(p.Apps) > 0 }

// Finish returns the progress without its unfinished change.
func (p Progress) Finish() Progress { return Progress{SharedVersions: p.SharedVersions} }

// AddChange returns the progress after apps change on top of the revision with the number. An unfinished change keeps
// its base, and the apps that it changed do not count as having failed before.
func (p Progress) AddChange(number int, apps, failingApps []string) Progress {
	if !p.IsDeploying() {
		p.BaseRevision = number
	}
	failingApps = slices.DeleteFunc(slices.Clone(failingApps), func(app string) bool { return !slices.Contains(apps, app) || slices.Contains(p.Apps, app) })
	p.FailingApps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.FailingApps, failingApps))))
	p.Apps = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Apps, apps))))
	return p
}

// Equal reports whether both record the same.
func (p Progress) Equal(other Progress) bool {
	return p.SharedVersions.Equal(other.SharedVersions) && p.BaseRevision == other.BaseRevision &&
		slices.Equal(p.Apps, other.Apps) && slices.Equal(p.FailingApps, other.FailingApps)
}
