package gitrepo_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
)

// createRepo returns a checkout with the committed files apps/web.yaml and apps/api.yaml, after running script in it.
func createRepo(t *testing.T, script string) gitrepo.Repo {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	repo := gitrepo.Repo{Root: root}
	runShell(
		t,
		repo,
		`git init -q; git config user.name test; git config user.email test@example.com; git config maintenance.auto false
		mkdir apps; echo web >apps/web.yaml; echo api >apps/api.yaml; git add .; git commit -qm Add
		`+script,
	)
	return repo
}

func runShell(t *testing.T, repo gitrepo.Repo, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = repo.Root
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestCommitCreatesEditsAndDeletesFiles(t *testing.T) {
	const expectedTree = "100644 apps/new/patch.yaml\n100644 apps/web.yaml\n"
	for name, testCase := range map[string]struct{ script, expected string }{
		"clean work tree": {"", expectedTree + "edited\n"},
		"after stamp":     {"mkdir apps/new; echo patch >apps/new/patch.yaml; echo edited >apps/web.yaml; rm apps/api.yaml", expectedTree + "edited\n"},
		"sparse checkout": {"git sparse-checkout set --cone --sparse-index other", expectedTree + "edited\n"},
		"skip-worktree":   {"git update-index --skip-worktree apps/web.yaml", expectedTree + "edited\n"},
		"executable":      {"chmod +x apps/web.yaml; git commit -qam Mode", "100644 apps/new/patch.yaml\n100755 apps/web.yaml\nedited\n"},
		"untracked attributes": {
			"git config filter.x.clean 'sed s/edited/filtered/'; echo 'web.yaml filter=x' >.gitattributes; echo .gitattributes >.git/info/exclude",
			expectedTree + "filtered\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			repo := createRepo(t, testCase.script)
			checkout, err := repo.Open(t.Context(), gitrepo.RemoteBranch{}, false)
			if err != nil {
				t.Fatal(err)
			}
			defer checkout.Close()
			files := []gitrepo.File{
				{Path: filepath.Join(repo.Root, "apps/web.yaml"), Content: []byte("edited\n")},
				{Path: filepath.Join(repo.Root, "apps/api.yaml"), Delete: true},
				{Path: filepath.Join(repo.Root, "apps/new/patch.yaml"), Content: []byte("patch\n")},
			}
			for i, committedContent := range [][]byte{[]byte("web\n"), []byte("api\n"), nil} {
				if err := checkout.ValidateFile(files[i], committedContent); err != nil {
					t.Fatal(err)
				}
			}
			if _, err := checkout.CommitAndPush(t.Context(), files, "Edit\n"); err != nil {
				t.Fatal(err)
			}
			actual := runShell(
				t, repo, `git ls-tree -r HEAD | awk '{print $1, $4}'; git show HEAD:apps/web.yaml; git status --short`,
			)
			if actual != testCase.expected {
				t.Errorf("got %q, expected %q", actual, testCase.expected)
			}
		})
	}
}

func TestFindAddedText(t *testing.T) {
	old := strings.Repeat("a", 64)
	reverted := strings.Repeat("b", 64)
	outside := strings.Repeat("c", 64)
	absent := strings.Repeat("d", 64)
	repo := createRepo(t, `
		echo "hash: `+old+`" >apps/web.yaml; GIT_COMMITTER_DATE=2001-01-01T00:00:00Z git commit -qa --amend -m Old
		echo "hash: `+reverted+`" >apps/web.yaml; git commit -qam New
		git rm -q apps/web.yaml; echo `+outside+` >README; git add .; git commit -qm Remove`)
	found, err := repo.FindAddedText(
		t.Context(),
		filepath.Join(repo.Root, "apps"),
		time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC),
		[]string{old, reverted, outside, absent},
	)
	if err != nil || found[old] || !found[reverted] || found[outside] || found[absent] {
		t.Errorf("got %v and error %v, expected only %s", found, err, reverted)
	}
}
