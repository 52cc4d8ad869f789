//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

// runPage follows a page of the manual. It writes each code block that has a title=PATH to that file, and runs the
// commands of each console block, whose output must be the page's. With -update, it rewrites the page instead.
func runPage(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "PAGE")
	path := filepath.Join(script.GetState(ts).Suite.ModuleRoot, "docs", args[0])
	codeBlock := regexp.MustCompile("(?ms)^```(console|\\w+ title=(\\S+))\n(.*?)^```$")
	expected := ts.ReadFile(path)
	actual := codeBlock.ReplaceAllStringFunc(expected, func(block string) string {
		match := codeBlock.FindStringSubmatch(block)
		if match[2] == "" {
			return "```console\n" + runCommands(ts, match[3]) + "```"
		}
		ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(match[2])), 0o755))
		ts.Check(os.WriteFile(ts.MkAbs(match[2]), []byte(match[3]), 0o644))
		return block
	})
	diff := gocmp.Diff(maskVariableText(expected), maskVariableText(actual))
	switch {
	case diff == "":
	case *update:
		ts.Check(os.WriteFile(path, []byte(actual), 0o644))
	default:
		ts.Fatalf("%s has other output (-page +actual):\n%s", args[0], diff)
	}
}

// runCommands returns the commands of a transcript with their output, except the progress, which depends on timing.
func runCommands(ts *testscript.TestScript, transcript string) string {
	progress := regexp.MustCompile(`(?m)^(\w+ \d+ of \d+ tenants|rolling out, .*|.*; waiting because .*)\n`)
	var text strings.Builder
	for line := range strings.Lines(transcript) {
		if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			ts.Check(ts.Exec("sh", "-c", "exec 2>&1\n"+command+"exit 0"))
			text.WriteString(line + progress.ReplaceAllString(ts.ReadFile("stdout"), ""))
		}
	}
	return text.String()
}

// maskVariableText removes the IDs of versions and commits, and times.
func maskVariableText(text string) string {
	return regexp.MustCompile(`\b[0-9a-f]{8}(-[0-9a-f-]{27})?\b|\b\d{4}-\d\d-\d\dT[\d:]{8}Z`).
		ReplaceAllString(text, "*")
}
