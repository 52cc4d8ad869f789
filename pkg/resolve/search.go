package resolve

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// A search finds the values behind hashes by resolving earlier versions of the sources. A matching hash proves the
// value, whatever the findings. It goes from the cheapest stage to the most expensive, and stops once all are found.

// maxCombinations bounds a stage. Two tiers with 100 versions each are searched completely.
const maxCombinations = 10_500

// The numbers of each source's newest versions that a stage covers. AWS retains 100.
const (
	fewVersions  = 4
	manyVersions = 16
	allVersions  = 100
)

// point is one combination of versions. It has an ID for each tier, which is source.LocalURL for a file, or absentID.
type point struct {
	ids     []string
	formats naming.Formats
}

const absentID = ""

// searchAttempt is one stage of the search for one hash.
type searchAttempt struct {
	stageIndex int
	hash       string
}

// searchStage has the points to try as they are, and a timeline, newest first, from which to compose held values.
type searchStage struct{ points, timeline []point }

type search struct {
	valueStore
	tiers snapshot.Tiers
	// remaining has each app's hashes that are not found yet.
	remaining map[string][]string
}

// searchVersions adds the values that it finds to the store, and returns the remaining hashes.
func searchVersions(store valueStore, hashes map[string][]string) (map[string][]string, error) {
	s := &search{valueStore: store, tiers: store.snapshot.GetTiers(), remaining: hashes}
	if err := s.tiers.Err(); err != nil || s.snapshot.IsIncomplete() {
		return nil, err
	}
	stages := []func() searchStage{
		func() searchStage { return searchStage{points: []point{s.getCurrentPoint()}} },
		func() searchStage { return searchStage{points: s.listRevisionPoints(s.hasRemainingHash)} },
		func() searchStage {
			return searchStage{timeline: s.listRevisionPoints(func(state.Revision) bool { return true })}
		},
		s.newTimelineStage(fewVersions),
		s.newTimelineStage(manyVersions),
		s.newTimelineStage(allVersions),
		s.newCombinationStage(manyVersions),
		s.newCompositionStage(fewVersions),
		s.newCombinationStage(allVersions),
		s.newCompositionStage(manyVersions),
		s.newCompositionStage(allVersions),
	}
	for index, newStage := range stages {
		if err := s.runStage(index, newStage); err != nil || s.snapshot.IsIncomplete() || len(s.remaining) == 0 {
			return nil, err
		}
	}
	return s.remaining, nil
}

func (s *search) runStage(index int, newStage func() searchStage) error {
	isUntried := func(hash string) bool { return !s.searched[searchAttempt{index, hash}] }
	if len(filterHashes(s.remaining, isUntried)) == 0 {
		return nil
	}
	stage := newStage()
	if s.snapshot.IsIncomplete() {
		return nil
	}
	if err := s.readVersions(slices.Concat(stage.points, stage.timeline)); err != nil || s.snapshot.IsIncomplete() {
		return err
	}
	var timeline []*evaluation
	for _, at := range stage.timeline {
		if evaluated := s.tryPoint(at); evaluated != nil {
			timeline = append(timeline, evaluated)
		}
	}
	for _, at := range stage.points {
		s.tryPoint(at)
	}
	s.composeValues(timeline)
	for _, hashes := range s.remaining {
		for _, hash := range hashes {
			s.searched[searchAttempt{index, hash}] = true
		}
	}
	return nil
}

// readVersions returns the first error other than that a version is not retained.
func (s *search) readVersions(points []point) error {
	var errs []error
	for index, tier := range s.tiers {
		isRead := map[string]bool{absentID: true, tier.Version.GetLabel(): true}
		for _, at := range points {
			if id := at.ids[index]; !isRead[id] {
				isRead[id] = true
				errs = append(errs, s.snapshot.GetVersion(tier, id).Err)
			}
		}
	}
	return cmp.Or(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, source.ErrVersionNotFound) })...)
}

// tryPoint records the values that the point produces. It returns nil if nothing remains, or a version is not retained.
func (s *search) tryPoint(at point) *evaluation {
	if len(s.remaining) == 0 {
		return nil
	}
	tiers := slices.Clone(s.tiers)
	for index, tier := range tiers {
		if id := at.ids[index]; id == absentID {
			tiers[index] = snapshot.Tier{Config: tier.Config}
		} else if tier.HasVersions() {
			tiers[index] = s.snapshot.GetVersion(tier, id)
		}
	}
	if tiers.Err() != nil {
		return nil
	}
	stack := s.snapshot.BuildStack(tiers, s.operation)
	stack.Formats, stack.Apps = at.formats, s.listApps()
	evaluated := newEvaluation(stack, tiers)
	for app := range s.remaining {
		s.offer(app, evaluated.values[app], evaluated)
	}
	return evaluated
}

// listApps includes an app that has left the tenant, if its value is searched for.
func (s *search) listApps() []string {
	return slices.Compact(
		slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(s.snapshot.Apps), maps.Keys(s.remaining)))),
	)
}

// offer records value if it is one of those that the app needs.
func (s *search) offer(app string, value document.Value, at *evaluation) {
	index := slices.IndexFunc(s.remaining[app], func(hash string) bool { return naming.IsSameHash(hash, value.Hash) })
	if index < 0 {
		return
	}
	s.found[s.remaining[app][index]] = value
	if !slices.Contains(s.foundAt, at) {
		s.foundAt = append(s.foundAt, at)
	}
	s.remaining[app] = slices.Delete(s.remaining[app], index, index+1)
	if len(s.remaining[app]) == 0 {
		delete(s.remaining, app)
	}
}

func (s *search) getCurrentPoint() point {
	current := point{formats: s.snapshot.Tenant.Formats}
	for _, tier := range s.tiers {
		current.ids = append(current.ids, tier.Version.GetLabel())
	}
	return current
}

func (s *search) hasRemainingHash(revision state.Revision) bool {
	for app, hashes := range s.remaining {
		if slices.ContainsFunc(
			hashes,
			func(hash string) bool { return naming.IsSameHash(hash, revision.Apps[app].Hash) },
		) {
			return true
		}
	}
	return false
}

// listRevisionPoints returns the sources as the revisions resolved them, newest first: at their versions, in their
// formats, and without those added since.
func (s *search) listRevisionPoints(isRelevant func(state.Revision) bool) []point {
	var points []point
	for _, revision := range slices.Backward(s.snapshot.State.Revisions) {
		if !isRelevant(revision) {
			continue
		}
		at := point{formats: revision.Formats}
		for _, tier := range s.tiers {
			version, _ := revision.Sources.Find(tier.Version)
			at.ids = append(at.ids, version.GetLabel())
		}
		points = append(points, at)
	}
	return points
}

// newTimelineStage tries the versions that were the newest at the same time.
func (s *search) newTimelineStage(versionCount int) func() searchStage {
	return func() searchStage { return searchStage{points: s.listTimeline(versionCount)} }
}

// newCombinationStage tries each version with every version of the other sources.
func (s *search) newCombinationStage(versionCount int) func() searchStage {
	return func() searchStage {
		return searchStage{points: s.convertCombinations(listAllCombinations(s.listHistories(versionCount)))}
	}
}

// newCompositionStage composes held values. If it finds none, that costs more than trying every version.
func (s *search) newCompositionStage(versionCount int) func() searchStage {
	return func() searchStage { return searchStage{timeline: s.listTimeline(versionCount)} }
}

func (s *search) listTimeline(versionCount int) []point {
	return s.convertCombinations(listHistoricalCombinations(s.listHistories(versionCount)))
}

// listHistories returns the newest versions of each source, followed by the time before the source existed.
func (s *search) listHistories(versionCount int) [][]source.HistoryEntry {
	histories := make([][]source.HistoryEntry, len(s.tiers))
	for index, tier := range s.tiers {
		history := s.snapshot.GetHistory(tier)
		switch {
		case !tier.Exists() || s.tiers.FindFirstUse(index) != index:
			history = nil
		case len(history) == 0:
			history = []source.HistoryEntry{{ID: tier.Version.GetLabel()}}
		}
		histories[index] = slices.Concat(
			history[:min(len(history), versionCount)],
			[]source.HistoryEntry{{ID: absentID}},
		)
	}
	return histories
}

func (s *search) convertCombinations(combinations [][]string) []point {
	points := make([]point, len(combinations))
	for index, ids := range combinations {
		for tierIndex := range ids {
			ids[tierIndex] = ids[s.tiers.FindFirstUse(tierIndex)]
		}
		points[index] = point{ids: ids, formats: s.snapshot.Tenant.Formats}
	}
	return points
}
