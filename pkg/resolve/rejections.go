package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// rejection is another tenant's hold of a shared change. It bars that change for every tenant.
type rejection struct {
	member snapshot.FleetMember
	hold   state.Hold
}

// listRejections returns the fleet's holds whose change the shared inputs still have. Of equal ones it returns one.
func listRejections(p *pass, desired *evaluation) []rejection {
	var rejections []rejection
	isListed := map[string]bool{}
	for _, member := range p.snapshot.GetFleet().Members {
		for _, hold := range member.Holds {
			candidate := rejection{member: member, hold: hold}
			signature := candidate.describe(desired)
			if !hold.IsRejection() || signature == "" || isListed[signature] {
				continue
			}
			isListed[signature] = true
			if !candidate.isEdited(p, desired) {
				rejections = append(rejections, candidate)
			}
		}
	}
	return rejections
}

// describe returns the hold's shared keys and versions, or "" if it has none.
func (r rejection) describe(desired *evaluation) string {
	var text strings.Builder
	for _, held := range r.hold.Keys.ListAll() {
		if held.SharedDigest != "" || isSharedSource(desired, held.Source) {
			fmt.Fprintf(&text, "%q", held.Key)
		}
	}
	for _, version := range r.hold.Versions {
		if isSharedSource(desired, version.GetName()) {
			fmt.Fprintf(&text, "%q", []string{version.GetName(), version.ID, version.Digest})
		}
	}
	return text.String()
}

func isSharedSource(desired *evaluation, name string) bool {
	index := findTierIndex(desired.tiers, name)
	return index >= 0 && desired.tiers[index].Config.Shared
}

// isEdited reports whether a shared source has another content for one of the hold's keys. The hold then ends when a
// wave reaches its tenant, and the whole change is a new attempt.
func (r rejection) isEdited(p *pass, desired *evaluation) bool {
	for _, app := range p.snapshot.Apps {
		for _, held := range r.hold.Keys.List(app) {
			origin, index := desired.findOrigin(app, held.Key)
			isOverridden := index >= 0 && origin.Version.GetName() != held.Source
			isComparable := isSharedSource(desired, held.Source) && held.Key.HasContent() && !isOverridden
			if isComparable && !r.hold.Rejects(held, desired.getValue(app).KeyedValue) {
				return true
			}
		}
	}
	return false
}

// bars reports whether the app's desired content at the key is what one of heldKeys rejects.
func (r rejection) bars(desired *evaluation, app string, key document.Key, heldKeys []state.HeldKey) bool {
	if r.hold.Scope != nil { // its keys are not recorded yet
		origin, _ := desired.findOrigin(app, key)
		return origin.Config.Shared && slices.ContainsFunc(r.hold.Versions, origin.Version.IsSameRelease)
	}
	return slices.ContainsFunc(heldKeys, func(held state.HeldKey) bool {
		switch {
		case held.Key.ToVariableKey() != key.ToVariableKey():
			return false
		case isSharedSource(desired, held.Source):
			return r.hold.Rejects(held, desired.getValue(app).KeyedValue)
		default:
			return held.SharedDigest == r.member.Progress.ComputeSharedDigest(computeFingerprint(desired, app, key))
		}
	})
}

// markRejected sets RejectedBy in each of changes that another tenant has rolled back.
func markRejected(p *pass, desired *evaluation, changes []SharedChange) {
	for _, r := range listRejections(p, desired) {
		heldKeys := r.hold.Keys.ListAll()
		for index, change := range changes {
			if change.IsPendingEdit() && r.bars(desired, change.App, change.Key, heldKeys) {
				changes[index].RejectedBy = r.member.Tenant
			}
		}
	}
}

// validateFirstValues rejects values with a change that another tenant has rolled back, for a tenant that has no record
// of earlier ones. It lists those keys as the shared changes, so that earlier versions are tried.
func validateFirstValues(p *pass, desired *evaluation) error {
	for _, r := range listRejections(p, desired) {
		for _, app := range p.snapshot.Apps {
			for _, held := range r.hold.Keys.List(app) {
				origin, index := desired.findOrigin(app, held.Key)
				isOverridden := index >= 0 && !isSharedTier(origin) && isSharedSource(desired, held.Source)
				if !isOverridden && r.bars(desired, app, held.Key, []state.HeldKey{held}) {
					change := SharedChange{App: app, Key: held.Key, RejectedBy: r.member.Tenant}
					p.result.SharedChanges = append(p.result.SharedChanges, change)
				}
			}
		}
	}
	if len(p.result.SharedChanges) == 0 || !p.operation.Kind.WritesSecrets() {
		return nil
	}
	change := p.result.SharedChanges[0]
	const format = "%s has rolled back the shared change of %s, and %s has no earlier value of that key"
	return usererror.New(format, change.RejectedBy, change.Key, p.snapshot.Tenant.Name).
		Hint("correct the keys that status shows as held in %s, and run the command again", change.RejectedBy)
}
