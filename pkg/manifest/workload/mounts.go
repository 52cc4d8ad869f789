package workload

import (
	"path"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const moveMountHint = "choose another path in tiersecret.yaml, or change the container's own mount"

func (w Workload) getVolumes() *yamledit.Node { return w.template.GetPath("spec", "volumes") }

// newMountEntry uses subPath, so that the mount hides nothing else in its directory.
func newMountEntry(mountPath string) yamledit.Map {
	return yamledit.Map{
		{Name: "name", Value: yamledit.Text(naming.VolumeName)},
		{Name: "mountPath", Value: yamledit.Text(mountPath)},
		{Name: "subPath", Value: yamledit.Text(naming.FormatFileKey(mountPath))},
		{Name: "readOnly", Value: yamledit.Bool(true)},
	}
}

func (r Request) listDesiredVolumes() []yamledit.Map {
	if len(r.Projection.ListMountPaths()) == 0 {
		return nil
	}
	return []yamledit.Map{{
		{Name: "name", Value: yamledit.Text(naming.VolumeName)},
		{Name: "secret", Value: yamledit.Map{{Name: "secretName", Value: yamledit.Text(r.Secret)}}},
	}}
}

// setVolume adds the edits after which the pod has the volume if, and only if, the app mounts anything.
func (p podInjection) setVolume(change *Change) error {
	volumes := p.workload.getVolumes()
	desired := p.request.listDesiredVolumes()
	var existing []*yamledit.Node
	if p.hasOwnVolume() {
		existing = append(existing, p.volume)
	}
	if named := filterByName(volumes.Items(), naming.VolumeName); len(desired) > 0 && len(named) > len(existing) {
		return newConflictError(
			"%s: %s has a volume of its own named %s, which the injection needs",
			named[len(named)-1].Position(),
			p.workload,
			naming.VolumeName,
		).
			Hint("rename it")
	}
	if len(existing) > 0 && p.volume.GetPath("secret", "items").Exists() && len(desired) > 0 {
		return newConflictError(
			"%s: the volume %s selects keys, so a mounted file could be missing",
			p.volume.Position(),
			naming.VolumeName,
		).
			Hint("remove its items")
	}
	change.setItems(p.workload.template.Get("spec"), volumes.Append, existing, desired, "name")
	return nil
}

// checkMounts rejects a container whose own mounts would hide one of the app's files, or keep it from being mounted.
func (p podInjection) checkMounts(container *yamledit.Node) error {
	for _, mountPath := range p.request.Projection.ListMountPaths() {
		for _, mount := range append(container.Get("volumeMounts").Items(), container.Get("volumeDevices").Items()...) {
			ownPath := path.Join("/", mount.Get("mountPath").Text(), mount.Get("devicePath").Text())
			switch {
			case mount.Get("name").Is(naming.VolumeName):
			case ownPath == mountPath || naming.IsPathBelow(ownPath, mountPath):
				return newConflictError(
					"%s: the container's own mount at %s collides with the file %s of %s",
					mount.Position(),
					ownPath,
					mountPath,
					p.request.App,
				).
					Hint(moveMountHint)
			case naming.IsPathBelow(mountPath, ownPath) && p.workload.isReadOnly(mount):
				return newConflictError(
					"%s: the container's own mount at %s is read-only, so the file %s of %s cannot be mounted inside it",
					mount.Position(),
					ownPath,
					mountPath,
					p.request.App,
				).Hint(moveMountHint)
			}
		}
	}
	return nil
}

// isReadOnly reports whether the runtime cannot create a mount point inside the mount.
func (w Workload) isReadOnly(mount *yamledit.Node) bool {
	return mount.Get("readOnly").Text() == "true" || mount.Get("devicePath").Exists() ||
		slices.ContainsFunc(
			filterByName(w.getVolumes().Items(), mount.Get("name").Text()),
			func(volume *yamledit.Node) bool {
				return slices.ContainsFunc(
					[]string{"configMap", "secret", "projected", "downwardAPI", "image"},
					func(kind string) bool { return volume.Get(kind).Exists() },
				)
			},
		)
}
