package stamp

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

const usePluginHint = "deliver the hash with the Argo CD plugin (apply --argocd) or with render, which inject the built manifests"

// scanResult is the content of a plain or Kustomize source, read without a build.
type scanResult struct {
	repo      *appdir.Repo
	inventory workload.Inventory
	// manifests are the files that contain a workload, in the order in which they were read.
	manifests []manifest
	layers    []appdir.Layer
	// incompleteErr is the first reason why a build may have workloads that inventory lacks.
	incompleteErr error
	// syntaxErr is the error of the first file that was skipped because it is neither YAML nor a manifest.
	syntaxErr error
	visited   map[string]bool
	budget    yamledit.MemoryBudget
}

type manifest struct {
	// path is how the app reaches the file.
	path, resolvedPath string
	data               []byte
	parsed             *yamledit.File
}

// ListWorkloads returns the workloads in the files of a plain or Kustomize source, without a build.
func ListWorkloads(repo *appdir.Repo, source appdir.Source) ([]workload.Workload, error) {
	scan, err := scanSource(repo, source)
	if err != nil {
		return nil, err
	}
	return scan.inventory.Workloads, nil
}

func scanSource(repo *appdir.Repo, source appdir.Source) (*scanResult, error) {
	info, err := os.Stat(source.Path)
	if err != nil {
		return nil, err
	}
	scan := &scanResult{repo: repo, visited: map[string]bool{}}
	if info.IsDir() {
		err = scan.addDirectory(source.Path)
	} else {
		err = scan.addFile(source.Path, nil)
	}
	if source.Aggregator != nil {
		if namespace := source.Aggregator.Fields.Get("namespace"); namespace.Text() != "" {
			for i := range scan.inventory.Workloads {
				scan.inventory.Workloads[i].Namespace = namespace
			}
		}
	}
	return scan, err
}

// addDirectory recurses even if the Application may not, because a missed workload would never roll out.
func (s *scanResult) addDirectory(dir string) error {
	switch appdir.DetectKind(dir) {
	case appdir.KindKustomize:
		return s.addKustomization(dir)
	case appdir.KindHelm:
		s.incompleteErr = cmp.Or(
			s.incompleteErr,
			usererror.New("%s is a Helm chart inside a directory of other manifests", dir).
				Hint("select the chart with appPath or appOverrides, or %s", usePluginHint),
		)
		return nil
	default:
		return s.addPlainDirectory(dir)
	}
}

func (s *scanResult) addPlainDirectory(dir string) error {
	files, subdirectories, err := appdir.ListEntries(dir)
	if err != nil {
		return err
	}
	for _, path := range files {
		if appdir.IsJsonnet(path) {
			s.incompleteErr = cmp.Or(
				s.incompleteErr,
				usererror.New("%s is Jsonnet, which stamp cannot edit", path).Hint("pipe its output into render -f -"),
			)
		} else if err := s.addFile(path, nil); err != nil {
			return err
		}
	}
	for _, path := range subdirectories {
		if err := s.addDirectory(path); err != nil {
			return err
		}
	}
	return nil
}

// addKustomization reads only resources, so that a patch is never mistaken for a workload.
func (s *scanResult) addKustomization(dir string) error {
	layers, err := s.repo.ListLayers(dir)
	if err != nil {
		return err
	}
	s.layers = append(s.layers, layers...)
	for _, layer := range layers {
		if layer.IsIncomplete {
			s.incompleteErr = cmp.Or(
				s.incompleteErr,
				usererror.New("%s includes resources that are not files of the repository", layer.Path).
					Hint("select its directory with appPath or appOverrides, or %s", usePluginHint),
			)
		}
		for _, path := range layer.Files {
			if err := s.addFile(path, &layer); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFile reads a resource of layer, or a file of a plain directory if layer is nil.
func (s *scanResult) addFile(path string, layer *appdir.Layer) error {
	resolved, err := s.repo.Resolve(path)
	if err != nil || s.visited[resolved] {
		return err
	}
	s.visited[resolved] = true
	data, err := s.repo.ReadFile(path, yamledit.MaxSize)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(appdir.NewTextReader(bytes.NewReader(data)))
	if err != nil || layer == nil && appdir.IsSkipped(text) {
		return err
	}
	parsed, err := yamledit.Parse(path, data)
	if errors.Is(err, yamledit.ErrSyntax) && !appdir.LooksLikeManifest(text) {
		s.syntaxErr = cmp.Or(s.syntaxErr, err)
		return nil
	} else if err != nil {
		return err
	}
	inventory := workload.NewInventory(parsed.Documents()...)
	for i := range inventory.Workloads {
		applyLayer(&inventory.Workloads[i], layer)
	}
	s.inventory.Merge(inventory)
	if len(inventory.Workloads) == 0 {
		return nil
	}
	s.manifests = append(s.manifests, manifest{path: path, resolvedPath: resolved, data: data, parsed: parsed})
	return s.budget.Add(parsed)
}

func applyLayer(w *workload.Workload, layer *appdir.Layer) {
	w.Alias = w.Name
	if layer == nil {
		return
	}
	w.Alias = layer.NamePrefix + w.Name + layer.NameSuffix
	if layer.Namespace.Text() != "" {
		w.Namespace = layer.Namespace
	}
}

// hasPatches reports whether a kustomization of the source can modify what its files contain.
func (s *scanResult) hasPatches() bool {
	return slices.ContainsFunc(s.layers, func(layer appdir.Layer) bool { return layer.HasPatches() })
}

// listBuiltWorkloads returns the workloads under the names that they have in the source's build.
func (s *scanResult) listBuiltWorkloads() []workload.Workload {
	workloads := slices.Clone(s.inventory.Workloads)
	for i := range workloads {
		workloads[i].Name = workloads[i].Alias
	}
	return workloads
}
