package resolve

import (
	"errors"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// ErrOnlyRotation is wrapped by the error of a rollback that selects nothing but rotations.
var ErrOnlyRotation = errors.New("only a rotation")

// selection is the changes that a rollback takes back.
type selection struct {
	// keysByRevision has the selected revisions, each with the key paths that the operator named for it, or none for
	// all.
	keysByRevision map[int][]string
	// source limits the changes to those of one source, unless it is empty.
	source string
	// onlyShared omits the edits that a revision has besides those that came in a wave.
	onlyShared bool
	// base is the revision after which every change is selected, or 0 if there is no such revision.
	base int
	// repeated is set instead of the other fields if a revision has taken the changes back already.
	repeated *state.Revision
}

// includes reports whether the revision's change is selected. A rotation is only if its key is named.
func (s selection) includes(revision state.Revision, change state.Change) bool {
	keys, isSelected := s.keysByRevision[revision.Number]
	if !isSelected || s.source != "" && change.Source != s.source {
		return false
	}
	if len(keys) == 0 {
		isOwnEdit := !change.IsShared() && slices.ContainsFunc(revision.Changes.ListAll(), state.Change.IsShared)
		return !change.IsRotation && (!s.onlyShared || !isOwnEdit)
	}
	return slices.ContainsFunc(keys, change.Key.IsMatchedBy)
}

// selector finds the changes that a ChangeSelector means.
type selector struct {
	*pass
	// lineage starts with the deployed revision.
	lineage []state.Revision
}

func newSelector(p *pass) selector {
	s := selector{pass: p, lineage: p.getRevisions().ListLineage(p.getLatest().Number)}
	isUnmerged := func(revision state.Revision) bool {
		return revision.IsProposed() && !revision.Cause.IsReversal() && !s.wasDeployed(revision)
	}
	for len(s.lineage) > 1 && isUnmerged(s.lineage[0]) {
		s.lineage = s.lineage[1:]
	}
	return s
}

// wasDeployed reports whether the revision has reached its deliveries, even if the state does not record that.
// One that a later revision replaced on the same review branch was merged only together with that.
func (s selector) wasDeployed(revision state.Revision) bool {
	if revision.IsDelivered() || s.snapshot.IsCarried(revision) {
		return true
	}
	revisions := s.getRevisions()
	isOpen := slices.ContainsFunc(revision.Branches, func(branch string) bool {
		return revisions.ListOpenProposals()[branch].Number == revision.Number
	})
	index := slices.IndexFunc(revisions, func(other state.Revision) bool { return other.Number == revision.Number })
	if !isOpen || index == 0 {
		return false
	}
	isMerged, isChanged := true, false
	for _, app := range revision.ListApps() {
		hash := revision.Apps[app].Hash
		if hash != "" && !naming.IsSameHash(hash, revisions[index-1].Apps[app].Hash) {
			isMerged, isChanged = s.snapshot.WasCarried(newPastDelivery(revisions, index, app)) && isMerged, true
		}
	}
	return isMerged && isChanged
}

func (s selector) selectChanges() (selection, error) {
	changes := s.operation.Changes
	switch {
	case changes.Tier != source.Version{}:
		return s.selectTier(changes.Tier, changes.Keys)
	case changes.AfterRevision > 0:
		return s.selectAfter(changes.AfterRevision, changes.Keys)
	case len(changes.Keys) > 0:
		return s.selectKeys(changes.Keys)
	case len(changes.Revisions) > 0:
		return s.selectRevisions(changes.Revisions), nil
	default:
		return s.selectLatest()
	}
}

// addDeployment selects the revision at index, with the undelivered ones before it, which reached the pods as part of
// it. It returns the revision that preceded them, which is zero if none is retained.
func (s selector) addDeployment(selected *selection, index int, keys []string) state.Revision {
	if selected.keysByRevision == nil {
		selected.keysByRevision = map[int][]string{}
	}
	for offset, revision := range s.lineage[index:] {
		if offset > 0 && (revision.Cause.IsReversal() || s.wasDeployed(revision)) {
			return revision
		}
		selected.keysByRevision[revision.Number] = append(selected.keysByRevision[revision.Number], keys...)
	}
	return state.Revision{}
}

// findLatestChange returns the index of the newest revision from start on that gave an app another value or its first.
func findLatestChange(lineage []state.Revision, start int) int {
	for index := start; index < len(lineage)-1; index++ {
		revision, parent := lineage[index], lineage[index+1]
		for app, injection := range revision.Apps {
			if !naming.IsSameHash(injection.Hash, parent.Apps[app].Hash) {
				return index
			}
		}
	}
	return len(lineage) - 1
}

func (s selector) selectLatest() (selection, error) {
	index := findLatestChange(s.lineage, 0)
	if s.lineage[index].Cause.IsReversal() {
		return selection{repeated: &s.lineage[index]}, nil
	}
	var selected selection
	if selected.base = s.addDeployment(&selected, index, nil).Number; selected.base == 0 {
		return selection{}, usererror.New("revision %d has no earlier revision to roll back to", s.lineage[0].Number).
			Hint("history lists the revisions and source versions; select one with --to-revision, or with --version-id on apply or sync")
	}
	return selected, nil
}

func (s selector) selectRevisions(numbers []int) selection {
	selected := selection{onlyShared: s.operation.Changes.OnlyShared}
	var base state.Revision
	keepsEdit := false
	for index, revision := range s.lineage {
		if slices.Contains(numbers, revision.Number) {
			base = s.addDeployment(&selected, index, nil)
			keepsEdit = keepsEdit || slices.ContainsFunc(revision.Changes.ListAll(), func(change state.Change) bool {
				return !change.IsRotation && !selected.includes(revision, change)
			})
		}
	}
	if len(selected.keysByRevision) == 0 {
		return s.selectRepetition(numbers)
	}
	baseIndex := slices.IndexFunc(s.lineage, func(other state.Revision) bool { return other.Number == base.Number })
	if len(selected.keysByRevision) == baseIndex && !keepsEdit {
		selected.base = base.Number
	}
	return selected
}

// selectRepetition selects the deployed revision if it took back one of the numbers, and otherwise nothing.
func (s selector) selectRepetition(numbers []int) selection {
	if slices.ContainsFunc(s.lineage[0].Reverts, func(number int) bool { return slices.Contains(numbers, number) }) {
		return selection{repeated: &s.lineage[0]}
	}
	return selection{}
}

func (s selector) selectAfter(number int, keys []string) (selection, error) {
	revisions, deployed := s.getRevisions(), s.lineage[0]
	index := slices.IndexFunc(s.lineage, func(revision state.Revision) bool { return revision.Number == number })
	_, isRecorded := revisions.Find(number)
	switch first, last := revisions[0].Number, revisions.GetLatest().Number; {
	case deployed.Cause == state.CauseRollback && deployed.RollbackTo == number && len(keys) == 0:
		return selection{repeated: &deployed}, nil
	case number == deployed.Number:
		return selection{}, usererror.New("revision %d is the latest revision", number).
			Hint("pass an earlier one to --to-revision; history lists them")
	case !isRecorded:
		return selection{}, usererror.New("revision %d is not recorded: the revisions are %d to %d", number, first, last).
			Hint("the nearest: %d; history lists them", max(min(number, last-1), first))
	case index < 0:
		return selection{}, usererror.New("revision %d was proposed, and never merged", number).
			Hint("history lists the revisions")
	}
	selected := selection{keysByRevision: map[int][]string{}}
	for _, revision := range s.lineage[:index] {
		selected.keysByRevision[revision.Number] = keys
	}
	if len(keys) == 0 {
		selected.base = number
	}
	return selected, s.validateKeys(keys, s.lineage[:index])
}

func (s selector) selectKeys(keys []string) (selection, error) {
	var selected selection
	var repeated *state.Revision
	for _, query := range keys {
		index, err := s.findKeyChange(query, s.lineage)
		switch {
		case err != nil || s.snapshot.IsIncomplete():
			return selection{}, err
		case s.lineage[index].Cause.IsReversal():
			repeated = &s.lineage[index]
		default:
			s.addDeployment(&selected, index, []string{query})
		}
	}
	if len(selected.keysByRevision) == 0 {
		selected.repeated = repeated
	}
	return selected, nil
}

func (s selector) validateKeys(keys []string, revisions []state.Revision) error {
	for _, query := range keys {
		if _, err := s.findKeyChange(query, revisions); err != nil {
			return err
		}
	}
	return nil
}

// findKeyChange returns the index of the newest of revisions that changed a key at or below query.
func (s selector) findKeyChange(query string, revisions []state.Revision) (int, error) {
	var changedKeys []document.Key
	for index, revision := range revisions {
		changes, err := listChanges(s.pass, revision)
		keys := listKeys(changes)
		isMatched := slices.ContainsFunc(keys, func(key document.Key) bool { return key.IsMatchedBy(query) })
		if err != nil || isMatched || s.snapshot.IsIncomplete() {
			return index, err
		}
		changedKeys = append(changedKeys, keys...)
	}
	return 0, usererror.New("--key %q matches no key that revisions %d to %d of %s changed",
		query, revisions[len(revisions)-1].Number, revisions[0].Number, s.snapshot.Tenant.Name).
		Hint("%s", suggest.FormatNearest(query, document.FormatKeys(changedKeys)))
}

// selectTier selects nothing if the tenant's latest change of the source is not the one that version brought.
func (s selector) selectTier(version source.Version, keys []string) (selection, error) {
	index, received := findSourceChange(s.getRevisions(), s.lineage, version.GetName())
	if index < 0 || !received.IsSameRelease(version) {
		return selection{}, nil
	}
	revision := s.lineage[index]
	changes, err := listChanges(s.pass, revision)
	if err != nil {
		return selection{}, err
	}
	hasSeveralSources := len(revision.Changes) == 0 && len(s.getRevisions().ListChangedSources(revision)) > 1
	for _, appChanges := range changes {
		if hasSeveralSources &&
			slices.ContainsFunc(appChanges, func(change state.Change) bool { return change.Source == "" }) {
			return selection{}, usererror.New("revision %d changed several sources, and does not record which keys came from %s", revision.Number, version.GetName()).
				Hint("name the keys with `%s --key PATH`", s.operation.FormatCommand("rollback", s.snapshot.Tenant.Name))
		}
	}
	if err := s.validateKeys(keys, s.lineage[index:index+1]); err != nil {
		return selection{}, err
	}
	repetition := s.selectRepetition([]int{revision.Number})
	if repetition.repeated != nil && s.hasReverted(*repetition.repeated, version) {
		return repetition, nil
	}
	selected := selection{source: version.GetName()}
	s.addDeployment(&selected, index, keys)
	return selected, nil
}

// hasReverted reports whether the reversal took back keys of the version's source, and of no other.
func (s selector) hasReverted(reversal state.Revision, version source.Version) bool {
	return reversal.RollbackTo > 0 &&
		slices.Equal(s.getRevisions().ListChangedSources(reversal), []string{version.GetName()})
}
