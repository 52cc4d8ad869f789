package report

import (
	"io"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/detect"
)

// WriteProposal prints each app of init's proposal with its targets. configPath is the file that was written, or "".
func WriteProposal(out io.Writer, proposal detect.Proposal, configPath string) error {
	w := &textWriter{}
	w.writeLine(
		"%s from %s, inspected as tenant %s",
		formatCount(len(proposal.Results), "app"),
		proposal.AppPath,
		proposal.Tenant,
	)
	w.needsBlankLine = true
	rows := [][]string{{"APP", "WORKLOAD", "CONTAINER"}}
	// details has the lines that follow each row.
	details := [][]string{nil}
	for _, result := range proposal.Results {
		for _, target := range result.Targets {
			rows = append(rows, []string{result.App, target.Workload, strings.Join(target.Containers, ", ")})
			details = append(details, nil)
		}
		if len(result.Targets) == 0 {
			rows, details = append(rows, []string{result.App, "-", "-"}), append(details, nil)
		}
		if result.Err != nil {
			details[len(rows)-1] = []string{"error: " + result.Err.Error(), "hint: " + usererror.GetHint(result.Err)}
		} else if result.Note != "" {
			details[len(rows)-1] = []string{"note: " + result.Note}
		}
	}
	w.writeTable(rows, func(rowIndex int) {
		for _, line := range details[rowIndex] {
			w.writeLine("    %s", line)
		}
	})
	if w.needsBlankLine = true; configPath != "" {
		w.writeLine("wrote %s", configPath)
		w.writeLine("next, to stop wrong values before they are delivered, list all tenants in it, and run")
		w.writeLine("    kubectl tiersecret schema --all > schema.json")
		w.writeLine("then add `schema: schema.json` to it")
	}
	_, err := io.WriteString(out, w.text.String())
	return err
}
