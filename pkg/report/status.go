package report

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

func printStatus(w *textWriter, tenant TenantReport) {
	rows := [][]string{{"APP", "SOURCE", "SECRET", "DELIVERED", "WORKLOAD", "PODS"}}
	type failure struct{ condition, detail, fix string }
	var appsByFailure orderedGroups[failure]
	hidesUpToDate := !w.showAll && countUpToDate(tenant.Status) > maxEqualLines
	for _, app := range tenant.Status {
		if hidesUpToDate && app.FirstFailedCondition == nil {
			continue
		}
		row := []string{app.App}
		for _, condition := range app.Conditions {
			row = append(row, string(condition.State))
		}
		if rows = append(rows, row); app.FirstFailedCondition != nil {
			appsByFailure.add(
				failure{app.FirstFailedCondition.Name, app.FirstFailedCondition.Detail, app.FirstFailedCondition.Fix},
				app.App,
			)
		}
	}
	if !w.omitsTenantNames && (len(rows) > 1 || !hidesUpToDate) {
		w.writeTable(rows, nil)
	}
	for _, failure := range appsByFailure.keys {
		w.needsBlankLine = true
		w.writeList("!", appsByFailure.names[failure], "")
		if w.writeLine("    %s: %s", failure.condition, failure.detail); failure.fix != "" {
			w.writeLine("    fix: %s", failure.fix)
		}
	}
	w.needsBlankLine = true
	w.writeLine("%d of %s up to date", countUpToDate(tenant.Status), formatCount(len(tenant.Status), "app"))
}

func printKeyStatus(w *textWriter, tenant TenantReport) {
	if tenant.LacksKey {
		w.writeLine("no app has the key")
		return
	}
	var outdatedApps, unknownApps []string
	for _, app := range tenant.Key {
		if app.OutdatedPodCount > 0 {
			outdatedApps = append(outdatedApps, app.App)
		} else if app.UnknownPodCount > 0 {
			unknownApps = append(unknownApps, app.App)
		}
	}
	w.writeList("! pods with an outdated value:", outdatedApps, "")
	w.writeList("! pods whose value is in no Secret and no source version:", unknownApps, "")
	w.writeLine(
		"%d of %s with the key are up to date",
		len(tenant.Key)-len(outdatedApps)-len(unknownApps),
		formatCount(len(tenant.Key), "app"),
	)
}

func countUpToDate(apps []status.App) int {
	count := 0
	for _, app := range apps {
		if app.FirstFailedCondition == nil {
			count++
		}
	}
	return count
}
