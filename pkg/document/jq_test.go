//go:build e2e

package document_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestValuesEqualJQ(t *testing.T) {
	const count = 2000
	texts := make([]string, count)
	for seed := range texts {
		texts[seed] = generateDocuments().Example(seed)
	}
	for _, app := range []string{"web", "api"} {
		jq := exec.CommandContext(
			t.Context(), "jq", "-c", "-L", "../../test/baseline", "--arg", "app", app, `include "value"; value($app)`,
		)
		jq.Stdin = strings.NewReader(strings.Join(texts, "\n"))
		output, err := jq.Output()
		lines := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
		if err != nil || len(lines) != count {
			t.Fatalf("jq printed %d lines: %v", len(lines), err)
		}
		for seed, expected := range lines {
			values, _ := newStack(texts[seed]).Resolve()
			if actual := string(values[app].JSON.Reveal()); actual != expected && (actual != "" || expected != "{}") {
				t.Fatalf("seed %d, %s of %s:\ngot %s\njq  %s", seed, app, texts[seed], actual, expected)
			}
		}
	}
}
