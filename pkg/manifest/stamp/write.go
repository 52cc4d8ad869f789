package stamp

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

const (
	maxConcurrentWrites = 8
	newFileMode         = 0o644
)

// Deduplicate returns files with one entry per path. It returns an error if two entries for a path differ.
func Deduplicate(files []File) ([]File, error) {
	var distinct []File
	contents := map[string][]byte{}
	for _, file := range files {
		if content, isDuplicate := contents[file.Path]; !isDuplicate {
			contents[file.Path] = file.After
			distinct = append(distinct, file)
		} else if !isSameContent(content, file.After) {
			return nil, usererror.New("%s belongs to more than one app", file.Path).
				Hint("give each app of each tenant its own file")
		}
	}
	return distinct, nil
}

// Write replaces the content of each file with After, if all of them still contain Before.
// If a write fails, it reverts the others.
func Write(files []File) error { return writeAll(files, replaceFile) }

func writeAll(files []File, replace func(path string, data []byte) error) error {
	files, err := Deduplicate(files)
	if err != nil {
		return err
	}
	for _, file := range files {
		current, err := ReadContent(file.Path)
		if err != nil {
			return err
		}
		if !isSameContent(current, file.Before) {
			return usererror.New("%s has changed since it was read", file.Path).Hint("run the command again")
		}
	}
	err = cmp.Or(parallel.Each(maxConcurrentWrites, files, func(_ int, file File) error {
		if err := replace(file.Path, file.After); err != nil {
			return usererror.New("cannot write %s: %w", file.Path, err).
				Hint("check the free space and the directory's permissions")
		}
		return nil
	})...)
	if err != nil {
		return errors.Join(err, revertFiles(files))
	}
	return nil
}

// ReadContent returns the content of a file in the convention of File: nil if and only if it does not exist.
func ReadContent(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func isSameContent(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// revertFiles restores each file's Before. It reports a file that another process has modified, and does not change it.
func revertFiles(files []File) error {
	var errs []error
	for _, file := range files {
		current, err := ReadContent(file.Path)
		switch {
		case err != nil, isSameContent(current, file.Before):
		case isSameContent(current, file.After):
			err = replaceFile(file.Path, file.Before)
		default:
			err = errors.New("it has changed since it was stamped")
		}
		if err != nil {
			errs = append(errs, usererror.New("revert %s: %w", file.Path, err).Hint("inspect it with git diff"))
		}
	}
	return errors.Join(errs...)
}

// replaceFile sets a file's content atomically, by renaming a temporary file. If data is nil, it deletes the file.
func replaceFile(path string, data []byte) (err error) {
	if data == nil {
		return os.Remove(path)
	}
	mode := fs.FileMode(newFileMode)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	// The name is hidden and has no .yaml extension, so a leftover of a killed process is neither an app nor a
	// manifest.
	file, err := os.CreateTemp(filepath.Dir(path), ".tiersecret-*")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(file.Name()) // err has the cause
		}
	}()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Chmod(mode), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
