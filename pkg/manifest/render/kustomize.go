package render

import (
	"context"
	"os/exec"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

func buildKustomization(ctx context.Context, repo *appdir.Repo, dir string, opts Options) (Manifests, error) {
	// Kustomize confines the files of each kustomization, but accepts a base outside the repository.
	layers, err := repo.ListLayers(dir)
	if err != nil {
		return Manifests{}, err
	}
	if err := editKustomization(ctx, program{name: "kustomize", dir: dir}, opts); err != nil {
		return Manifests{}, err
	}
	flags := opts.KustomizeFlags
	if hasFlag(flags, enableHelmFlag) {
		flags = slices.Concat(flags, formatCapabilityFlags("--helm-", opts))
	}
	var manifests Manifests
	if !opts.IsTemporary && len(repo.ListChartHomes(layers)) > 0 {
		manifests, err = runKustomizeInCopy(ctx, repo, layers, flags)
	} else {
		manifests, err = runKustomize(ctx, dir, flags)
	}
	manifests.setAliases(layers, opts)
	return manifests, err
}

// runKustomizeInCopy builds a temporary copy of layers, because kustomize downloads each remote chart into a directory
// beside the kustomization.
func runKustomizeInCopy(
	ctx context.Context,
	repo *appdir.Repo,
	layers []appdir.Layer,
	flags []string,
) (Manifests, error) {
	scratch, err := NewScratchCopy(repo)
	if err != nil {
		return Manifests{}, err
	}
	defer scratch.Remove()
	if _, err := scratch.AddAll(repo.ListInputs(layers)); err != nil {
		return Manifests{}, err
	}
	dir, err := repo.Resolve(layers[0].Dir())
	if err != nil {
		return Manifests{}, err
	}
	manifests, err := runKustomize(ctx, scratch.ConvertPath(dir), flags)
	return manifests, scratch.TranslateError(err)
}

// runKustomize builds dir with kustomize or, if only that is installed, with kubectl.
func runKustomize(ctx context.Context, dir string, flags []string) (Manifests, error) {
	kustomize, command := program{name: "kustomize", dir: dir}, "build"
	if !isInstalled("kustomize") && isInstalled("kubectl") {
		kustomize.name, command = "kubectl", "kustomize"
	}
	return kustomize.build(ctx, append([]string{command, "."}, flags...)...)
}

func (m *Manifests) setAliases(layers []appdir.Layer, opts Options) {
	for i, w := range m.inventory.Workloads {
		m.inventory.Workloads[i].Alias = trimAffixes(w.Name, layers, opts)
	}
}

func editKustomization(ctx context.Context, kustomize program, opts Options) error {
	for _, setting := range []struct {
		field  string
		values []string
	}{
		{"nameprefix", []string{opts.NamePrefix}},
		{"namesuffix", []string{opts.NameSuffix}},
		{"image", opts.Images},
	} {
		if len(setting.values) == 0 || setting.values[0] == "" {
			continue
		}
		_, err := kustomize.run(ctx, append([]string{"edit", "set", setting.field, "--"}, setting.values...)...)
		if err != nil {
			return err
		}
	}
	return nil
}

func isInstalled(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

// trimAffixes returns a built name without the longest name prefix and suffix that a layer can have added.
func trimAffixes(name string, layers []appdir.Layer, opts Options) string {
	shortest := name
	for _, layer := range layers {
		prefix, suffix := layer.NamePrefix, layer.NameSuffix
		if opts.NamePrefix != "" {
			prefix = opts.NamePrefix + strings.TrimPrefix(prefix, layers[0].NamePrefix)
		}
		if opts.NameSuffix != "" {
			suffix = strings.TrimSuffix(suffix, layers[0].NameSuffix) + opts.NameSuffix
		}
		trimmed, hasPrefix := strings.CutPrefix(name, prefix)
		trimmed, hasSuffix := strings.CutSuffix(trimmed, suffix)
		if hasPrefix && hasSuffix && len(trimmed) < len(shortest) {
			shortest = trimmed
		}
	}
	return shortest
}
