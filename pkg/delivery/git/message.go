package git

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// maxSubjectApps is the number of apps that a subject line names.
const maxSubjectApps = 3

// maxKeyCount is the number of keys that a message names for each source of a tenant.
const maxKeyCount = 20

// formatMessage returns a commit message with each tenant, its source versions, its keys and its apps.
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
		writeRevision(&text, tenant.Revision)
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

func writeRevision(text *strings.Builder, revision state.Revision) {
	if revision.Number == 0 {
		return
	}
	fmt.Fprintf(text, "  revision %d, %s\n", revision.Number, revision.Cause)
	if revision.Reason != "" {
		fmt.Fprintf(text, "  reason %s\n", quote(revision.Reason))
	}
	for _, group := range revision.GroupKeysBySource() {
		var keys []string
		for _, key := range group.Keys[:min(len(group.Keys), maxKeyCount)] {
			keys = append(keys, quote(key))
		}
		if len(group.Keys) > maxKeyCount {
			keys = append(keys, fmt.Sprint(len(group.Keys)-maxKeyCount, " more"))
		}
		origin := "the config"
		if group.Source != "" {
			origin = quote(group.Source)
		}
		fmt.Fprintf(text, "  keys %s from %s\n", strings.Join(keys, ", "), origin)
	}
}

// quote returns a Go string literal on one line. It also escapes what a Git host would act on: a mention, a reference
// that closes an issue, and a directive such as [skip ci].
func quote(text string) string {
	return strings.NewReplacer("@", `\x40`, "#", `\x23`, "[", `\x5b`).Replace(strconv.Quote(text))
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
