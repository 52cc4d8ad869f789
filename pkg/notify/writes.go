package notify

import (
	"fmt"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// DescribeWrites returns the notices about what a run of op has written.
func DescribeWrites(s summary.Summary, op operation.Operation) []Notice {
	hasFailed := s.Err != nil && !s.IsRejected // a rejected tenant still gets its rotations
	if hasFailed || !s.HasActed() {
		return nil
	}
	apps := s.ListChangedApps()
	deletedCount := s.CountOrphans(plan.OutcomeDone)
	switch op.Kind {
	case operation.Apply, operation.Sync, operation.Heal:
		return describeDelivery(s)
	case operation.Rollback:
		if op.IsAutomatic { // its verdict is announced instead
			return nil
		}
		return []Notice{describeRollback(s, "a rollback was started")}
	case operation.Restore:
		const format = "Revision %d restored the Secrets of %s"
		return describeUpdate(s, ReasonRestored, format, s.Latest.Number, wording.FormatList(apps))
	case operation.Resume:
		return describeUpdate(s, ReasonResumed, "Resumed at revision %d; %d holds remain", s.Revision, len(s.Holds))
	case operation.Freeze:
		return describeUpdate(s, ReasonFrozen, "The tenant is %s", s.State.Freeze.Describe())
	case operation.Unfreeze:
		return describeUpdate(s, ReasonUnfrozen, "The tenant is no longer %s", s.Freeze.Describe())
	case operation.Prune, operation.Offboard:
		return describeUpdate(s, ReasonPruned, "Deleted %d Secrets at revision %d", deletedCount, s.Revision)
	default:
		return nil
	}
}

func describeUpdate(s summary.Summary, reason Reason, format string, args ...any) []Notice {
	return []Notice{newEventNotice(s, reason, fmt.Sprintf(format, args...))}
}

func describeDelivery(s summary.Summary) []Notice {
	apps := s.ListChangedApps()
	switch {
	case s.HasFoundRevert():
		return []Notice{describeRollback(s, "a change was reverted in Git")}
	case len(apps) == 0:
		return nil
	}
	notice := newNotice(s, string(config.EventDelivered))
	notice.Reason, notice.Event, notice.Apps = ReasonDelivered, config.EventDelivered, apps
	notice.Headline = "a change was delivered"
	const format = "Revision %d from %s changed %s"
	notice.Text = fmt.Sprintf(format, notice.Revision, plan.FormatSources(s.Sources), strings.Join(apps, ", "))
	notice.Cause = describeAuthor(s.Latest)
	return []Notice{notice}
}

func describeRollback(s summary.Summary, headline string) Notice {
	notice := newNotice(s, string(config.EventRolledBack))
	notice.Reason, notice.Event, notice.Headline = ReasonRolledBack, config.EventRolledBack, headline
	notice.Text = fmt.Sprintf("Revision %d is a rollback", notice.Revision)
	if len(s.Holds) > 0 {
		notice.Text += ", which holds " + plan.FormatHolds(s.Holds)
	}
	notice.Cause = describeAuthor(s.Latest)
	return notice
}

func describeAuthor(revision state.Revision) string {
	var parts []string
	if revision.User != "" {
		parts = append(parts, "User: "+revision.User)
	}
	if revision.Reason != "" {
		parts = append(parts, "Reason: "+revision.Reason)
	}
	return strings.Join(parts, ". ")
}
