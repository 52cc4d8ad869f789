package faults

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

func (fx *tenantFixture) assertNoCanary(where, text string) {
	fx.t.Helper()
	for line := range strings.Lines(text) {
		if _, found := canary.Find(line); found {
			fx.t.Errorf("%s contains a secret value: %.400s", where, line)
			return
		}
	}
}

// assertNoCanaryInFiles searches the home directory, which contains TMPDIR, the checkouts, and the log of git's
// arguments and environment.
func (fx *tenantFixture) assertNoCanaryInFiles() {
	fx.t.Helper()
	fx.requireNoError(filepath.WalkDir(fx.sandbox.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		fx.assertNoCanary(path, path+string(content))
		return err
	}))
}

// assertNoCanaryInGitObjects searches the compressed objects, including commits that were never pushed.
func (fx *tenantFixture) assertNoCanaryInGitObjects() {
	fx.assertNoCanary("a Git object", fx.runGit("cat-file", "--batch-all-objects", "--batch"))
}

// The sweeps run only the commands that write, and only with JSON output.
func TestNoCommandLeaksValues(t *testing.T) {
	fx := newFixture(t, tenantOptions{delivery: deliveryGit})
	for _, c := range []struct {
		command []string
		code    int
	}{
		{[]string{"diff"}, 1},
		{[]string{"status"}, 1},
		{[]string{"validate"}, exitOK},
		{[]string{"history"}, exitOK},
		{[]string{"stamp", "--check"}, 1},
		{[]string{"stamp"}, exitError},
		{[]string{"apply", "--dry-run=server"}, exitOK},
		{[]string{"prune", "--dry-run"}, exitOK},
		{[]string{"explain", changedApp}, exitOK},
		{[]string{"sync"}, exitOK},
		{[]string{"rollback", "--dry-run"}, exitDifference}, // addedApp has no earlier value
		{[]string{"resume"}, exitOK},
		{[]string{"restore"}, exitOK},
	} {
		for _, output := range [][]string{{textOutput}, nil} {
			if o := fx.run(invocation{command: slices.Concat(c.command, output)}); o.exitCode != c.code {
				t.Errorf("expected exit code %d from %s", c.code, o)
			}
		}
	}
	fx.mustRun("render")
	fx.assertVersionDelivered(fx.observeState(), getCurrentVersion(), listCurrentApps())
}
