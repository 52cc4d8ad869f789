package model

import (
	"fmt"
	"io/fs"
	"os"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

func checkNoCanary(location, text string) error {
	for line := range strings.Lines(text) {
		_, isFound := canary.Find(line)
		if isFound {
			return fmt.Errorf("%s contains a secret value: %.400s", location, line)
		}
	}
	return nil
}

func (f *fixture) requireNoCanary(location, text string) {
	f.t.Helper()
	f.requireNoError(checkNoCanary(location, text))
}

// requireNoStoredCanary searches the Events, the Git objects, and the home directory, which has the checkout, the
// saved plan and TMPDIR.
func (f *fixture) requireNoStoredCanary() {
	f.t.Helper()
	for _, name := range f.tenantNames {
		events, err := f.core.Events(name).List(f.t.Context(), metav1.ListOptions{})
		f.requireNoError(err)
		f.requireNoCanary("an Event of "+name, events.String())
	}
	if f.delivery == deliveryGit {
		f.requireNoCanary("a Git object", f.runGit("cat-file", "--batch-all-objects", "--batch"))
	}
	home := os.DirFS(f.sandbox.Home)
	f.requireNoError(fs.WalkDir(home, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(home, name)
		f.requireNoCanary(name, string(text))
		return err
	}))
}
