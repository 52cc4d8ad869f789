package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// maxTimelineRows is how many groups of changes fit on one screen.
const maxTimelineRows = 20

// timelineChange is what the tenants of one row have in common.
type timelineChange struct {
	cause                               state.Cause
	sources, keys, user, reason, status string
	liveness                            inspect.Liveness
}

// timelineRow has the revisions that are the same change, in any tenants.
type timelineRow struct {
	timelineChange
	// time is that of the newest revision.
	time    time.Time
	tenants []string
}

// listTimelineRows returns the newest change first.
func (r Report) listTimelineRows() []*timelineRow {
	rows := map[timelineChange]*timelineRow{}
	for _, tenant := range r.Tenants {
		for _, revision := range tenant.Revisions {
			change := newTimelineChange(tenant.Tenant, revision)
			rows[change] = cmp.Or(rows[change], &timelineRow{timelineChange: change})
			row := rows[change]
			row.tenants = slices.Compact(append(row.tenants, tenant.Tenant))
			if revision.Time.After(row.time) {
				row.time = revision.Time
			}
		}
	}
	return slices.SortedFunc(maps.Values(rows), func(a, b *timelineRow) int {
		return cmp.Or(b.time.Compare(a.time), slices.Compare(a.tenants, b.tenants), cmp.Compare(a.keys, b.keys))
	})
}

func newTimelineChange(tenant string, revision inspect.Revision) timelineChange {
	var sources []string
	for _, change := range revision.Changes {
		sources = append(sources, cmp.Or(tenantname.Generalize(change.Source, tenant), "the config"))
	}
	return timelineChange{
		cause:    revision.Cause,
		sources:  strings.Join(sources, ", "),
		keys:     strings.Join(revision.Keys, "\x00"),
		user:     revision.User,
		reason:   revision.Reason,
		status:   describeRevision(revision),
		liveness: revision.Liveness,
	}
}

// printTimeline prints the revisions of several tenants.
func (r Report) printTimeline(w *textWriter) {
	rows := r.listTimelineRows()
	shown := rows
	if !w.showAll {
		shown = rows[:min(len(rows), maxTimelineRows)]
	}
	table := [][]string{{"TIME", "TENANTS", "CAUSE", "USER", "STATUS", "LIVE", "SOURCE", "KEYS"}}
	for _, row := range shown {
		table = append(table, []string{
			row.time.Format(time.RFC3339),
			describeTenants(row.tenants),
			string(row.cause),
			row.user,
			row.status,
			string(row.liveness),
			row.sources,
			w.formatKeys(strings.Split(row.keys, "\x00")),
		})
	}
	if len(shown) > 0 {
		w.writeTable(table, func(index int) {
			if index > 0 {
				printTimelineDetails(w, shown[index-1])
			}
		})
	}
	w.needsBlankLine = true
	r.printTimelineSummary(w, len(rows)-len(shown))
}

func printTimelineDetails(w *textWriter, row *timelineRow) {
	if w.showAll && len(row.tenants) > 1 {
		w.writeList("    tenants:", row.tenants, "")
	}
	printReason(w, row.reason)
}

func (r Report) printTimelineSummary(w *textWriter, omittedCount int) {
	revisionCount, changedCount := 0, 0
	for _, tenant := range r.Tenants {
		revisionCount += len(tenant.Revisions)
		changedCount += min(len(tenant.Revisions), 1)
	}
	text := fmt.Sprintf("%s in %d of %s", formatCount(revisionCount, "revision"), changedCount,
		formatCount(len(r.Tenants), "tenant"))
	if omittedCount > 0 {
		text += fmt.Sprintf("; --show-all prints %s", formatCount(omittedCount, "older row"))
	}
	w.writeLine("%s", text)
}

func describeTenants(tenants []string) string {
	if len(tenants) == 1 {
		return tenants[0]
	}
	return fmt.Sprintf("%s and %d more", tenants[0], len(tenants)-1)
}
