//go:build unix

package tempdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setTempDir makes a new directory the result of os.TempDir, and returns it.
func setTempDir(t *testing.T) string {
	t.Helper()
	parent, err := filepath.EvalSymlinks(t.TempDir())
	requireNoError(t, err)
	t.Setenv("TMPDIR", parent)
	return parent
}

func writeFile(t *testing.T, pathElements ...string) {
	t.Helper()
	path := filepath.Join(pathElements...)
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(t, os.WriteFile(path, nil, 0o600))
}

// listTree returns the paths below root.
func listTree(t *testing.T, root string) []string {
	t.Helper()
	var paths []string
	requireNoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func createWithFile(t *testing.T) *Directory {
	t.Helper()
	directory, err := Create()
	requireNoError(t, err)
	t.Cleanup(directory.Remove)
	writeFile(t, directory.Path, "tree", "file")
	return directory
}

// createAbandoned returns a directory whose lock is released, as it is when the process ends.
func createAbandoned(t *testing.T) *Directory {
	t.Helper()
	directory := createWithFile(t)
	requireNoError(t, directory.lock.file.Close())
	return directory
}

func TestCreateReturnsAnEmptyPrivateDirectoryWithoutSymlinks(t *testing.T) {
	parent := setTempDir(t)
	symlink := filepath.Join(t.TempDir(), "symlink")
	requireNoError(t, os.Symlink(parent, symlink))
	t.Setenv("TMPDIR", symlink)

	directory, err := Create()
	requireNoError(t, err)
	defer directory.Remove()
	root := filepath.Dir(directory.Path)
	if filepath.Dir(root) != parent || len(listTree(t, directory.Path)) > 0 {
		t.Errorf("got %s, expected an empty directory below %s", directory.Path, parent)
	}
	info, err := os.Stat(root)
	requireNoError(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("got mode %s, expected 0700", info.Mode())
	}
}

func TestCreateFailsWithoutParent(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := Create(); !os.IsNotExist(err) {
		t.Errorf("got error %v, expected %v", err, fs.ErrNotExist)
	}
}

func TestRemoveDeletesEverything(t *testing.T) {
	parent := setTempDir(t)
	createWithFile(t).Remove()
	unlocked, err := createUnlocked(parent)
	requireNoError(t, err)
	writeFile(t, unlocked.Path, "file")
	unlocked.Remove()
	if paths := listTree(t, parent); len(paths) > 0 {
		t.Errorf("%q remain", paths)
	}
}

func TestRemoveAbandonedDeletes(t *testing.T) {
	for name, setUp := range map[string]func(t *testing.T, parent string){
		"a directory in use when its process ended": func(t *testing.T, _ string) {
			t.Helper()
			createAbandoned(t)
		},
		"a directory without a lock file": func(t *testing.T, parent string) {
			t.Helper()
			requireNoError(t, os.Mkdir(filepath.Join(parent, generateName()), 0o700))
		},
		"a directory that an orphaned child has created again": func(t *testing.T, parent string) {
			t.Helper()
			writeFile(t, parent, generateName(), contentName, "file")
		},
	} {
		t.Run(name, func(t *testing.T) {
			parent := setTempDir(t)
			setUp(t, parent)
			RemoveAbandoned()
			if paths := listTree(t, parent); len(paths) > 0 {
				t.Errorf("%q remain", paths)
			}
		})
	}
}

func TestRemoveAbandonedKeepsLockedAndUnrelatedPaths(t *testing.T) {
	parent := setTempDir(t)
	createWithFile(t)
	_, err := createUnlocked(parent)
	requireNoError(t, err)
	for _, name := range []string{
		"tiersecret-", "tiersecret-123456", "tiersecret-backup-20270109", generateName() + ".copy",
		appendChecksum("other-program"),
	} {
		writeFile(t, parent, name, lockName)
		writeFile(t, parent, name, contentName, "file")
	}
	writeFile(t, parent, generateName())
	symlinkTarget := filepath.Join(parent, "tiersecret-123456")
	requireNoError(t, os.Symlink(symlinkTarget, filepath.Join(parent, generateName())))
	expected := listTree(t, parent)

	requireNoError(t, os.Symlink(symlinkTarget, filepath.Join(createAbandoned(t).Path, "symlink")))
	RemoveAbandoned()
	if diff := cmp.Diff(expected, listTree(t, parent)); diff != "" {
		t.Error(diff)
	}
}

func TestRemoveAbandonedKeepsDirectoryOfAnotherUser(t *testing.T) {
	parent := setTempDir(t)
	createAbandoned(t)
	expected := listTree(t, parent)
	removeAbandoned(parent, func(string) bool { return false })
	if actual := listTree(t, parent); !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestIsOwnedByCurrentUser(t *testing.T) {
	ownPath := t.TempDir()
	otherPath := "/"
	if os.Geteuid() == 0 {
		otherPath = t.TempDir()
		requireNoError(t, os.Chown(otherPath, 1, 1))
	}
	for path, expected := range map[string]bool{ownPath: true, otherPath: false, ownPath + "/missing": false} {
		if actual := isOwnedByCurrentUser(path); actual != expected {
			t.Errorf("%s: got %t, expected %t", path, actual, expected)
		}
	}
}

func TestConcurrentRemoveAbandonedKeepsNewDirectories(t *testing.T) {
	parent := setTempDir(t)
	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for range 40 {
				directory, err := Create()
				if err != nil {
					t.Error(err)
					return
				}
				RemoveAbandoned()
				if _, err := os.Stat(directory.Path); err != nil {
					t.Error(err)
				}
				directory.Remove()
			}
		})
	}
	workers.Wait()
	RemoveAbandoned()
	if paths := listTree(t, parent); len(paths) > 0 {
		t.Errorf("%q remain", paths)
	}
}
