package git

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/tiersecret/kubectl-tiersecret/pkg/gitrepo"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// moveLayout returns the layout for an export of the checkout at root.
func moveLayout(layout appdir.Layout, root, exportedRoot string) appdir.Layout {
	return layout.MapPaths(
		func(path string) string { return replaceRoot(resolveExistingPrefix(path), root, exportedRoot) },
	)
}

// discoverExportedApps returns no apps for a commit that lacks the layout's paths.
func discoverExportedApps(layout appdir.Layout) (map[string]appdir.App, error) {
	layout.SkipsMissingOverrides = true
	apps, err := discoverApps(layout)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, appdir.ErrNoMatch) {
		return nil, nil
	}
	return apps, err
}

// replaceRoot returns path unchanged if it is not below oldRoot.
func replaceRoot(path, oldRoot, newRoot string) string {
	if !appdir.Contains(oldRoot, path) {
		return path
	}
	return filepath.Join(newRoot, appdir.FormatRelative(oldRoot, path))
}

// resolveExistingPrefix is gitrepo.ResolvePath for a pattern, of which only a prefix exists.
func resolveExistingPrefix(path string) string {
	path = gitrepo.ResolvePath(path)
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolveExistingPrefix(parent), filepath.Base(path))
	}
	return path
}
