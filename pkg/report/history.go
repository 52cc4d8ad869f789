package report

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

func printRevisions(w *textWriter, tenant TenantReport) {
	if len(tenant.Revisions) == 0 {
		return
	}
	rows := [][]string{{"REVISION", "TIME", "CAUSE", "VERSIONS", "CHANGED", "STATUS", "KEYS"}}
	for _, revision := range tenant.Revisions {
		var versions []string
		for _, read := range revision.Sources {
			versions = append(versions, source.ShortenVersion(read.Version))
		}
		rows = append(rows, []string{
			strconv.Itoa(revision.Number),
			revision.Time.Format(time.RFC3339),
			describeRevisionCause(revision),
			strings.Join(versions, ", "),
			describeChangedApps(revision),
			describeRevision(revision),
			wording.FormatList(revision.Keys),
		})
	}
	w.writeTable(rows, nil)
	w.needsBlankLine = true
}

func describeRevisionCause(revision inspect.Revision) string {
	switch {
	case revision.RollbackTo > 0:
		return fmt.Sprint(revision.Cause, " to ", revision.RollbackTo)
	case revision.IsRotation:
		return "rotation"
	default:
		return string(revision.Cause)
	}
}

func describeChangedApps(revision inspect.Revision) string {
	if len(revision.ChangedApps) > maxNamedApps {
		return formatCount(len(revision.ChangedApps), "app")
	}
	return strings.Join(revision.ChangedApps, ", ")
}

func describeRevision(revision inspect.Revision) string {
	description := "applied"
	switch {
	case revision.RolledBack:
		description = "rolled back"
	case revision.Pending:
		description = "incomplete"
	case len(revision.Deliveries) > 0:
		description = "delivered"
	}
	if revision.Verdict != "" {
		description += ", " + string(revision.Verdict)
	}
	if revision.Running {
		description += ", running"
	}
	return description
}

func printVersions(w *textWriter, tenant TenantReport) {
	for _, version := range tenant.Versions {
		w.writeLine("%s", formatVersionHeading(version, len(tenant.Sources) > 1))
		if version.ValidationError != "" {
			w.writeLine("    ! apply rejects it: %s", version.ValidationError)
		}
		if version.Note != "" {
			w.writeLine("    (%s)", version.Note)
		} else if len(version.Changes) == 0 && version.ValidationError == "" {
			w.writeLine("    (changed no app's value)")
		}
		linesByApps := groupKeyLines(version.Changes)
		for _, appList := range linesByApps.keys {
			if apps := strings.Split(appList, ","); len(apps) == tenant.AppCount && len(apps) > maxNamedApps {
				w.writeLine("    in all %d apps:", len(apps))
			} else {
				w.writeList("    in", apps, ":")
			}
			printKeyLines(w, "        ", linesByApps.names[appList])
		}
		w.needsBlankLine = true
	}
	if tenant.OlderVersionCount > 0 {
		w.writeLine("and %s, which --skip or --limit shows", formatCount(tenant.OlderVersionCount, "older version"))
	}
}

func formatVersionHeading(version inspect.Version, showsSource bool) string {
	parts := []string{version.ID, version.CreatedAt.Format(time.RFC3339)}
	for _, label := range []struct {
		text    string
		applies bool
	}{{version.Source, showsSource}, {"current", version.Current}, {"live", version.Live}, {"rolled back", version.Rejected}} {
		if label.applies {
			parts = append(parts, label.text)
		}
	}
	return strings.Join(parts, "  ")
}
