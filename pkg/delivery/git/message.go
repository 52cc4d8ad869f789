package git

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// maxSubjectApps is the number of apps that a subject line names.
const maxSubjectApps = 3

// formatMessage returns a commit message with each tenant, its source versions and its apps.
func formatMessage(kind operation.Kind, batch []tenantEdits) string {
	var text strings.Builder
	text.WriteString(formatSubject(kind, batch) + "\n")
	for _, tenant := range batch {
		fmt.Fprintf(&text, "\n%s\n", tenant.Subject.Tenant)
		for _, source := range tenant.Subject.Sources {
			if source.Version != "" {
				fmt.Fprintf(&text, "  source %q version %s\n", source.URL, source.Version)
			}
		}
		appsByAction := map[string][]string{}
		for _, edit := range tenant.edits {
			appsByAction[edit.Action] = append(appsByAction[edit.Action], edit.ID.Name)
		}
		for _, action := range slices.Sorted(maps.Keys(appsByAction)) {
			fmt.Fprintf(&text, "  %s %s\n", action, strings.Join(appsByAction[action], ", "))
		}
	}
	return text.String()
}

func formatSubject(kind operation.Kind, batch []tenantEdits) string {
	verb := "Stamp"
	if kind == operation.Rollback {
		verb = "Roll back"
	}
	if len(batch) != 1 {
		return fmt.Sprintf("%s %d tenants", verb, len(batch))
	}
	var apps []string
	for _, edit := range batch[0].edits {
		apps = append(apps, edit.ID.Name)
	}
	if len(apps) > maxSubjectApps {
		apps = []string{fmt.Sprintf("%d apps", len(apps))}
	}
	return fmt.Sprintf("%s %s: %s", verb, batch[0].Subject.Tenant, strings.Join(apps, ", "))
}
