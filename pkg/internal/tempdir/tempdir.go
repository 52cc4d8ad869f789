// Package tempdir creates temporary directories that a later run removes if their process was killed.
//
// Each is os.TempDir()/NAME/content, and its process holds a lock on the file NAME/lock. The kernel releases that lock
// when the process ends, so it identifies a live owner without a delay, and across PID namespaces. NAME contains a
// checksum, which distinguishes the directory from any that this package did not create.
package tempdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const (
	contentName = "content"
	// maxCreateAttempts limits the retries after RemoveAbandoned has locked a new directory before its creator.
	maxCreateAttempts = 100
)

// Directory is a private temporary directory. The caller must keep it reachable until it calls Remove,
// because the garbage collector would release its lock.
type Directory struct {
	// Path is absolute and without symlinks.
	Path string

	// lock is nil on a file system without locks.
	lock *directoryLock
}

// Create returns a new, empty directory.
func Create() (*Directory, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	parent, err = filepath.EvalSymlinks(parent)
	if err != nil {
		return nil, err
	}
	for range maxCreateAttempts {
		directory, err := createLocked(filepath.Join(parent, generateName()))
		if errors.Is(err, errLockUnsupported) {
			return createUnlocked(parent)
		}
		if !errors.Is(err, errLockContended) {
			return directory, err
		}
	}
	return nil, fmt.Errorf("cannot create a temporary directory in %s: %w", parent, errLockContended)
}

func createLocked(root string) (*Directory, error) {
	if err := os.Mkdir(root, 0o700); err != nil {
		return nil, err
	}
	lock, err := lockDirectory(root)
	if errors.Is(err, errLockContended) {
		return nil, err // the lock's holder removes root
	}
	if err != nil {
		_ = os.RemoveAll(root) // err has the cause
		return nil, err
	}
	directory := &Directory{Path: filepath.Join(root, contentName), lock: lock}
	if err := os.Mkdir(directory.Path, 0o700); err != nil {
		directory.Remove()
		return nil, err
	}
	return directory, nil
}

// createUnlocked returns a directory whose name has no checksum, so that RemoveAbandoned ignores it.
func createUnlocked(parent string) (*Directory, error) {
	path, err := os.MkdirTemp(parent, namePrefix)
	if err != nil {
		return nil, err
	}
	return &Directory{Path: path}, nil
}

// Remove deletes the directory and its content. It reports no failure, because RemoveAbandoned tries again.
func (d *Directory) Remove() {
	if d.lock == nil {
		_ = os.RemoveAll(d.Path)
		return
	}
	d.lock.removeDirectory()
	d.lock = nil
}

// RemoveAbandoned deletes the directories that Create made for the current user, and whose process has ended.
// It reports no failure, because no command depends on the result and the next call tries again.
func RemoveAbandoned() { removeAbandoned(os.TempDir(), isOwnedByCurrentUser) }

func removeAbandoned(parent string, isOwned func(path string) bool) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		root := filepath.Join(parent, entry.Name())
		if !entry.IsDir() || !isGeneratedName(entry.Name()) || !isOwned(root) {
			continue
		}
		if lock, err := lockDirectory(root); err == nil {
			lock.removeDirectory()
		}
	}
}
