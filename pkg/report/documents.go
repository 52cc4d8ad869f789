package report

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

func printFindings(w *textWriter, tenant TenantReport) {
	var counts []string
	for _, severity := range []document.Severity{document.Error, document.Warning, document.Note} {
		findings := tenant.Findings.FilterBySeverity(severity)
		for _, finding := range findings {
			w.writeLine("%s [%s]: %s", severity, finding.Code, finding)
			w.writeLine("    hint: %s", finding.Hint)
		}
		if len(findings) > 0 {
			counts = append(counts, formatCount(len(findings), string(severity)))
		}
	}
	verdict := "valid"
	if tenant.hasDifference() {
		verdict = "invalid"
	}
	w.needsBlankLine = true
	w.writeLine("%s", strings.TrimSuffix(verdict+": "+strings.Join(counts, ", "), ": "))
}

func printSettings(w *textWriter, tenant TenantReport) {
	if len(tenant.Settings) == 0 {
		w.writeLine("the app has no config")
		return
	}
	rows := [][]string{{"KEY", "SET BY", "OVERRODE"}}
	if slices.ContainsFunc(tenant.Settings, func(setting document.Setting) bool { return setting.Value != "" }) {
		rows[0] = append(rows[0], "VALUE")
	}
	for _, setting := range tenant.Settings {
		var overridden []string
		for _, origin := range setting.Overridden {
			overridden = append(overridden, origin.String())
		}
		key := setting.Path
		if setting.Variable != "" {
			key += " (" + setting.Variable + ")"
		}
		rows = append(rows, []string{key, setting.SetBy.String(), strings.Join(overridden, "; "), setting.Value})
	}
	w.writeTable(rows, nil)
}
