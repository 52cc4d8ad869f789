package resolve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// revert is a return of one app's delivered hash to that of an earlier revision, made outside of tiersecret.
type revert struct {
	app string
	// from is the newest revision whose hash the delivery once carried, and to the one whose hash it carries now.
	from, to state.Revision
}

// holdReverts records the reverts that the state lacks as a revision, and holds the keys that they took back.
// Rotations are not held, unless the reverts took back nothing else.
func holdReverts(p *pass) error {
	reverts := findReverts(p)
	if len(reverts) == 0 || p.snapshot.IsIncomplete() {
		return nil
	}
	hashes := map[string][]string{}
	for _, r := range reverts {
		hashes[r.app] = []string{r.to.Apps[r.app].Hash, r.from.Apps[r.app].Hash}
	}
	if err := p.values.require(hashes); err != nil || p.snapshot.IsIncomplete() {
		return err
	}
	changes := map[string][]state.Change{}
	for _, r := range reverts {
		changes[r.app] = describeRevert(p, r)
	}
	builder, isNamed := newHoldBuilder(p, state.CauseRevert), isOnlyRotation(changes)
	for _, r := range reverts {
		for _, change := range changes[r.app] {
			if isNamed || !change.IsRotation {
				builder.addKey(r.app, change, p.values.get(r.from.Apps[r.app].Hash))
				builder.addVersions(change.Source, r.from.Sources, r.to.Sources)
			}
		}
	}
	addHold(p, builder.build(p.result.Holds))
	recordReverts(p, reverts, changes)
	return nil
}

// describeRevert returns the keys that the revert took back, each as it was last changed.
func describeRevert(p *pass, r revert) []state.Change {
	recorded := map[document.Key]state.Change{}
	for _, revision := range slices.Backward(listReverted(p, r)) {
		for _, change := range revision.Changes.List(r.app) {
			recorded[change.Key] = change
		}
	}
	changes := deriveChanges(p, r.app, r.to, r.from)
	for index, change := range changes {
		changes[index] = cmp.Or(recorded[change.Key], change)
	}
	return changes
}

// listReverted returns the revisions that changed the app between the revert's two ends, newest first.
func listReverted(p *pass, r revert) []state.Revision {
	return slices.DeleteFunc(p.getRevisions().ListLineage(r.from.Number), func(revision state.Revision) bool {
		parent, _ := p.getRevisions().Find(revision.Parent)
		return revision.Number <= r.to.Number || naming.IsSameHash(parent.Apps[r.app].Hash, revision.Apps[r.app].Hash)
	})
}

// recordReverts adds a revision with the delivered hashes to the baseline. changes may be nil.
func recordReverts(p *pass, reverts []revert, changes map[string][]state.Change) {
	latest := p.getLatest()
	revision := state.Revision{
		Parent:                latest.Number,
		Time:                  secret.NextTimestamp(latest.Time, p.snapshot.Now),
		Cause:                 state.CauseRevert,
		Sources:               latest.Sources,
		SourcesWithCommonKeys: latest.SourcesWithCommonKeys,
		Apps:                  maps.Clone(latest.Apps),
		Formats:               latest.Formats,
		Changes:               state.GroupByApp(changes),
		Deliveries:            latest.Deliveries,
		Pending:               latest.Pending,
	}
	rotating := map[string][]state.RotatingKey{}
	for app := range latest.Apps {
		rotating[app] = latest.RotatingKeys.List(app)
	}
	for _, r := range reverts {
		revision.Apps[r.app], rotating[r.app] = r.to.Apps[r.app], r.to.RotatingKeys.List(r.app)
		for _, reverted := range listReverted(p, r) {
			revision.Reverts = append(revision.Reverts, reverted.Number)
		}
	}
	// The revert of the commit that first stamped an app leaves it as a new app, which inherits the holds.
	maps.DeleteFunc(revision.Apps, func(app string, _ naming.Injection) bool {
		isAdded := slices.ContainsFunc(reverts, func(r revert) bool { return !wasListed(p, r.to.Number, app) })
		return isAdded && changes[app] == nil && !isStamped(p, app)
	})
	slices.Sort(revision.Reverts)
	revision.Reverts, revision.RotatingKeys = slices.Compact(revision.Reverts), state.GroupByApp(rotating)
	p.result.Baseline = p.result.Baseline.AddRevision(revision)
}

func wasListed(p *pass, number int, app string) bool {
	revision, _ := p.getRevisions().Find(number)
	return revision.HasApp(app)
}

func isStamped(p *pass, app string) bool {
	hasHash := func(delivered naming.Injection) bool { return delivered.Hash != "" }
	return slices.ContainsFunc(p.snapshot.ListDelivered(app), hasHash)
}

// findReverts compares what the deliveries carry with the revisions.
func findReverts(p *pass) []revert {
	if !p.snapshot.IsRevertible || len(p.getRevisions()) < 2 {
		return nil
	}
	var reverts []revert
	for _, app := range p.listSelectedApps() {
		for _, delivered := range p.snapshot.ListDelivered(app) {
			if r, isReverted := findRevert(p, app, delivered); isReverted {
				reverts = append(reverts, r)
				break
			}
		}
	}
	return reverts
}

// findRevert requires evidence that a later hash was delivered. Without it, that hash is merely undelivered.
func findRevert(p *pass, app string, delivered naming.Injection) (revert, bool) {
	revisions := p.getRevisions()
	isDelivered := func(revision state.Revision) bool { return naming.IsSameHash(revision.Apps[app].Hash, delivered.Hash) }
	to, _ := revisions.FindLast(isDelivered)
	_, wasGood := revisions.FindLast(
		func(revision state.Revision) bool { return isDelivered(revision) && revisions.IsGood(revision) },
	)
	if !wasGood && !to.IsProposed() || !p.getLatest().HasApp(app) {
		return revert{}, false
	}
	var from state.Revision
	for index, revision := range revisions {
		hash := revision.Apps[app].Hash
		isFirstWithHash := revision.Number > to.Number && !naming.IsSameHash(hash, revisions[index-1].Apps[app].Hash)
		if isFirstWithHash && p.snapshot.WasCarried(newPastDelivery(revisions, index, app)) {
			from = revision
		}
	}
	// No run may have seen two review branches being merged. After a direct push, an earlier branch was merged late.
	isReverted := from.Number > 0 && (wasGood || len(from.Branches) > 0)
	to.Apps = state.Injections{app: delivered}
	return revert{app: app, from: from, to: to}, isReverted
}

// newPastDelivery asks about the app's hash in revisions[start], which the preceding revision does not have.
func newPastDelivery(revisions state.Revisions, start int, app string) snapshot.PastDelivery {
	hash := revisions[start].Apps[app].Hash
	hasHash := func(revision state.Revision) bool { return naming.IsSameHash(revision.Apps[app].Hash, hash) }
	var deliveries []string
	for _, revision := range revisions[start:] {
		if !hasHash(revision) {
			break
		}
		if revision.IsDelivered() {
			deliveries = append(deliveries, revision.Deliveries...)
		}
	}
	slices.Sort(deliveries)
	// Git records whole seconds, so this skips one that may instead have the commit of an earlier revision with the
	// hash.
	since := revisions[start].Time.Unix()
	if len(deliveries) == 0 && slices.ContainsFunc(revisions[:start], hasHash) &&
		revisions[start-1].Time.Unix() >= since {
		since++
	}
	return snapshot.PastDelivery{
		App:        app,
		Hash:       hash,
		Since:      since,
		RecordedBy: strings.Join(slices.Compact(deliveries), " "),
	}
}
