package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/test/manual"
)

func readProjectFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(moduleRoot, path))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryTranscriptIsRun(t *testing.T) {
	script := readProjectFile(t, "test/e2e/testdata/pages.txtar")
	tutorial := manual.MaskVariableText(readProjectFile(t, "docs/tutorial.md"))
	for page, text := range readManual(t) {
		name := filepath.Base(page)
		for _, block := range manual.ListBlocks(text) {
			command := fmt.Sprintf(`(?m)^run-page %s( '?%s'?)?$`, name, regexp.QuoteMeta(block.Heading))
			isRun := regexp.MustCompile(command).MatchString(script)
			isExcerpt := name == "README.md" && strings.Contains(tutorial, manual.MaskVariableText(block.Text))
			// The loop does not end, so the script runs its command by itself.
			isSingleRun := strings.Contains(block.Text, "kubectl tiersecret") &&
				!strings.Contains(block.Text, "--watch")
			switch {
			case block.Language == "console" && !isRun && !isExcerpt:
				t.Errorf("%s: pages.txtar does not run the transcript below %q", name, block.Heading)
			case block.Language == "sh" && isSingleRun && !isInScript(t, block.Text):
				t.Errorf("%s: no script has the command below %q; put it in a console block", name, block.Heading)
			}
		}
	}
}

// isInScript reports whether an end-to-end script runs exactly these commands.
func isInScript(t *testing.T, commands string) bool {
	t.Helper()
	paths, _ := fs.Glob(os.DirFS(moduleRoot), "test/e2e/testdata/*.txtar") // the pattern is valid
	return slices.ContainsFunc(paths, func(path string) bool {
		return strings.Contains(
			readProjectFile(t, path),
			strings.ReplaceAll(commands, "kubectl tiersecret", "tiersecret"),
		)
	})
}

// TestConfigExamplesLoad takes a YAML block for a config if it starts with one of the config's keys.
func TestConfigExamplesLoad(t *testing.T) {
	schema := readProjectFile(t, "tiersecret.schema.json")
	directory := t.TempDir()
	for _, tenant := range []string{"acme", "globex"} {
		if err := os.MkdirAll(filepath.Join(directory, "tenants", tenant), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	loadedCount := 0
	for page, text := range readManual(t) {
		for _, block := range manual.ListBlocks(text) {
			firstKey, _, _ := strings.Cut(block.Text, ":")
			if block.Language != "yaml" || !strings.Contains(schema, "\n    \""+firstKey+"\":") {
				continue
			}
			loadedCount++
			if err := loadConfig(directory, block.Text); err != nil {
				t.Errorf("%s: the config below %q: %v", page, block.Heading, err)
			}
		}
	}
	if loadedCount == 0 {
		t.Error("found no example of a config")
	}
}

// loadConfig resolves the settings of the config's tenants or, if it lists none, those of acme.
func loadConfig(directory, text string) error {
	file, err := config.Parse(filepath.Join(directory, config.DefaultName), []byte(text))
	if err != nil {
		return err
	}
	fleet, err := file.ListTenants()
	if err != nil {
		return err
	}
	selection := config.Selection{Names: []string{"acme"}}
	if len(fleet) > 0 {
		selection = config.Selection{All: true}
	}
	tenants, err := file.Select(selection, config.Flags{})
	if err != nil {
		return err
	}
	return tenants[0].Verification.ChecksErr
}
