//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/test/manual"
	"github.com/tiersecret/kubectl-tiersecret/test/script"
)

// runPage follows a page of the manual, or the part directly below one heading. It writes each code block that has a
// title=PATH to that file, and runs the commands of each console block, whose output must be the page's. With -update,
// it rewrites the page instead.
func runPage(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "PAGE [HEADING]")
	path := filepath.Join(script.GetState(ts).Suite.ModuleRoot, "docs", args[0])
	expected, runCount := ts.ReadFile(path), 0
	actual := manual.ReplaceBlocks(expected, func(block manual.Block) string {
		switch {
		case len(args) > 1 && block.Heading != args[1]:
		case block.Language == "console":
			runCount++
			return runCommands(ts, block.Text)
		case block.Title != "":
			runCount++
			ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(block.Title)), 0o755))
			ts.Check(os.WriteFile(ts.MkAbs(block.Title), []byte(block.Text), 0o644))
		}
		return block.Text
	})
	if runCount == 0 {
		ts.Fatalf("%q has nothing to run", args)
	}
	diff := gocmp.Diff(manual.MaskVariableText(expected), manual.MaskVariableText(actual))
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
	progress := regexp.MustCompile(
		`(?m)^(\w+ \d+ of \d+ tenants|(rolling out,|baking|delivering|wave \d+ of) .*|.*; waiting because .*)\n`,
	)
	var text strings.Builder
	for line := range strings.Lines(transcript) {
		if command, isCommand := strings.CutPrefix(line, "$ "); isCommand {
			ts.Check(ts.Exec("sh", "-c", "exec 2>&1\n"+command+"exit 0"))
			text.WriteString(line + progress.ReplaceAllString(ts.ReadFile("stdout"), ""))
		}
	}
	return text.String()
}

// addPageSettings appends the YAML block below a heading to the config in the working directory. It omits the lines that
// the config has already.
func addPageSettings(ts *testscript.TestScript, args []string) {
	script.ValidateArgs(ts, args, "PAGE HEADING")
	page := ts.ReadFile(filepath.Join(script.GetState(ts).Suite.ModuleRoot, "docs", args[0]))
	blocks := manual.ListBlocks(page)
	index := slices.IndexFunc(blocks, func(block manual.Block) bool {
		return block.Heading == args[1] && block.Language == "yaml"
	})
	if index < 0 {
		ts.Fatalf("%q has no YAML block", args)
	}
	lines := slices.Collect(strings.Lines(ts.ReadFile(config.DefaultName)))
	for line := range strings.Lines(blocks[index].Text) {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	ts.Check(os.WriteFile(ts.MkAbs(config.DefaultName), []byte(strings.Join(lines, "")), 0o644))
}
