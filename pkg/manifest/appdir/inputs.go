package appdir

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

const defaultChartHome = "charts"

// ListInputs returns the files and chart directories that a build of layers reads. Kustomize accepts
// paths in many fields, so every scalar that names a file of the repository counts as one.
func (r *Repo) ListInputs(layers []Layer) []string {
	var inputs []string
	for _, layer := range layers {
		inputs = append(append(inputs, layer.Path), r.listNamedFiles(layer)...)
	}
	isMissing := func(home string) bool { return !isDirectory(home) }
	return append(inputs, slices.DeleteFunc(r.ListChartHomes(layers), isMissing)...)
}

// ListChartHomes returns the directories in which kustomize looks for the Helm charts of layers, and into which it
// downloads them. They may not exist.
func (r *Repo) ListChartHomes(layers []Layer) []string {
	var homes []string
	for _, layer := range layers {
		var settings []*yamledit.Node
		if len(layer.Fields.Get("helmCharts").Items()) > 0 {
			settings = append(settings, layer.Fields.Get("helmGlobals"))
		}
		settings = append(settings, layer.Fields.Get("helmChartInflationGenerator").Items()...)
		for _, plugin := range r.listPluginConfigs(layer) {
			if plugin.Get("kind").Is("HelmChartInflationGenerator") {
				settings = append(settings, plugin)
			}
		}
		for _, setting := range settings {
			home, err := Join(layer.Dir(), cmp.Or(setting.Get("chartHome").Text(), defaultChartHome))
			if err == nil {
				homes = append(homes, home)
			}
		}
	}
	return homes
}

// listNamedFiles returns the existing files that the layer's settings name with a relative path.
func (r *Repo) listNamedFiles(layer Layer) []string {
	var files []string
	for _, reference := range listReferences(append(r.listPluginConfigs(layer), layer.Fields)) {
		path, err := Join(layer.Dir(), reference)
		if err == nil && !filepath.IsAbs(reference) && isFile(path) {
			files = append(files, path)
		}
	}
	return files
}

// listReferences returns the scalars below nodes that can be paths. A generator's file is PATH or KEY=PATH.
func listReferences(nodes []*yamledit.Node) []string {
	var references []string
	for _, node := range nodes {
		if text := node.Text(); text != "" && !strings.Contains(text, "\n") {
			references = append(references, text)
			if _, path, hasKey := strings.Cut(text, "="); hasKey {
				references = append(references, path)
			}
		}
		references = append(references, listReferences(node.Children())...)
	}
	return references
}

// listPluginConfigs returns the configurations of the layer's generators, transformers and validators: those that are
// inline, in files, or resources of a kustomization. It omits tiersecret's own files, which name no file.
func (r *Repo) listPluginConfigs(layer Layer) []*yamledit.Node {
	configs := listInlinePluginConfigs(layer)
	paths := slices.Clone(layer.PluginFiles)
	for _, dir := range layer.PluginDirectories {
		pluginLayers, _ := r.ListLayers(dir) // the caller has listed them as a part of the build
		for _, pluginLayer := range pluginLayers {
			paths = append(paths, pluginLayer.Files...)
		}
	}
	for _, path := range paths {
		if !strings.HasSuffix(path, PatchFileSuffix) {
			configs = append(configs, r.parseOrSkip(path)...)
		}
	}
	return configs
}

func listInlinePluginConfigs(layer Layer) []*yamledit.Node {
	var configs []*yamledit.Node
	for _, list := range listPluginFields() {
		for _, entry := range layer.Fields.Get(list).Items() {
			if !strings.Contains(entry.Text(), ":") { // it is a path
				continue
			}
			if file, err := yamledit.Parse(layer.Path, []byte(entry.Text())); err == nil {
				configs = append(configs, file.Documents()...)
			}
		}
	}
	return configs
}

// parseOrSkip returns no documents for an invalid file, which the build reports.
func (r *Repo) parseOrSkip(path string) []*yamledit.Node {
	data, err := r.ReadFile(path, yamledit.MaxSize)
	if err != nil {
		return nil
	}
	file, err := yamledit.Parse(path, data)
	if err != nil {
		return nil
	}
	return file.Documents()
}
