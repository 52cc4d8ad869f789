package appdir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// Kustomization is a parsed kustomization file, with the local paths that it includes.
type Kustomization struct {
	// Path is the file, and Fields its content.
	Path   string
	Fields *yamledit.Node
	// Files and Directories are its resources and components in the repository.
	Files, Directories []string
	// PluginFiles and PluginDirectories are its generators, transformers and validators.
	PluginFiles, PluginDirectories []string
	// IsIncomplete is true if a build has resources besides Files and Directories: remote ones, charts or generated
	// ones.
	IsIncomplete bool

	// hasOnlyLocalEntries reports that each resource and plugin is a file or a directory of the repository.
	hasOnlyLocalEntries bool
}

// HasPatches reports whether the kustomization has a field that can modify a pod template's env or annotations.
func (k Kustomization) HasPatches() bool {
	return k.hasEntries(
		"patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers", "components",
	)
}

func (k Kustomization) hasEntries(lists ...string) bool {
	return slices.ContainsFunc(lists, func(list string) bool { return len(k.Fields.Get(list).Items()) > 0 })
}

func listPluginFields() []string { return []string{"generators", "transformers", "validators"} }

// Lists reports whether path, or a path below it, is one of the kustomization's resources.
func (k Kustomization) Lists(path string) bool {
	prefix := path + string(filepath.Separator)
	isListed := func(entry string) bool { return entry == path || strings.HasPrefix(entry, prefix) }
	return slices.ContainsFunc(k.Files, isListed) || slices.ContainsFunc(k.Directories, isListed)
}

func listKustomizationNames() []string {
	return []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}
}

// IsKustomizationFile reports whether path has one of the file names that kustomize reads.
func IsKustomizationFile(path string) bool {
	return slices.Contains(listKustomizationNames(), filepath.Base(path))
}

func findKustomizationFile(dir string) string {
	for _, name := range listKustomizationNames() {
		if path := filepath.Join(dir, name); isFile(path) {
			return path
		}
	}
	return ""
}

// ReadKustomization parses the kustomization in dir. It rejects one that includes a path outside the repository.
func (r *Repo) ReadKustomization(dir string) (Kustomization, error) {
	return r.kustomizations.Get(dir, func() (Kustomization, error) { return r.parseKustomization(dir) })
}

func (r *Repo) parseKustomization(dir string) (Kustomization, error) {
	path := findKustomizationFile(dir)
	if path == "" {
		return Kustomization{}, usererror.New("%s is used as a base, but has no kustomization.yaml", dir).
			Hint("add one, or list the directory's files")
	}
	data, err := r.ReadFile(path, yamledit.MaxSize)
	if err != nil {
		return Kustomization{}, err
	}
	file, err := yamledit.Parse(path, data)
	if err != nil {
		return Kustomization{}, err
	}
	if len(file.Documents()) == 0 {
		return Kustomization{}, usererror.New("%s is empty", path).Hint("list the resources in it, or remove it")
	}
	k := Kustomization{Path: path, Fields: file.Documents()[0]}
	var hasRemote, hasOtherPlugins bool
	k.Files, k.Directories, hasRemote, err = r.classifyEntries(dir, k.Fields, "resources", "bases", "components")
	if err != nil {
		return Kustomization{}, err
	}
	k.PluginFiles, k.PluginDirectories, hasOtherPlugins, err = r.classifyEntries(dir, k.Fields, listPluginFields()...)
	if err != nil {
		return Kustomization{}, err
	}
	k.hasOnlyLocalEntries = !hasRemote && !hasOtherPlugins
	k.IsIncomplete = hasRemote || k.hasEntries("helmCharts", "helmChartInflationGenerator", "generators")
	return k, nil
}

// classifyEntries partitions the entries of the named lists. An entry that is not on disk is remote, or an error that
// kustomize reports.
func (r *Repo) classifyEntries(
	dir string,
	fields *yamledit.Node,
	lists ...string,
) (files, directories []string, hasRemote bool, err error) {
	for _, list := range lists {
		for _, entry := range fields.Get(list).Items() {
			if strings.HasPrefix(strings.TrimPrefix(strings.ToLower(entry.Text()), "git::"), "file://") {
				return nil, nil, false, usererror.New("%s: a file:// URL can refer to a path outside the repository", entry.Position()).
					Hint("use a relative path")
			}
			path, err := Join(dir, entry.Text())
			if err != nil {
				return nil, nil, false, err
			}
			info, err := os.Stat(path)
			if err != nil {
				hasRemote = true
				continue
			}
			if _, err := r.Resolve(path); err != nil {
				return nil, nil, false, err
			}
			if info.IsDir() {
				directories = append(directories, path)
			} else {
				files = append(files, path)
			}
		}
	}
	return files, directories, hasRemote, nil
}

// Join returns the path that reference denotes in a file of dir. As in kustomize
// and helm, ".." is evaluated after the symlinks in dir are resolved.
func Join(dir, reference string) (string, error) {
	reference = filepath.FromSlash(reference)
	if filepath.IsAbs(reference) {
		return reference, nil
	}
	if filepath.IsLocal(reference) {
		return filepath.Join(dir, reference), nil
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return filepath.Join(resolved, reference), err
}
