// Package appdir reads a tenant's repository: which apps it contains, which tool
// builds each one, and which files each build reads. It never runs a build.
package appdir

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// List returns the apps in dir, sorted by name: each directory <app>, and each file <app>.yaml or <app>.yml.
// The error wraps fs.ErrNotExist if dir does not exist. An entry with an invalid name is an error, unless it is in
// excluded.
func List(dir string, excluded ...string) ([]App, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("list the apps: %w", err)
	}
	var apps []App
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		name, err := parseAppName(path, entry)
		if err != nil {
			return nil, err
		}
		if name != "" {
			apps, err = appendApp(apps, App{Name: name, Path: path}, excluded)
			if err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(apps, func(a, b App) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(apps); i++ {
		if apps[i-1].Name == apps[i].Name {
			return nil, usererror.New("%s and %s are both the app %s", apps[i-1].Path, apps[i].Path, apps[i].Name).
				Hint("keep one directory or one file for each app")
		}
	}
	return apps, nil
}

func appendApp(apps []App, app App, excluded []string) ([]App, error) {
	switch err := naming.ValidateName("an app", app.Name); {
	case err == nil:
		return append(apps, app), nil
	case slices.Contains(excluded, app.Name):
		return apps, nil
	case filepath.Base(app.Path) == ChartFile:
		return nil, usererror.New("%s is a Helm chart, not a directory of apps", filepath.Dir(app.Path)).
			Hint("set appPath to where the apps are; if this chart has them all, set appPath to it, and list them in apps")
	case isUnrelatedFile(app.Path):
		return apps, nil
	default:
		return nil, fmt.Errorf("%s: %w", filepath.Dir(app.Path), err)
	}
}

// isUnrelatedFile reports whether path is a file that is neither a manifest nor values, such as Chart.skeleton.yaml.
func isUnrelatedFile(path string) bool {
	data, err := readRegularFile(path, yamledit.MaxSize)
	if err != nil {
		return false
	}
	text, err := io.ReadAll(NewTextReader(bytes.NewReader(data)))
	// A values file of an app has no apiVersion, and must not be skipped because of its name.
	isChartMetadata := strings.HasPrefix(filepath.Base(path), "Chart.") || bytes.Contains(text, []byte("apiVersion"))
	return err == nil && isChartMetadata && !LooksLikeManifest(text)
}

// parseAppName returns "" for an entry that is not an app.
func parseAppName(path string, entry fs.DirEntry) (string, error) {
	name, isDir := entry.Name(), entry.IsDir()
	if strings.HasPrefix(name, ".") || IsKustomizationFile(name) || strings.HasSuffix(name, PatchFileSuffix) {
		return "", nil
	}
	if entry.Type()&fs.ModeSymlink != 0 {
		info, err := os.Stat(path)
		if err != nil {
			// Not wrapped, because fs.ErrNotExist means that the apps directory is missing.
			return "", usererror.New("%s is a dangling symlink", path).Hint("correct its target, or remove it")
		}
		isDir = info.IsDir()
	}
	switch extension := filepath.Ext(name); {
	case isDir:
		return name, nil
	case extension == ".yaml", extension == ".yml":
		return strings.TrimSuffix(name, extension), nil
	}
	return "", nil
}

// listMatches returns the apps for which pattern, a path that contains {app}, exists.
func listMatches(pattern string, excluded []string) ([]App, error) {
	before, after, _ := strings.Cut(pattern, appPlaceholder)
	parent, prefix := filepath.Split(before)
	parent = filepath.Clean(parent)
	if !isDirectory(parent) {
		return nil, nil
	}
	if prefix == "" && after == "" {
		return List(parent, excluded...)
	}
	suffix, _, _ := strings.Cut(after, string(filepath.Separator))
	entries, err := os.ReadDir(parent)
	if err != nil {
		return nil, fmt.Errorf("list the apps: %w", err)
	}
	var apps []App
	for _, entry := range entries {
		name, hasPrefix := strings.CutPrefix(entry.Name(), prefix)
		name, hasSuffix := strings.CutSuffix(name, suffix)
		isHidden := strings.HasPrefix(entry.Name(), ".")
		isKustomizeFile := IsKustomizationFile(entry.Name()) || strings.HasSuffix(entry.Name(), PatchFileSuffix)
		if !hasPrefix || !hasSuffix || isHidden || isKustomizeFile {
			continue
		}
		if path := strings.ReplaceAll(pattern, appPlaceholder, name); isDirectory(path) || isFile(path) {
			apps, err = appendApp(apps, App{Name: name, Path: path}, excluded)
			if err != nil {
				return nil, err
			}
		}
	}
	return apps, nil
}
