package stamp

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
)

func assertContent(t *testing.T, path, expected string) {
	t.Helper()
	if actual, err := os.ReadFile(path); err != nil || string(actual) != expected {
		t.Errorf("%s contains %q (%v), expected %q", path, actual, err, expected)
	}
}

func newFile(path string) File { return File{Path: path, Before: []byte("old"), After: []byte("new")} }

func TestWritePreservesModeAndRemovesTemporaryFiles(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"a": "old"})
	if err := os.Chmod("a", 0o764); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Stat("a")
	if err := Write([]File{newFile("a")}); err != nil {
		t.Fatal(err)
	}
	assertContent(t, "a", "new")
	if after, _ := os.Stat("a"); after.Mode() != before.Mode() {
		t.Errorf("the mode went from %v to %v", before.Mode(), after.Mode())
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("the directory contains %v", entries)
	}
}

func TestWriteChecksEveryFileFirst(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"a": "old", "edited": "edited"})
	for second, expected := range map[string]string{"edited": "has changed", "a": "more than one app", "gone": "gone"} {
		err := Write([]File{newFile("a"), {Path: second, Before: []byte("old"), After: []byte("other")}})
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
		assertContent(t, "a", "old")
	}
}

func TestWriteRevertsAfterFailure(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"a": "old", "b": "old"})
	errDiskFull := errors.New("disk full")
	written := make(chan struct{})
	err := writeAll([]File{newFile("a"), newFile("b")}, func(path string, data []byte) error {
		if path == "b" {
			<-written
			assertContent(t, "a", "new")
			return errDiskFull
		}
		defer close(written)
		return replaceFile(path, data)
	})
	if !errors.Is(err, errDiskFull) {
		t.Errorf("got %v", err)
	}
	assertContent(t, "a", "old")
}

func TestRevertKeepsConcurrentChanges(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"edited": "edited", "stamped": "new", "unwritten": "old"})
	err := revertFiles([]File{newFile("edited"), newFile("stamped"), newFile("unwritten")})
	if err == nil || err.Error() != "revert edited: it has changed since it was stamped" {
		t.Errorf("got %v", err)
	}
	assertContent(t, "edited", "edited")
	assertContent(t, "stamped", "old")
}

func TestWriteCreatesAndDeletesFiles(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"deleted": "old", "emptied": "old"})
	files := []File{
		{Path: "created", After: []byte("new")},
		{Path: "deleted", Before: []byte("old")},
		{Path: "emptied", Before: []byte("old"), After: []byte{}},
	}
	if err := Write(append(files, files[0])); err != nil {
		t.Fatal(err)
	}
	assertContent(t, "created", "new")
	assertContent(t, "emptied", "")
	if _, err := os.Stat("deleted"); err == nil {
		t.Error("the file was not deleted")
	}
	if err := revertFiles(files); err != nil {
		t.Fatal(err)
	}
	assertContent(t, "deleted", "old")
	if _, err := os.Stat("created"); err == nil {
		t.Error("the creation was not reverted")
	}
}
