package report

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/detect"
)

// Init is the outcome of the command init.
type Init struct {
	// Proposal is nil if an existing config was checked.
	Proposal     *detect.Proposal
	Tenants      []string
	Results      []detect.Result
	PatchedFiles []string
	// ConfigPath is the file that was written, or "".
	ConfigPath string
}

// WriteInit prints each app with its targets, and with each distinct reason why stamp would reject it.
func WriteInit(out io.Writer, outcome Init) error {
	resultsByApp := map[string][]detect.Result{}
	for _, result := range outcome.Results {
		resultsByApp[result.App] = append(resultsByApp[result.App], result)
	}
	origin := "the config"
	if proposal := outcome.Proposal; proposal != nil {
		origin = cmp.Or(proposal.AppPath, proposal.Helm.Chart)
		for app, reason := range proposal.Exclusions {
			resultsByApp[app] = []detect.Result{{Note: "excluded: " + reason}}
		}
	}
	w := &textWriter{}
	w.writeLine("%s from %s", formatCount(len(resultsByApp), "app"), origin)
	w.writeList("checked for "+formatCount(len(outcome.Tenants), "tenant")+":", outcome.Tenants, "")
	w.needsBlankLine = true
	writeInitApps(w, resultsByApp, len(outcome.Tenants) > 1)
	w.needsBlankLine = true
	for _, path := range outcome.PatchedFiles {
		w.writeLine("patched %s", path)
	}
	if outcome.ConfigPath != "" {
		w.writeLine("wrote %s", outcome.ConfigPath)
		w.writeLine("next, to stop wrong values before they are delivered, list all tenants in it, and run")
		w.writeLine("    kubectl tiersecret schema --all > schema.json")
		w.writeLine("then add `schema: schema.json` to it")
	}
	_, err := io.WriteString(out, w.text.String())
	return err
}

func writeInitApps(w *textWriter, resultsByApp map[string][]detect.Result, namesTenants bool) {
	rows := [][]string{{"APP", "WORKLOAD", "CONTAINER"}}
	// details has the lines that follow each row.
	details := map[int][]string{}
	for _, app := range slices.Sorted(maps.Keys(resultsByApp)) {
		results := resultsByApp[app]
		index := slices.IndexFunc(results, func(result detect.Result) bool { return result.Err == nil })
		shown := results[max(index, 0)]
		for _, target := range shown.Targets {
			rows = append(rows, []string{app, target.Workload, strings.Join(target.Containers, ", ")})
		}
		if len(shown.Targets) == 0 {
			rows = append(rows, []string{cmp.Or(app, "-"), "-", "-"})
		}
		details[len(rows)-1] = listInitErrors(results, namesTenants)
		if shown.Note != "" {
			details[len(rows)-1] = append(details[len(rows)-1], "note: "+shown.Note)
		}
	}
	w.writeTable(rows, func(rowIndex int) {
		for _, line := range details[rowIndex] {
			w.writeLine("    %s", line)
		}
	})
}

// listInitErrors returns the lines for an app's errors. Errors with the same hint are listed once.
func listInitErrors(results []detect.Result, namesTenants bool) []string {
	var lines []string
	failures := slices.DeleteFunc(slices.Clone(results), func(result detect.Result) bool { return result.Err == nil })
	for len(failures) > 0 {
		first := failures[0].Err
		var tenants []string
		failures = slices.DeleteFunc(failures, func(result detect.Result) bool {
			isSame := usererror.GetHint(result.Err) == usererror.GetHint(first)
			if isSame {
				tenants = append(tenants, result.Tenant)
			}
			return isSame
		})
		label := "error"
		if namesTenants {
			label += " for " + strings.Join(tenants, ", ")
		}
		hint := strings.ReplaceAll(usererror.GetHint(first), "\n", "\n    ")
		lines = slices.Concat(lines, []string{label + ": " + first.Error()}, strings.Split("hint: "+hint, "\n"))
	}
	return lines
}
