package render

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/tempdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// batchAnnotation marks each object of a batch with the index of its kustomization.
const batchAnnotation = "tiersecret/batch-index"

// IsBatchable reports whether a kustomization, of which layers are the parts, can be a base in BuildBatch. It cannot
// if it has a setting that applies to the whole process, or only to the outermost kustomization.
func IsBatchable(layers []appdir.Layer) bool {
	return !slices.ContainsFunc(layers, func(layer appdir.Layer) bool {
		hasField := func(name string) bool { return layer.Fields.Get(name).Exists() }
		return layer.IsIncomplete ||
			slices.ContainsFunc([]string{"openapi", "vars", "sortOptions", "buildMetadata"}, hasField)
	})
}

// BuildBatch builds the kustomizations in dirs, which must be resolved, in one process, and returns their manifests at
// the same indexes. It fails if one of them does, or if two have the same object. Each object has an additional
// annotation, so the result can be compared with that of another batch, but must not be deployed.
func (b *Builder) BuildBatch(ctx context.Context, repo *appdir.Repo, dirs, flags []string) ([]Manifests, error) {
	b.semaphore <- struct{}{}
	defer func() { <-b.semaphore }()
	root, err := tempdir.Create()
	if err != nil {
		return nil, err
	}
	defer root.Remove()
	if err := writeBatch(root.Path, dirs); err != nil {
		return nil, err
	}
	all, err := runKustomize(ctx, root.Path, flags)
	if err != nil {
		return nil, err
	}
	batch := make([]Manifests, len(dirs))
	for _, object := range all.documents {
		index, err := object.readBatchIndex(len(dirs))
		if err != nil {
			return nil, err
		}
		batch[index].add([]document{object})
	}
	for index, dir := range dirs {
		layers, err := repo.ListLayers(dir)
		if err != nil {
			return nil, err
		}
		batch[index].setAliases(layers, Options{})
	}
	return batch, nil
}

// writeBatch writes a kustomization that includes each of dirs through one that adds batchAnnotation.
func writeBatch(root string, dirs []string) error {
	const marker = "{apiVersion: builtin, kind: AnnotationsTransformer, metadata: {name: batch}, " +
		"annotations: {%s: %q}, fieldSpecs: [{path: metadata/annotations, create: true}]}"
	var names []string
	for index, dir := range dirs {
		name := strconv.Itoa(index)
		wrapper := filepath.Join(root, name)
		err := writeKustomization(wrapper, kustomization{
			Resources:    []string{appdir.FormatRelative(wrapper, dir)},
			Transformers: []string{fmt.Sprintf(marker, batchAnnotation, name)},
		})
		if err != nil {
			return err
		}
		names = append(names, name)
	}
	return writeKustomization(root, kustomization{Resources: names})
}

type kustomization struct {
	Resources    []string `json:"resources"`
	Transformers []string `json:"transformers,omitempty"`
}

func writeKustomization(dir string, content kustomization) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "kustomization.yaml"), data, 0o600)
}

func (d document) readBatchIndex(count int) (int, error) {
	root, err := d.getRoot()
	if err != nil {
		return 0, err
	}
	index, err := strconv.Atoi(root.GetPath("metadata", "annotations", batchAnnotation).Text())
	if err != nil || index < 0 || index >= count {
		return 0, fmt.Errorf("%s: the object lacks a valid annotation %s", root.Position(), batchAnnotation)
	}
	return index, nil
}
