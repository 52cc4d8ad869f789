//go:build unix

package tempdir

import (
	"errors"
	"os"
	"syscall"
)

// tryLockFile uses flock, whose lock also excludes other descriptors of the same process.
func tryLockFile(file *os.File) error {
	err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.EWOULDBLOCK):
		return errLockContended
	default:
		return errLockUnsupported
	}
}

// removeLockFile unlinks file before closing it, so that no other process can lock it and then lose it.
func removeLockFile(file *os.File) {
	_ = os.Remove(file.Name())
	_ = file.Close()
}

func isOwnedByCurrentUser(path string) bool {
	info, err := os.Lstat(path)
	if err != nil {
		return false
	}
	status, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(status.Uid) == os.Geteuid()
}
