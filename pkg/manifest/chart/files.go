package chart

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Write creates a copy of the chart in directory, with each subchart in charts/.
func (c *Chart) Write(directory string) error {
	writeFile := func(name string, data []byte) error {
		destination := filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(destination), 0o700); err != nil {
			return err
		}
		return os.WriteFile(destination, data, 0o600)
	}
	isCopied := func(name string) bool {
		return !slices.Contains([]string{".git", chartsDirectory, templatesDirectory}, name)
	}
	if err := walkFiles(c.Directory, isCopied, writeFile); err != nil {
		return err
	}
	for name, text := range c.Templates {
		if err := writeFile(name, text); err != nil {
			return err
		}
	}
	for index, subchart := range c.Subcharts {
		// helm takes a subchart's name from its metadata.
		name := fmt.Sprintf("%s/subchart-%d", chartsDirectory, index)
		var err error
		if subchart.Directory == "" {
			err = writeFile(name+archiveExtension, subchart.archive)
		} else {
			err = subchart.Write(filepath.Join(directory, name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// walkFiles calls visit with each regular file below root, and its relative path with forward slashes. It follows
// symlinks, as helm does, and skips the files and directories for which isIncluded is false.
func walkFiles(root string, isIncluded func(name string) bool, visit func(name string, data []byte) error) error {
	var walk func(name string, ancestors []fs.FileInfo) error
	walk = func(name string, ancestors []fs.FileInfo) error {
		location := filepath.Join(root, name)
		info, err := os.Stat(location)
		switch {
		case err != nil:
			return err
		case info.Mode().IsRegular():
			data, err := os.ReadFile(location)
			if err != nil {
				return err
			}
			return visit(name, data)
		case !info.IsDir():
			return nil
		case slices.ContainsFunc(ancestors, func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }):
			return usererror.New("%s is a symlink to a directory that contains it", location).Hint("remove it")
		}
		entries, err := os.ReadDir(location)
		for _, entry := range entries {
			if child := path.Join(name, entry.Name()); err == nil && isIncluded(child) {
				err = walk(child, append(slices.Clip(ancestors), info))
			}
		}
		return err
	}
	return walk("", nil)
}
