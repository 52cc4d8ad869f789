package state

import (
	"slices"
)

// Holds keep a rollback in effect across later runs.
type Holds struct {
	Sources []SourceHold `json:"sources,omitempty"`
	Apps    AppHold      `json:"apps,omitzero"`
}

// SourceHold says: while Source is at one of RejectedVersions, read Version instead.
type SourceHold struct {
	Source           Identity `json:"source"`
	RejectedVersions []string `json:"rejectedVersions"`
	Version          string   `json:"version"`
}

// AppHold keeps Apps at their values in the latest revision while the effective source versions equal Sources.
// It covers what a SourceHold cannot express: the revert of one app, a file source, and a configuration change.
type AppHold struct {
	Apps    []string       `json:"apps"`
	Sources SourceVersions `json:"sources"`
}

// IsZero reports whether there is no hold.
func (h Holds) IsZero() bool { return len(h.Sources) == 0 && len(h.Apps.Apps) == 0 }

// Equal reports whether both have the same holds in the same order.
func (h Holds) Equal(other Holds) bool {
	return slices.Equal(h.Apps.Apps, other.Apps.Apps) && h.Apps.Sources.Equal(other.Apps.Sources) &&
		slices.EqualFunc(h.Sources, other.Sources, func(a, b SourceHold) bool {
			return a.Source == b.Source && a.Version == b.Version && slices.Equal(a.RejectedVersions, b.RejectedVersions)
		})
}

// FindSourceHold returns the hold on source.
func (h Holds) FindSourceHold(source Identity) (SourceHold, bool) {
	index := slices.IndexFunc(h.Sources, func(hold SourceHold) bool { return hold.Source == source })
	if index < 0 {
		return SourceHold{}, false
	}
	return h.Sources[index], true
}

// Reject returns the holds that keep apps at the values computed from the accepted versions, for as long as the
// sources stay at the rejected versions. The sources of rejected[0] are the tenant's; each further element is an
// equivalent set of versions. Versions that h already rejects stay rejected.
func (h Holds) Reject(rejected []SourceVersions, accepted SourceVersions, apps []string) Holds {
	next := Holds{Apps: AppHold{Apps: apps, Sources: slices.Clone(rejected[len(rejected)-1])}}
	for _, current := range rejected[0] {
		hold, isHeld := h.FindSourceHold(current.Source)
		target, isAccepted := accepted.Find(current.Source)
		if isAccepted && target.Version != current.Version {
			hold = SourceHold{Source: current.Source, RejectedVersions: slices.Clone(hold.RejectedVersions), Version: target.Version}
			for _, versions := range rejected {
				if version, found := versions.Find(current.Source); found && !slices.Contains(hold.RejectedVersions, version.Version) {
					hold.RejectedVersions = append(hold.RejectedVersions, version.Version)
				}
			}
			hold.RejectedVersions = slices.DeleteFunc(hold.RejectedVersions, func(version string) bool { return version == target.Version })
		} else if !isHeld {
			continue
		}
		if _, isRepeated := next.FindSourceHold(current.Source); !isRepeated { // several tiers can map one source
			next.Sources = append(next.Sources, hold)
		}
	}
	for index, version := range next.Apps.Sources {
		if hold, isHeld := next.FindSourceHold(version.Source); isHeld {
			next.Apps.Sources[index] = SourceVersion{Source: hold.Source, Version: hold.Version}
		}
	}
	return next
}
