package resolve

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// SourceChange is a version of a source, and the tenants whose latest change of that source it brought.
type SourceChange struct {
	Version source.Version
	Tenants []string
	// Time is when the first tenant received it.
	Time time.Time
	// latestCount is the number of Tenants that have had no other change since.
	latestCount int
}

// findSourceChange returns the index in lineage of the newest revision that received a change of the named source, with
// the source's version in it. The index is -1 if there is none. Reversals do not count, so repeating a rollback selects
// the same change.
func findSourceChange(revisions state.Revisions, lineage []state.Revision, name string) (int, source.Version) {
	for index, revision := range lineage {
		version, isRead := revision.Sources.FindByName(name)
		if isRead && !revision.Cause.IsReversal() && slices.Contains(revisions.ListChangedSources(revision), name) {
			return index, version
		}
	}
	return -1, source.Version{}
}

// FindLatestChange returns the newest change of the named source among the tenants. Its Tenants are empty if there is
// none.
func FindLatestChange(fleet map[string]state.Revisions, name string) SourceChange {
	var changes []SourceChange
	for _, tenant := range slices.Sorted(maps.Keys(fleet)) {
		revisions := fleet[tenant]
		lineage := revisions.ListLineage(revisions.GetLatest().Number)
		index, version := findSourceChange(revisions, lineage, name)
		if index < 0 {
			continue
		}
		revision := lineage[index]
		changeIndex := slices.IndexFunc(
			changes,
			func(change SourceChange) bool { return change.Version.IsSameRelease(version) },
		)
		if changeIndex < 0 {
			changeIndex, changes = len(changes), append(changes, SourceChange{Version: version, Time: revision.Time})
		}
		change := &changes[changeIndex]
		change.Tenants = append(change.Tenants, tenant)
		if revision.Time.Before(change.Time) {
			change.Time = revision.Time
		}
		if latest := lineage[findLatestChange(lineage, 0)]; latest.Number == revision.Number ||
			slices.Contains(latest.Reverts, revision.Number) {
			change.latestCount++
		}
	}
	if len(changes) == 0 {
		return SourceChange{}
	}
	return slices.MaxFunc(changes, func(a, b SourceChange) int { return a.Time.Compare(b.Time) })
}

// SelectTierChange returns the version whose change `rollback --tier` takes back. names are the tenants' sources.
func SelectTierChange(fleet map[string]state.Revisions, names []string, name string) (source.Version, error) {
	if !slices.Contains(names, name) {
		return source.Version{}, usererror.New("--tier %q is not a source of these tenants", name).
			Hint("%s", suggest.FormatNearest(name, names))
	}
	change := FindLatestChange(fleet, name)
	if len(change.Tenants) == 0 {
		return source.Version{}, usererror.New("no recorded revision has a change of %s", name).
			Hint("history lists a tenant's revisions")
	}
	return change.Version, nil
}

// SelectFleetChange returns the version whose change `rollback --all` takes back: that of the one shared source whose
// latest change is the latest change of every tenant.
func SelectFleetChange(fleet map[string]state.Revisions, sharedNames []string) (source.Version, error) {
	var matches source.Versions
	var candidates []string
	for _, name := range sharedNames {
		change := FindLatestChange(fleet, name)
		if len(change.Tenants) == 0 {
			continue
		}
		if change.latestCount == len(fleet) {
			matches = append(matches, change.Version)
		}
		candidates = append(candidates, fmt.Sprintf("--tier %s (version %s, in %d of %d tenants)",
			shellquote.Quote(name), source.ShortenVersion(change.Version.GetLabel()), len(change.Tenants), len(fleet)))
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	hint := "name each tenant whose own latest change is to be taken back; --tier selects a shared source, and none has a recorded change"
	if len(candidates) > 0 {
		hint = "name the tenants, or select a shared source's latest change with " + strings.Join(candidates, " or ")
	}
	return source.Version{}, usererror.New("no single shared change is the latest change of every tenant, so --all could take back unrelated ones").
		Hint("%s", hint)
}
