package tempdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const lockName = "lock"

var (
	errLockContended   = errors.New("another process has locked or removed it")
	errLockUnsupported = errors.New("the file system does not support locks")
)

// directoryLock is the exclusive right to use or to remove the directory root.
type directoryLock struct {
	root string
	file *os.File
}

// lockDirectory locks root without blocking, or returns errLockContended. It creates a missing lock file,
// because a process can be killed before it has created its own.
func lockDirectory(root string) (*directoryLock, error) {
	file, err := os.OpenFile(filepath.Join(root, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errLockContended
	}
	if err != nil {
		return nil, err
	}
	err = tryLockFile(file)
	if err == nil && !isLinked(file) {
		err = errLockContended // the previous holder removed the file after it was opened here
	}
	if err != nil {
		_ = file.Close() // nothing was written
		return nil, err
	}
	return &directoryLock{root: root, file: file}, nil
}

// isLinked reports whether the path that file was opened by still refers to it.
func isLinked(file *os.File) bool {
	openedInfo, err := file.Stat()
	if err != nil {
		return false
	}
	currentInfo, err := os.Lstat(file.Name())
	return err == nil && os.SameFile(openedInfo, currentInfo)
}

// removeDirectory deletes what it can of root, and releases the lock.
func (l *directoryLock) removeDirectory() {
	_ = os.RemoveAll(filepath.Join(l.root, contentName))
	removeLockFile(l.file)
	_ = os.Remove(l.root) // not recursive, because the creator of root may have locked it by now
}
