// Package testtree creates directory trees for tests.
package testtree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps paths to contents. A content of "-> TARGET" creates a symlink.
type Files map[string]string

// CreateAndChdir writes the files into a new directory, which is the working directory until the test ends.
// Its parent is temporary too, so a path that starts with ../ can represent one outside the repository.
func CreateAndChdir(tb testing.TB, files Files) {
	tb.Helper()
	tb.Chdir(tb.TempDir())
	check := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	for path, content := range files {
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			check(os.Symlink(filepath.FromSlash(target), path))
		} else {
			check(os.WriteFile(path, []byte(content), 0o644))
		}
	}
}
