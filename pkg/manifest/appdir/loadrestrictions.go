package appdir

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// ReadsOutsideLayers reports whether a kustomization names a file outside its own directory, which kustomize rejects
// with its default load restrictions.
func (r *Repo) ReadsOutsideLayers(layers []Layer) bool {
	return slices.ContainsFunc(layers, func(layer Layer) bool {
		dir, _ := r.Resolve(layer.Dir()) // ListLayers has resolved it
		return slices.ContainsFunc(r.listNamedFiles(layer), func(path string) bool {
			resolved, err := r.Resolve(path)
			return err == nil && !Contains(dir, resolved)
		})
	})
}

// ConfinesBuild reports whether a build of layers reads no local file outside the repository, even without load
// restrictions. That is unknown if it has a remote resource, or a plugin configuration that is not a plain file.
func (r *Repo) ConfinesBuild(layers []Layer) bool {
	return !slices.ContainsFunc(layers, func(layer Layer) bool {
		settings, isComplete := r.readAllSettings(layer)
		escapes := func(reference string) bool { return r.escapesRoot(layer.Dir(), reference) }
		return !isComplete || slices.ContainsFunc(listReferences(settings), escapes)
	})
}

// readAllSettings returns the layer's fields and plugin configurations, and whether those are all that can name a file.
func (r *Repo) readAllSettings(layer Layer) (settings []*yamledit.Node, isComplete bool) {
	settings = []*yamledit.Node{layer.Fields}
	isComplete = layer.hasOnlyLocalEntries && len(layer.PluginDirectories) == 0
	for _, path := range layer.PluginFiles {
		documents := r.parseOrSkip(path)
		settings = append(settings, documents...)
		isComplete = isComplete && len(documents) > 0
	}
	return settings, isComplete
}

// escapesRoot reports whether reference, in a file of dir, can denote a file outside the repository. A path that
// ascends above the root need not exist, because it denotes another file in a temporary copy.
func (r *Repo) escapesRoot(dir, reference string) bool {
	path, err := Join(dir, reference)
	if err != nil {
		return true
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		if _, err := r.Resolve(path); err != nil {
			return true
		}
	}
	resolvedDir, _ := r.Resolve(dir) // ListLayers has resolved it
	return !filepath.IsAbs(reference) &&
		!filepath.IsLocal(filepath.Join(FormatRelative(r.root, resolvedDir), reference))
}
