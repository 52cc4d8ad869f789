package appdir

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
)

// Source is what is built to get an app's manifests.
type Source struct {
	Kind Kind
	// Path is the kustomization's directory, the chart, or the plain directory or file.
	Path string
	// Aggregator is the kustomization in the parent directory of the app's path if it lists the source, or nil.
	Aggregator *Kustomization
	// Values is set for a chart.
	Values Values
}

// Locate returns the app's source. Within a plain directory it selects the tenant's overlay, or a sole
// nested chart or kustomization. It rejects a directory with overlays of which none is the tenant's.
func (r *Repo) Locate(app App) (Source, error) {
	if _, err := r.Resolve(app.Path); err != nil {
		return Source{}, err
	}
	source := Source{Kind: KindPlain, Path: app.Path}
	var err error
	if isDirectory(app.Path) {
		source, err = r.locateInDirectory(app)
		if err != nil {
			return Source{}, err
		}
	}
	if source.Kind == KindPlain && app.usesConfiguredChart(source.Path) {
		return r.newChartSource(app, source.Path, resolvePath(app.baseDir, app.expand(app.helm.Chart)))
	}
	if source.Kind == KindHelm {
		return r.newChartSource(app, app.Path, source.Path)
	}
	if !app.isStandalone {
		source.Aggregator, err = r.findAggregator(app.Path, source.Path)
	}
	return source, err
}

// FormatKey returns a string that is equal for sources with the same build.
func (s Source) FormatKey() string {
	return strings.Join(append([]string{s.Path}, s.Values.Files...), "\x00")
}

func (r *Repo) locateInDirectory(app App) (Source, error) {
	entries, err := os.ReadDir(app.Path)
	if err != nil {
		return Source{}, err
	}
	kind := KindPlain
	hasManifests := false
	hasSubdirectories := false
	for _, entry := range entries {
		hasManifests = hasManifests || HasManifestExtension(entry.Name())
		hasSubdirectories = hasSubdirectories || !entry.Type().IsRegular()
		if IsKustomizationFile(entry.Name()) || entry.Name() == ChartFile {
			kind = DetectKind(app.Path)
		}
	}
	if !hasSubdirectories || kind == KindHelm {
		return Source{Kind: kind, Path: app.Path}, nil
	}
	if app.tenant != "" {
		overlayDirs := []string{
			filepath.Join(app.Path, overlaysDirectory, app.tenant), filepath.Join(app.Path, app.tenant),
		}
		for _, dir := range overlayDirs {
			overlayKind := DetectKind(dir)
			mayBeOverlay := isDirectory(dir) && (overlayKind != KindPlain || !hasManifests)
			if mayBeOverlay && !r.includes(kind, app.Path, dir) {
				return Source{Kind: overlayKind, Path: dir}, nil
			}
		}
	}
	if kind == KindKustomize {
		return Source{Kind: kind, Path: app.Path}, nil
	}
	return r.locateNested(app)
}

// includes reports whether dir is a kustomization that lists base.
func (r *Repo) includes(kind Kind, dir, base string) bool {
	if kind != KindKustomize {
		return false
	}
	kustomization, err := r.ReadKustomization(dir)
	return err == nil && slices.Contains(kustomization.Directories, base)
}

func (r *Repo) locateNested(app App) (Source, error) {
	builds, hasManifests, err := r.listNestedBuilds(app.Path)
	if err != nil {
		return Source{}, err
	}
	var overlays []string
	for _, dir := range builds {
		if r.isOverlay(dir) {
			overlays = append(overlays, dir)
		}
	}
	own := slices.DeleteFunc(slices.Clone(overlays), func(dir string) bool { return filepath.Base(dir) != app.tenant })
	if len(own) == 1 {
		return Source{Kind: KindKustomize, Path: own[0]}, nil
	}
	switch {
	case len(overlays) > 0:
		return Source{}, missingOverlayError{newOverlayChoiceError(app, overlays), overlays}
	case len(builds) == 1 && !hasManifests:
		return Source{Kind: DetectKind(builds[0]), Path: builds[0]}, nil
	}
	return Source{Kind: KindPlain, Path: app.Path}, nil
}

// listNestedBuilds returns the outermost kustomizations and charts below dir, and whether there is a manifest outside
// them.
func (r *Repo) listNestedBuilds(dir string) (builds []string, hasManifests bool, err error) {
	files, subdirectories, err := ListEntries(dir)
	if err != nil {
		return nil, false, err
	}
	for _, subdirectory := range subdirectories {
		if DetectKind(subdirectory) != KindPlain {
			builds = append(builds, subdirectory)
			continue
		}
		nestedBuilds, hasNestedManifests, err := r.listNestedBuilds(subdirectory)
		if err != nil {
			return nil, false, err
		}
		builds = append(builds, nestedBuilds...)
		hasManifests = hasManifests || hasNestedManifests
	}
	return builds, hasManifests || slices.ContainsFunc(files, r.isManifestFile), nil
}

func (r *Repo) isManifestFile(path string) bool {
	const headerSize = 64 << 10
	header, err := r.ReadFile(path, headerSize)
	return err != nil || IsJsonnet(path) || LooksLikeManifest(header)
}

// isOverlay reports whether dir is a kustomization that includes a base outside dir.
func (r *Repo) isOverlay(dir string) bool {
	if DetectKind(dir) != KindKustomize {
		return false
	}
	kustomization, err := r.ReadKustomization(dir)
	return err == nil && kustomization.Fields.Get("kind").Text() != "Component" &&
		slices.ContainsFunc(kustomization.Directories, func(base string) bool { return !Contains(dir, base) })
}

func newOverlayChoiceError(app App, overlays []string) error {
	names := make([]string, 0, len(overlays))
	for _, dir := range overlays[:min(len(overlays), 8)] {
		names = append(names, FormatRelative(app.Path, dir))
	}
	const hint = "create the tenant's overlay, or select an existing one in tiersecret.yaml"
	err := usererror.New("%s has no overlay named %s, only %s", app.Path, app.tenant, strings.Join(names, ", ")).
		Hint("%s, as in %s", hint, app.FormatPathSettings(overlays[0]))
	return suggestion.Attach(err, suggestion.Settings{Path: overlays[0]}, hint)
}

// findAggregator returns the kustomization in the parent directory of appPath if it lists sourcePath or a path below
// it.
func (r *Repo) findAggregator(appPath, sourcePath string) (*Kustomization, error) {
	parent := filepath.Dir(appPath)
	if _, err := r.Resolve(parent); err != nil || parent == appPath || findKustomizationFile(parent) == "" {
		return nil, nil //nolint:nilerr // a directory outside the repository has no aggregator
	}
	kustomization, err := r.ReadKustomization(parent)
	if err != nil || !kustomization.Lists(sourcePath) {
		return nil, err
	}
	return &kustomization, nil
}
