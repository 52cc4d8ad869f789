package rulefile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/rulefile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
)

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestLoadReadsAgainOnlyAfterAChange(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "schemas/app.json", "\uFEFF{\r\n\"$ref\": \"../common.json\"}\r\n")
	writeFile(t, "common.json", "\xff\xfe{\x00}\x00")
	writeFile(t, "metadata.json", `{"properties":[]}`)
	var cache rulefile.Cache
	files := config.RuleFiles{Schema: "schemas/app.json", SpringMetadata: "metadata.json"}
	first, firstMetadata, err := cache.Load(files, config.DefaultName)
	if second, _, _ := cache.Load(files, config.DefaultName); err != nil || first != second {
		t.Fatalf("the schema was not reused: %v", err)
	}
	writeFile(t, "common.json", `{"type":"object"}`)
	third, thirdMetadata, err := cache.Load(files, config.DefaultName)
	if err != nil || third == first || thirdMetadata != firstMetadata {
		t.Errorf("expected only the schema to be loaded again: %v", err)
	}
}

func TestLoadRejects(t *testing.T) {
	directory := t.TempDir()
	writeFile(t, filepath.Join(directory, "outside.json"), `{}`)
	writeFile(t, filepath.Join(directory, "repo/parent.json"), `{"$ref":"../outside.json"}`)
	t.Chdir(filepath.Join(directory, "repo"))
	writeFile(t, "linked.json", `{"$ref":"link.json"}`)
	writeFile(t, "large.json", strings.Repeat(" ", schema.MaxFileBytes+1))
	if err := os.Symlink("../outside.json", "link.json"); err != nil {
		t.Fatal(err)
	}
	for files, expected := range map[config.RuleFiles]string{
		{Schema: "parent.json"}:         "outside the repository",
		{Schema: "linked.json"}:         "outside the repository",
		{Schema: "large.json"}:          "larger than",
		{Schema: "absent.json"}:         "no such file",
		{SpringMetadata: "."}:           "not a regular file",
		{SpringMetadata: "parent.json"}: "springMetadata parent.json: invalid configuration metadata",
	} {
		_, _, err := new(rulefile.Cache).Load(files, config.DefaultName)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%+v: got %v, expected %q", files, err, expected)
		}
	}
}
