package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

func TestLoadRejectsIgnoredConfig(t *testing.T) {
	for name, testCase := range map[string]struct {
		// files is relative to the parent of repo, and the working directory is repo/tenants/acme.
		files, expectedPath string
	}{
		"at the top of the checkout": {"repo/.git repo/tiersecret.yaml", "../../tiersecret.yaml"},
		"the nearer of two":          {"repo/.git repo/tiersecret.yaml repo/tenants/tiersecret.yaml", "../tiersecret.yaml"},
		"with another extension":     {"repo/tenants/acme/tiersecret.yml", "tiersecret.yml"},
		"beside one of its own":      {"repo/.git repo/tiersecret.yaml repo/tenants/acme/tiersecret.yaml", ""},
		"above the checkout":         {"repo/.git tiersecret.yaml", ""},
		"above a nested checkout":    {"repo/.git repo/tiersecret.yaml repo/tenants/acme/.git", ""},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			workingDirectory := filepath.Join(root, "repo/tenants/acme")
			if err := os.MkdirAll(workingDirectory, 0o755); err != nil {
				t.Fatal(err)
			}
			for path := range strings.FieldsSeq(testCase.files) {
				if err := os.WriteFile(filepath.Join(root, path), nil, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			t.Chdir(workingDirectory)
			_, err := config.Load("")
			if path, _, _ := strings.Cut(
				fmt.Sprint(err),
				" would be ignored",
			); err != nil &&
				path != testCase.expectedPath ||
				err == nil && testCase.expectedPath != "" {
				t.Errorf("got %v, expected an error about %q", err, testCase.expectedPath)
			}
		})
	}
}
