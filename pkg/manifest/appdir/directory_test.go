package appdir_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

func TestReadFileRejectsOtherFileTypes(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"directory.yaml/a": ""})
	err := exec.CommandContext(t.Context(), "sh", "-c", "mkfifo pipe.yaml && ln -s pipe.yaml symlink.yaml").Run()
	if err != nil {
		t.Fatal(err)
	}
	repo, err := appdir.OpenRepo(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"pipe.yaml", "symlink.yaml", "directory.yaml"} {
		if _, err := repo.ReadFile(path, 1); err == nil || !strings.Contains(err.Error(), "not a regular file") {
			t.Errorf("%s: got %v, expected a rejection", path, err)
		}
	}
}
