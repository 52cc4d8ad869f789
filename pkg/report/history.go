package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

func printRevisions(w *textWriter, tenant TenantReport) {
	if len(tenant.Revisions) == 0 {
		return
	}
	rows := [][]string{{"REVISION", "TIME", "CAUSE", "USER", "APPS", "STATUS", "LIVE"}}
	for _, revision := range tenant.Revisions {
		status := describeRevision(revision)
		if revision.Running {
			status += ", running"
		}
		rows = append(rows, []string{
			strconv.Itoa(revision.Number),
			revision.Time.Format(time.RFC3339),
			describeRevisionCause(revision),
			revision.User,
			describeChangedApps(revision),
			status,
			string(revision.Liveness),
		})
	}
	w.writeTable(rows, func(index int) {
		if index > 0 {
			printRevisionDetails(w, tenant.Revisions[index-1])
		}
	})
	w.needsBlankLine = true
}

// printRevisionDetails names the sources' versions, except for a rollback, whose content comes from earlier ones.
func printRevisionDetails(w *textWriter, revision inspect.Revision) {
	for _, change := range revision.Changes {
		origin := cmp.Or(change.Source, "the config")
		isOrigin := func(read plan.Source) bool { return read.URL == change.Source }
		if index := slices.IndexFunc(revision.Sources, isOrigin); index >= 0 && revision.Cause.IsUpdate() {
			origin = describeSource(revision.Sources[index])
		}
		w.writeLine("    keys from %s: %s", origin, w.formatKeys(change.Keys))
	}
	if len(revision.Changes) == 0 {
		var sources []string
		for _, read := range revision.Sources {
			sources = append(sources, describeSource(read))
		}
		w.writeList("    sources:", sources, "")
	}
	printReason(w, revision.Reason)
}

func printReason(w *textWriter, reason string) {
	if reason != "" {
		w.writeLine("    reason: %s", reason)
	}
}

func describeRevisionCause(revision inspect.Revision) string {
	if revision.RollbackTo > 0 {
		return fmt.Sprint(revision.Cause, " to ", revision.RollbackTo)
	}
	return string(revision.Cause)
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
