package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// The labels that formatSummary treats specially.
const (
	labelOrphan    = "orphan"
	labelRetained  = "earlier value"
	labelUnchanged = "unchanged"
)

// formatSummary returns a tenant's last line, which counts the rows by outcome.
func (r Report) formatSummary(tenant TenantReport) string {
	var labels []string
	counts := map[string]int{}
	addRow := func(label string) {
		if counts[label]++; counts[label] == 1 {
			labels = append(labels, label)
		}
	}
	for row := range tenant.listSecretRows() {
		addRow(r.getSummaryLabel(row))
	}
	for _, edit := range tenant.Edits {
		if edit.Outcome != "" {
			addRow(r.describeOutcome(edit.Outcome, verb{"stamp", "stamped"}))
		} else if r.Command == Stamp {
			addRow(labelUnchanged)
		}
	}
	var parts []string
	for _, label := range labels {
		switch count := counts[label]; label {
		case "", labelUnchanged, labelRetained:
		case labelOrphan:
			parts = append(parts, formatCount(count, label))
		default:
			parts = append(parts, strconv.Itoa(count)+" "+label)
		}
	}
	if count := counts[labelUnchanged]; count > 0 {
		parts = append(parts, strconv.Itoa(count)+" "+labelUnchanged)
	}
	if len(parts) == 0 && r.Command == Resume && tenant.State != nil {
		parts = []string{"the next apply or sync delivers the sources' values of these keys"}
	} else if len(parts) == 0 {
		parts = []string{"nothing to " + string(r.Command)}
	}
	if count := counts[labelRetained]; count > 0 && r.Command == Prune {
		parts = append(parts, formatCount(count, labelRetained)+" retained")
	}
	return strings.Join(parts, ", ") + r.formatRolloutNote(tenant)
}

// getSummaryLabel returns "" for a row that is not counted.
func (r Report) getSummaryLabel(row summary.SecretRow) string {
	switch {
	case isRetainedRevision(row):
		return labelRetained
	case row.Terminating:
		return "terminating"
	case row.Undelivered:
		return "not delivered"
	case row.Outcome == plan.OutcomeKept:
		return "kept"
	case row.Action == plan.ActionOrphan && (row.Outcome == "" || r.Command == Diff):
		return labelOrphan
	case row.Outcome != "" && !r.isHidden(row):
		return r.describeOutcome(row.Outcome, getVerb(row))
	case r.Command == Prune:
		return ""
	case row.Action == plan.ActionNoConfig:
		return "without config"
	default:
		return labelUnchanged
	}
}

// describeRollout returns the predicate for the tenants' rolling apps.
func (r Report) describeRollout(tenants ...TenantReport) string {
	isProposed := func(tenant TenantReport) bool {
		return slices.ContainsFunc(tenant.Commits, func(commit summary.Commit) bool { return commit.Branch != "" })
	}
	switch {
	case slices.ContainsFunc(tenants, isProposed):
		return "will roll out after the merge"
	case slices.ContainsFunc(tenants, func(tenant TenantReport) bool { return r.countRollouts(tenant) > 0 && !tenant.isVerified() }):
		return "will roll out"
	default:
		return "rolled out"
	}
}

func (r Report) formatRolloutNote(tenant TenantReport) string {
	note := ""
	if count := r.countRollouts(tenant); count > 0 {
		note = fmt.Sprintf("; %d of %s %s", count, formatCount(tenant.AppCount, "app"), r.describeRollout(tenant))
		if !r.isReadOnly() && len(tenant.Entries)+len(tenant.Edits) == 0 {
			note += " after stamp, sync or render"
		}
	}
	if r.Operation.Mode.IsDryRun() {
		note += " (dry run)"
	}
	return note
}
