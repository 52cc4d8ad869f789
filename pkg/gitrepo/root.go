package gitrepo

import "path/filepath"

// FindRoot returns the directory out of which no symlink or base is followed when the manifests at path are read:
// the checkout that contains path, else the working directory if that contains it, else its parent.
func FindRoot(path string) string {
	if repo, found := Find(path); found {
		return repo.Root
	}
	if filepath.IsLocal(path) {
		return ResolvePath(".")
	}
	return ResolvePath(filepath.Join(path, ".."))
}

// ResolvePath returns path as an absolute path, and without symlinks if it exists.
func ResolvePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
