package render

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// ScratchCopy is a temporary directory with the files of a repository that some builds read.
type ScratchCopy struct {
	repo      *appdir.Repo
	directory *tempdir.Directory
	// mutex guards copied and linked.
	mutex sync.Mutex
	// copied has the resolved paths that exist in the copy, and linked the paths whose symlinks do.
	copied, linked map[string]bool
}

// NewScratchCopy returns an empty copy of repo. The caller must call Remove.
func NewScratchCopy(repo *appdir.Repo) (*ScratchCopy, error) {
	directory, err := tempdir.Create()
	if err != nil {
		return nil, err
	}
	return &ScratchCopy{repo: repo, directory: directory, copied: map[string]bool{}, linked: map[string]bool{}}, nil
}

// Remove deletes the copy.
func (s *ScratchCopy) Remove() { s.directory.Remove() }

// OpenRepo returns the copy as a repository, with its current content.
func (s *ScratchCopy) OpenRepo() (*appdir.Repo, error) { return appdir.OpenRepo(s.directory.Path) }

// ConvertPath returns the counterpart of a resolved path of the repository.
func (s *ScratchCopy) ConvertPath(resolved string) string {
	return filepath.Join(s.directory.Path, strings.TrimPrefix(resolved, s.repo.Root()))
}

// AddAll calls add for each path, and returns the counterparts. It is safe for concurrent use.
func (s *ScratchCopy) AddAll(paths []string) ([]string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	counterparts := make([]string, len(paths))
	for index, path := range paths {
		var err error
		counterparts[index], err = s.add(path)
		if err != nil {
			return nil, err
		}
	}
	return counterparts, nil
}

// add copies a file or a directory, with the symlinks on its path, and returns its counterpart.
func (s *ScratchCopy) add(path string) (string, error) {
	resolved, err := s.repo.Resolve(path)
	if err != nil {
		return "", err
	}
	if !s.copied[resolved] {
		s.copied[resolved] = true
		if err := s.copyResolved(resolved); err != nil {
			return "", err
		}
	}
	return s.ConvertPath(resolved), s.copySymlinks(path, resolved)
}

func (s *ScratchCopy) copyResolved(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		return s.Write(path, data, info.Mode().Perm())
	case !info.IsDir() || filepath.Base(path) == ".git":
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if _, err := s.add(filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return errors.Join(err, os.MkdirAll(s.ConvertPath(path), 0o700))
}

// copySymlinks re-creates each component of path that is a symlink.
func (s *ScratchCopy) copySymlinks(path, resolved string) error {
	if s.linked[path] || resolved == s.repo.Root() {
		return nil
	}
	s.linked[path] = true
	parent, err := s.repo.Resolve(filepath.Dir(path))
	if err != nil {
		return nil //nolint:nilerr // a path that enters the repository through a symlink is built by its resolved form
	}
	if symlink := filepath.Join(parent, filepath.Base(path)); symlink != resolved {
		if err := os.MkdirAll(s.ConvertPath(parent), 0o700); err != nil {
			return err
		}
		err := os.Symlink(s.ConvertPath(resolved), s.ConvertPath(symlink))
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return s.copySymlinks(filepath.Dir(path), parent)
}

// Write sets the content of the counterpart of a resolved path.
func (s *ScratchCopy) Write(resolved string, data []byte, mode fs.FileMode) error {
	path := s.ConvertPath(resolved)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	_ = os.Remove(path) // ext4 flushes a file that was truncated to disk; WriteFile reports any error that matters
	return os.WriteFile(path, data, mode|0o600)
}

// TranslateError replaces the paths of the copy in err's message with paths relative to the repository.
func (s *ScratchCopy) TranslateError(err error) error {
	root := s.directory.Path
	if err == nil || !strings.Contains(err.Error(), root) {
		return err
	}
	message := strings.NewReplacer(root+string(filepath.Separator), "", root, ".").Replace(err.Error())
	return usererror.New("%w", translatedError{message, err}).Hint("%s", usererror.GetHint(err))
}

type translatedError struct {
	message string
	cause   error
}

func (e translatedError) Error() string { return e.message }

func (e translatedError) Unwrap() error { return e.cause }
