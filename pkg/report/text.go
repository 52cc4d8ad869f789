package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/terminal"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// TextOptions control WriteText.
type TextOptions struct {
	// AllowColor applies only on a terminal.
	AllowColor bool
	// ShowAll prints long runs of equal changes instead of counting them.
	ShowAll bool
}

// WriteText prints the report for people.
func (r Report) WriteText(out io.Writer, options TextOptions) error {
	w := &textWriter{useColor: options.AllowColor && terminal.IsInteractive(out), showAll: options.ShowAll}
	switch {
	case r.Command == Compare:
		printComparison(w, r.Comparison, r.Key != "")
	case r.Command == History && (r.IsFleet || len(r.Tenants) > 1) && r.Err == nil:
		r.printTimeline(w)
	case len(r.Tenants) == 1:
		r.printTenant(w, r.Tenants[0])
	case len(r.Tenants) > 0 || r.Err == nil:
		r.printTenants(w)
	}
	_, err := io.WriteString(out, w.text.String())
	return err
}

func (r Report) printTenant(w *textWriter, tenant TenantReport) {
	if r.hasOnlyError(tenant) {
		return
	}
	var parts []string
	if tenant.Context != "" && !r.Operation.Offline {
		parts = append(parts, "context "+tenant.Context, "namespace "+tenant.Namespace)
	}
	if tenant.Revision > 0 {
		parts = append(parts, fmt.Sprint("revision ", tenant.Revision))
	}
	for _, read := range tenant.Sources {
		parts = append(parts, describeSource(read))
	}
	if tenant.AppsFrom != "" {
		parts = append(parts, formatCount(tenant.AppCount, "app")+" from "+tenant.AppsFrom)
	}
	w.writeLine("%s  %s", tenant.Tenant, strings.Join(parts, ", "))
	w.needsBlankLine = true
	r.printBody(w, tenant)
}

func (r Report) hasOnlyError(tenant TenantReport) bool {
	changeCount := len(tenant.Apps) + len(tenant.Orphans) + len(tenant.Entries) + len(tenant.Edits)
	return (tenant.Err != nil || r.Err != nil) && changeCount+len(tenant.Status)+len(tenant.Key) == 0
}

func (r Report) printBody(w *textWriter, tenant TenantReport) {
	if r.Command == Freeze || r.Command == Unfreeze {
		r.printFreezeChange(w, tenant)
		return
	}
	printFreeze(w, tenant.Freeze)
	printHolds(w, tenant.Holds)
	switch r.Command {
	case Status:
		if r.Key != "" {
			printKeyStatus(w, tenant)
		} else {
			printStatus(w, tenant)
		}
	case Validate:
		printFindings(w, tenant)
	case Explain:
		printSettings(w, tenant)
	case History:
		printRevisions(w, tenant)
		printVersions(w, tenant)
	default:
		r.printChanges(w, tenant)
		r.printVerification(w, tenant)
	}
}

func describeSource(read plan.Source) string {
	switch {
	case read.Version == "":
		return read.URL + " absent"
	case read.Version == source.LocalURL:
		return read.URL
	case read.Pinned:
		return read.URL + " pinned to version " + source.ShortenVersion(read.Version)
	default:
		return read.URL + " version " + source.ShortenVersion(read.Version)
	}
}

func printHolds(w *textWriter, holds []plan.Hold) {
	for _, hold := range holds {
		apps := cmp.Or(wording.FormatList(hold.Apps), "all apps")
		w.writeLine("hold: %s is held in %s, %s", hold.Describe(), apps, plan.HoldEnd)
	}
	w.needsBlankLine = true
}
