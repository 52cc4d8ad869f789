package appdir

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
)

const (
	overlaysDirectory = "overlays"
	baseDirectory     = "base"
)

// overlayState is what an app's directory has for one tenant.
type overlayState int

const (
	overlayUnused         overlayState = iota // the app is not laid out as a base with overlays
	overlayPresent                            // it has the tenant's overlay
	overlayMissing                            // it lacks that
	overlayOtherNamespace                     // it lacks that, and each overlay sets another namespace
)

// omitAppsWithoutOverlay deletes from paths each app that has overlays, but none for the tenant.
//
// Overlays can also be named after something else, such as a stage, and omitting their app would skip it silently. So
// another app must have an overlay with the tenant's name, or each of the app's overlays must set another namespace.
// Any other app stays, and Locate rejects it. So does a tenant's last app.
func (l Layout) omitAppsWithoutOverlay(paths map[string]string) {
	states := map[string]overlayState{}
	for name, path := range paths {
		states[name] = l.readOverlayState(l.newApp(name, path))
	}
	namesOverlaysByTenant := slices.Contains(slices.Collect(maps.Values(states)), overlayPresent)
	maps.DeleteFunc(states, func(_ string, state overlayState) bool {
		return state != overlayOtherNamespace && (state != overlayMissing || !namesOverlaysByTenant)
	})
	if len(states) < len(paths) {
		maps.DeleteFunc(paths, func(name, _ string) bool { return states[name] != overlayUnused })
	}
}

func (l Layout) readOverlayState(app App) overlayState {
	base := filepath.Join(app.Path, baseDirectory)
	switch {
	case l.Tenant == "" || !isDirectory(base) && !isDirectory(filepath.Join(app.Path, overlaysDirectory)):
		return overlayUnused
	case isDirectory(filepath.Join(app.Path, overlaysDirectory, l.Tenant)):
		return overlayPresent
	}
	// The repository's root is not known here. Nothing that is read outside it is printed, and Locate rejects it.
	repo, err := OpenRepo(filepath.VolumeName(app.Path) + string(filepath.Separator))
	if err != nil {
		return overlayUnused
	}
	source, err := repo.locateInDirectory(app)
	missing, isMissing := errors.AsType[missingOverlayError](err)
	switch {
	case isMissing && !slices.ContainsFunc(missing.overlays, func(dir string) bool { return l.mayDeploy(repo, dir) }):
		return overlayOtherNamespace
	case isMissing:
		return overlayMissing
	case source.Path != app.Path && filepath.Base(source.Path) == l.Tenant:
		return overlayPresent
	default:
		return overlayUnused
	}
}

// mayDeploy reports whether the overlay in dir sets the tenant's namespace, or none.
func (l Layout) mayDeploy(repo *Repo, dir string) bool {
	kustomization, _ := repo.ReadKustomization(dir) // isOverlay has read it
	namespace := kustomization.Fields.Get("namespace").Text()
	return namespace == "" || namespace == l.Namespace
}

// missingOverlayError is the error for an app with overlays, of which none is the tenant's.
type missingOverlayError struct {
	error

	overlays []string
}

func (e missingOverlayError) Unwrap() error { return e.error }
