package stamp

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// errSharedFile is wrapped by the error for a file that another tenant's or another app's build includes.
var errSharedFile = errors.New("is shared")

// checkTargetsUnshared rejects a plain app whose target is in a file that it shares through a symlink. It applies
// even if nothing changes, because the app would run with the injection of whichever app last edited the file.
func (p *appPlan) checkTargetsUnshared() error {
	if p.source.Kind != appdir.KindPlain || p.app.IsExcluded {
		return nil
	}
	targets, _ := p.request.ListTargets(p.scan.inventory) // an app without config needs no unambiguous target
	for _, manifest := range p.scan.manifests {
		if slices.ContainsFunc(targets, func(w workload.Workload) bool { return w.Object.File() == manifest.parsed }) {
			if err := p.checkUnshared(manifest.path, manifest.resolvedPath, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnshared rejects a path outside the app's source, and one that another app or tenant reaches through a symlink.
// Symlinks to a path inside the source are searched only with searchesAll, because that requires the index.
func (p *appPlan) checkUnshared(path, resolved string, searchesAll bool) error {
	parent, err := p.repo.Resolve(filepath.Dir(p.source.Path))
	if err != nil { // the source is the top of the repository
		return nil //nolint:nilerr // every file is inside it
	}
	ownPath := filepath.Join(parent, filepath.Base(p.source.Path))
	isInside := appdir.Contains(ownPath, resolved)
	switch {
	case isInside && !searchesAll:
		return nil
	case !isInside && !appdir.Contains(p.source.Path, path):
		return usererror.New("%s %w: it is a base outside %s", path, errSharedFile, p.source.Path).
			Hint("remove the injection of %s from it", p.app.Name)
	}
	index, err := p.getIndex()
	if err != nil {
		return err
	}
	other := index.FindSymlink(resolved, ownPath)
	if name := p.findOtherApp(resolved); !isInside && name != "" {
		other = "the app " + name
	}
	if other == "" {
		return nil
	}
	return usererror.New("%s %w with %s through a symlink", path, errSharedFile, other).
		Hint("give %s its own copy, or %s", p.app.Name, usePluginHint)
}

// findOtherApp returns an app with a different path that contains one of resolvedPaths, or "".
func (p *appPlan) findOtherApp(resolvedPaths ...string) string {
	paths := p.app.ListOtherAppPaths()
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if paths[name] == p.app.Path {
			continue
		}
		dir, err := p.repo.Resolve(paths[name])
		isInDirectory := func(path string) bool { return appdir.Contains(dir, path) }
		if err == nil && slices.ContainsFunc(resolvedPaths, isInDirectory) {
			return name
		}
	}
	return ""
}

// addBuilds records the kustomizations that include a file or directory that is about
// to change. It returns an error that wraps errSharedFile if one is not the app's own.
func (p *appPlan) addBuilds(path, resolved string) error {
	if appdir.Contains(p.source.Path, path) || p.method != methodPatch {
		if err := p.checkUnshared(path, resolved, p.edit.Observed.Injection.Secret == ""); err != nil {
			return err
		}
	}
	index, err := p.getIndex()
	if err != nil {
		return err
	}
	sourcePath, err := p.repo.Resolve(p.source.Path)
	if err != nil {
		return err
	}
	if p.source.Kind == appdir.KindKustomize {
		p.addBuild(sourcePath)
	}
	for _, includer := range index.FindIncluders(resolved) {
		// A kustomization below a plain directory is part of the app. One below the app's own kustomization is a
		// separate build.
		top := includer.Chain[0]
		isInSource := top == sourcePath || p.source.Kind == appdir.KindPlain && appdir.Contains(sourcePath, top)
		if !isInSource && !p.isOwnIncluder(includer, sourcePath, resolved) {
			return p.newIncludedError(path, top)
		}
		p.addBuild(top)
	}
	return nil
}

func (p *appPlan) newIncludedError(path, includer string) error {
	relative := appdir.FormatRelative(p.repo.Root(), includer)
	selection := fmt.Sprintf("give %s its own overlay and select that", p.request.Tenant)
	alternative := fmt.Sprintf("if %s deploys only this tenant, set its namespace to %s", relative, p.request.Namespace)
	if other := p.findOtherApp(includer); other != "" {
		alternative = fmt.Sprintf(
			"if %s and %s are both deployed, move the shared files into a base that both include", p.app.Name, other,
		)
	}
	err := usererror.New("%s %w: the kustomization in %s includes it", path, errSharedFile, relative).
		Hint("%s, as in %s; %s", selection, p.app.FormatPathSettings(includer), alternative)
	return suggestion.Attach(err, suggestion.Settings{Path: includer}, selection+" with appPath; "+alternative)
}

func (p *appPlan) addBuild(dir string) {
	if !slices.ContainsFunc(p.builds, func(source appdir.Source) bool { return source.Path == dir }) {
		p.builds = append(p.builds, appdir.Source{Kind: appdir.KindKustomize, Path: dir})
	}
}

// isOwnIncluder reports whether a kustomization outside the app deploys the app for this tenant, such as a list of all
// its apps. It does if it sets the tenant's namespace or, if it sets none, if it is above the app or has the tenant's
// name in its path.
func (p *appPlan) isOwnIncluder(includer appdir.Includer, sourcePath, editedPath string) bool {
	bypassesSource := p.source.Kind == appdir.KindKustomize && appdir.Contains(sourcePath, editedPath) &&
		!slices.Contains(append(includer.Chain, editedPath), sourcePath)
	top := includer.Chain[0]
	switch {
	case bypassesSource || p.findOtherApp(includer.Chain...) != "":
		return false
	case includer.Namespace != "":
		return includer.Namespace == p.request.Namespace
	}
	return appdir.Contains(top, sourcePath) || p.edit.Observed.Injection.Secret != "" && p.method != methodPatch ||
		slices.Contains(strings.Split(appdir.FormatRelative(p.repo.Root(), top), "/"), p.request.Tenant)
}
