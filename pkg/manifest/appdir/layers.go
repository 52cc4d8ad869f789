package appdir

import (
	"path/filepath"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// maxLayers limits the kustomizations of one build. A base counts once per distinct name prefix and suffix.
const maxLayers = 10000

// Layer is one kustomization of a build, with the settings that it inherits from those that include it.
type Layer struct {
	Kustomization
	// Namespace is the outermost namespace field that applies to the layer's resources. It is null if there is none.
	Namespace *yamledit.Node
	// NamePrefix and NameSuffix are the concatenation of all that apply to the layer's resources.
	NamePrefix, NameSuffix string
}

// ListLayers returns the kustomization in dir, followed by all that it includes, recursively.
// It rejects a cycle, and a base outside the repository.
func (r *Repo) ListLayers(dir string) ([]Layer, error) {
	walk := layerWalk{repo: r, visited: map[[3]string]bool{}}
	err := walk.visit(dir, Layer{}, nil)
	return walk.layers, err
}

type layerWalk struct {
	repo    *Repo
	layers  []Layer
	visited map[[3]string]bool
}

func (w *layerWalk) visit(dir string, parent Layer, ancestors []string) error {
	resolved, err := w.repo.Resolve(dir)
	if err != nil {
		return err
	}
	if slices.Contains(ancestors, resolved) {
		return usererror.New("%s includes %s, which forms a cycle of bases", parent.Path, dir).Hint("remove that entry")
	}
	key := [3]string{resolved, parent.NamePrefix, parent.NameSuffix}
	if w.visited[key] {
		return nil
	}
	w.visited[key] = true
	if len(w.layers) == maxLayers {
		return usererror.New("%s includes more than %d kustomizations", w.layers[0].Path, maxLayers).
			Hint("split the app")
	}
	kustomization, err := w.repo.ReadKustomization(dir)
	if err != nil {
		return err
	}
	layer := NewLayer(kustomization, parent)
	w.layers = append(w.layers, layer)
	for _, base := range slices.Concat(layer.Directories, layer.PluginDirectories) {
		if err := w.visit(base, layer, append(slices.Clip(ancestors), resolved)); err != nil {
			return err
		}
	}
	return nil
}

// NewLayer returns the layer of a kustomization that parent includes. parent is the zero value for the top of a build.
func NewLayer(kustomization Kustomization, parent Layer) Layer {
	layer := Layer{
		Kustomization: kustomization, Namespace: parent.Namespace,
		NamePrefix: parent.NamePrefix + kustomization.Fields.Get("namePrefix").Text(),
		NameSuffix: kustomization.Fields.Get("nameSuffix").Text() + parent.NameSuffix,
	}
	if layer.Namespace == nil || layer.Namespace.Text() == "" {
		layer.Namespace = kustomization.Fields.Get("namespace")
	}
	return layer
}

// Dir returns the directory of the kustomization file.
func (k Kustomization) Dir() string { return filepath.Dir(k.Path) }
