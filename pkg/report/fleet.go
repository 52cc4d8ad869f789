package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
)

// tenantGroup has the tenants of one wave whose text is equal.
type tenantGroup struct {
	wave    int
	tenants []string
	body    string
	// summary has only counts and fixed words.
	summary string
}

func (g tenantGroup) formatTitle() string {
	if g.wave == 0 {
		return formatCount(len(g.tenants), "tenant")
	}
	return fmt.Sprintf("wave %d, %s", g.wave, formatCount(len(g.tenants), "tenant"))
}

// groupTenants returns the groups in the order of their waves. Each body is written with the options of template.
func (r Report) groupTenants(template textWriter) []tenantGroup {
	type groupKey struct {
		wave          int
		body, summary string
	}
	var tenantsByKey orderedGroups[groupKey]
	for _, tenant := range r.Tenants {
		body := &textWriter{useColor: template.useColor, showAll: template.showAll, omitsTenantNames: true}
		summary := "failed"
		switch {
		case tenant.getVerificationOutcome() == orchestrate.OutcomeNotStarted && tenant.Err == nil && len(tenant.Apps) == 0:
			printNotStarted(body, tenant)
		case !r.hasOnlyError(tenant):
			r.printBody(body, tenant)
		}
		if tenant.Err == nil {
			summary = r.formatSummary(tenant)
		} else if !tenant.hasRollback() {
			body.writeLine("! failed")
		}
		if body.text.Len() > 0 {
			tenantsByKey.add(groupKey{tenant.Wave, body.text.String(), summary}, tenant.Tenant)
		}
	}
	groups := make([]tenantGroup, len(tenantsByKey.keys))
	for index, key := range tenantsByKey.keys {
		groups[index] = tenantGroup{
			wave:    key.wave,
			tenants: tenantsByKey.names[key],
			body:    key.body,
			summary: key.summary,
		}
	}
	slices.SortStableFunc(groups, func(a, b tenantGroup) int { return cmp.Compare(a.wave, b.wave) })
	return groups
}

// printTenants prints each distinct body once, under the names of its tenants.
func (r Report) printTenants(w *textWriter) {
	for _, group := range r.groupTenants(textWriter{useColor: w.useColor, showAll: w.showAll}) {
		w.writeList(group.formatTitle()+":", group.tenants, "")
		for line := range strings.Lines(group.body) {
			if line != "\n" {
				w.text.WriteString("    " + line)
			}
		}
		w.needsBlankLine = true
	}
	if r.Err == nil {
		w.writeLine("%s", r.formatFleetSummary())
	}
}

func (r Report) formatFleetSummary() string {
	totals := r.CountTotals()
	differingLabel, otherLabel := "with changes", "unchanged"
	if r.Command == Status || r.Command == Validate {
		differingLabel, otherLabel = "with problems", "fine"
	}
	text := fmt.Sprintf(
		"%s: %d %s, %d %s, %d failed",
		formatCount(totals.Tenants, "tenant"),
		totals.Differing,
		differingLabel,
		totals.Tenants-totals.Differing-totals.Failed-totals.NotStarted-totals.LackingKey,
		otherLabel,
		totals.Failed,
	)
	if totals.LackingKey > 0 {
		text += fmt.Sprintf(", %d without the key", totals.LackingKey)
	}
	if totals.NotStarted > 0 {
		text += fmt.Sprintf(", %d not started", totals.NotStarted)
	}
	if totals.RolledBack > 0 {
		text += fmt.Sprintf("; %d rolled back", totals.RolledBack)
	}
	if totals.Unverified > 0 {
		text += fmt.Sprintf("; %d unverified", totals.Unverified)
	}
	if totals.Frozen > 0 && !r.Operation.Kind.ReadsOnlyState() {
		text += fmt.Sprintf("; %d frozen", totals.Frozen)
	}
	if totals.Rolling > 0 {
		text += "; " + formatCount(totals.Rolling, "app") + " " + r.describeRollout(r.Tenants...)
	}
	return text
}
