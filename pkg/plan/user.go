package plan

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// RecordsUser reports whether the plan makes a freeze, or a revision that is more than the change of blockedApps.
func (p Plan) RecordsUser(blockedApps map[string]bool) bool {
	if p.makesRevision() && len(blockedApps) > 0 {
		_, hasNewContent := p.State.BuildPendingState(blockedApps)
		return hasNewContent
	}
	return p.makesRevision() || p.makesFreeze()
}

func (p Plan) makesRevision() bool {
	return p.State != nil && p.State.AddsRevision && !p.State.Next.Revisions.GetLatest().Cause.IsExternal()
}

func (p Plan) makesFreeze() bool {
	return p.State != nil && p.State.ChangesFreeze && p.State.Next.Freeze != state.Freeze{}
}

// WithUser returns the plan with the name of the user who applies it, which need not be the one who made it.
func (p Plan) WithUser(user string) Plan {
	change := *p.State
	if p.makesRevision() {
		p.Latest = change.Next.Revisions.GetLatest()
		p.Latest.User = user
		change.Next = change.Next.ReplaceRevision(p.Latest)
	}
	if p.makesFreeze() {
		change.Next.Freeze.User = user
	}
	p.State = &change
	return p
}
