package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// Subject identifies the tenant and the inputs of a plan or an inspection.
type Subject struct {
	Tenant    string `json:"tenant"`
	Context   string `json:"context,omitempty"`
	Namespace string `json:"namespace"`
	// Revision is the latest revision before the run, or 0 if there is none.
	Revision int `json:"revision,omitempty"`
	// Reverts are the revisions whose changes a rollback takes back.
	// RollbackTo is set if those are all the changes after that revision, except rotations.
	Reverts    []int    `json:"reverts,omitempty"`
	RollbackTo int      `json:"rollbackTo,omitempty"`
	Sources    []Source `json:"sources,omitempty"`
	AppCount   int      `json:"appCount"`
	AppsFrom   string   `json:"appsFrom,omitempty"`
	Holds      []Hold   `json:"holds,omitempty"`
	// Freeze is nil unless the tenant was frozen before the run.
	Freeze *Freeze `json:"freeze,omitempty"`
	// UnrevertedApps are new in a change that a rollback takes back, and keep their value.
	UnrevertedApps []string `json:"unrevertedApps,omitempty"`
	// Wave is the tenant's wave in a run with waves. AwaitsWave reports that only such a run can bring it up to date.
	Wave       int  `json:"wave,omitempty"`
	AwaitsWave bool `json:"awaitsWave,omitempty"`
	// Verdict is the result of state.State.GetVerdict before the run.
	Verdict state.Verdict `json:"-"`
	// SavedAt is when the newest of the sources' current versions was created. It is zero for files.
	SavedAt time.Time `json:"-"`
	// ConfiguredContext is config.Tenant.Context, of which Context is the display name.
	ConfiguredContext string `json:"-"`
	// Notified is that of the state before the run.
	Notified state.Notified `json:"-"`
}

// Source is one tier as it is reported. Version is empty for an optional source that does not exist.
type Source struct {
	URL     string `json:"url"`
	Version string `json:"version,omitempty"`
	Pinned  bool   `json:"pinned,omitempty"`
}

// Hold is a state.Hold as it is reported, without its digests.
type Hold struct {
	Keys []string `json:"keys,omitempty"`
	// Source names where the change came from. It is empty if the config made it.
	Source string `json:"source,omitempty"`
	// RejectedVersion is the newest version of Source that has the change, and Version the one before the change.
	RejectedVersion string   `json:"rejectedVersion,omitempty"`
	Version         string   `json:"version,omitempty"`
	Apps            []string `json:"apps,omitempty"`
}

// Describe names the hold's keys and their source.
func (h Hold) Describe() string {
	return fmt.Sprintf("%s from %s", cmp.Or(wording.FormatList(h.Keys), "the change"), cmp.Or(h.Source, "the config"))
}

// HoldEnd says how every hold ends.
const HoldEnd = "until one of these keys is edited again, or until resume"

// NewSubject describes a tenant as far as it was read and resolved. resolution may be zero.
func NewSubject(s *snapshot.Snapshot, op operation.Operation, resolution resolve.Resolution) Subject {
	subject := Subject{
		Tenant:            s.Tenant.Name,
		Context:           s.Context,
		Namespace:         s.Tenant.Namespace,
		Revision:          s.State.Revisions.GetLatest().Number,
		AppCount:          len(s.Apps),
		AppsFrom:          s.AppsFrom,
		UnrevertedApps:    resolution.UnrevertedApps,
		AwaitsWave:        resolution.AwaitsWave,
		Verdict:           s.State.GetVerdict(),
		Freeze:            describeFreeze(s.State.Freeze, s.Now, resolution.Waiting),
		ConfiguredContext: s.Tenant.Context,
		Notified:          s.State.Notified,
	}
	if subject.Sources = DescribeTiers(resolution.Tiers); resolution.Tiers == nil {
		subject.Sources = DescribeSources(resolution.Revision.Sources)
	}
	if op.Kind == operation.Rollback {
		subject.Reverts, subject.RollbackTo = resolution.Revision.Reverts, resolution.Revision.RollbackTo
	}
	if op.Admission.Stage != operation.StageNone && s.Tenant.Wave != nil {
		subject.Wave = s.Tenant.Wave.Number
	}
	hasLeft := func(app string) bool { return !s.HasApp(app) }
	for _, hold := range resolution.ActiveHolds {
		described := describeHold(hold)
		if currentApps := slices.DeleteFunc(slices.Clone(described.Apps), hasLeft); len(currentApps) > 0 {
			described.Apps = currentApps
		}
		subject.Holds = append(subject.Holds, described)
	}
	for _, version := range s.Details.Tiers.ListVersions() {
		if version.CreatedAt.After(subject.SavedAt) {
			subject.SavedAt = version.CreatedAt
		}
	}
	return subject
}

// DescribeTiers returns each distinct source that could be read.
func DescribeTiers(tiers snapshot.Tiers) []Source {
	var sources []Source
	for index, tier := range tiers {
		if ref := tier.Config.Ref; tiers.FindFirstUse(index) == index && tier.Err == nil {
			sources = append(
				sources,
				Source{URL: ref.String(), Version: tier.Version.GetLabel(), Pinned: ref.IsPinned()},
			)
		}
	}
	return sources
}

// DescribeSources returns recorded versions as they are reported.
func DescribeSources(versions source.Versions) []Source {
	sources := make([]Source, 0, len(versions))
	for index, version := range versions {
		if version.ID == "" || !versions[:index].Contains(version) {
			sources = append(sources, Source{URL: version.Source.URL, Version: version.GetLabel()})
		}
	}
	return sources
}

func describeHold(hold state.Hold) Hold {
	var keys []document.Key
	var names []string
	for _, held := range hold.Keys.ListAll() {
		keys = append(keys, held.Key)
		names = append(names, held.Source)
	}
	described := Hold{Keys: document.FormatKeys(keys), Apps: hold.Keys.ListApps()}
	if hold.Scope != nil {
		described.Apps, names = hold.Scope.Apps, hold.Versions.ListChangedNames(nil)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
	described.Source = strings.Join(names, ", ")
	rejected, _ := hold.Versions.FindByName(described.Source)
	earlier, _ := hold.EarlierVersions.FindByName(described.Source)
	described.RejectedVersion, described.Version = rejected.ID, earlier.ID
	return described
}

// ListKnownApps returns the apps that --only may name: the current ones, and those that still have a Secret or a
// delivery.
func ListKnownApps(s *snapshot.Snapshot) []string {
	apps := slices.Concat(s.Apps, s.Secrets.ListApps())
	for _, delivery := range s.Details.Deliveries {
		apps = slices.AppendSeq(apps, maps.Keys(delivery.Injections))
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}
