package helmvalues

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// Part is a part of the injection that needs a value of its own. Its text is the field of the pod template.
type Part string

// The parts of an injection.
const (
	PartVariables   Part = "env"
	PartMounts      Part = "volumeMounts"
	PartVolumes     Part = "volumes"
	PartAnnotations Part = "annotations"
)

func (f Form) getPart() Part {
	switch f {
	case FormMountList:
		return PartMounts
	case FormVolumeList:
		return PartVolumes
	case FormAnnotations:
		return PartAnnotations
	default:
		return PartVariables
	}
}

// Gap is the parts of the injection that no value carries to a container.
type Gap struct {
	Container ContainerID
	Parts     []Part
}

// Bind selects the values that carry the injection to each of targets. gap is nil unless a required part has no value.
func (v Values) Bind(effects []Effect, targets []workload.Container) (binding Binding, gap *Gap) {
	entries := v.Request.ListEntries()
	var parts []Part
	if len(entries.Env) > 0 {
		parts = append(parts, PartVariables)
	}
	if len(entries.Volumes) > 0 {
		parts = append(parts, PartMounts, PartVolumes)
	}
	for _, target := range targets {
		id := ContainerID{target.Workload, target.Name}
		var selected []Effect
		var missing []Part
		for _, part := range append(slices.Clip(parts), PartAnnotations) {
			usable := slices.DeleteFunc(slices.Clone(effects), func(effect Effect) bool {
				return effect.Key.Form.getPart() != part || !slices.Contains(effect.Receivers, id) ||
					!v.isUsable(effect, targets) || part == PartAnnotations && !v.fitsAnnotations(effect, selected)
			})
			if len(usable) == 0 {
				missing = append(missing, part)
				continue
			}
			best := slices.MinFunc(usable, v.compareEffects)
			selected = append(selected, best)
			if !binding.contains(best.Key) {
				binding = append(binding, best.Key)
			}
		}
		if len(missing) > 0 && (missing[0] != PartAnnotations || v.Request.NeedsAnnotations()) {
			return nil, &Gap{id, missing}
		}
	}
	if len(binding) > 0 && !binding.hasForm(FormAnnotations) {
		binding = append(binding, v.newHashKey(binding[0]))
	}
	return binding, nil
}

// isUsable rejects a value that another app or another program would receive too, and one that is taken.
func (v Values) isUsable(effect Effect, targets []workload.Container) bool {
	request, key := v.Request, effect.Key
	isAllowed := func(reader Reader) bool {
		return slices.ContainsFunc(targets, func(target workload.Container) bool {
			isInTarget := reader.Workload == target.Workload
			isPodValue := key.Form == FormVolumeList || key.Form == FormAnnotations
			mayBeOwn := isInTarget || !request.Selector.SharesManifests && !reader.IsOptedOut
			return isInTarget && (isPodValue || reader.Name == target.Name) || mayBeOwn && reader.Image == target.Image
		})
	}
	// Each release that reads a shared file would see a value that is not below the app's name.
	isSharedByReleases := len(v.OtherApps) > 0 && !request.Selector.SharesManifests
	switch {
	case slices.ContainsFunc(effect.Readers, func(reader Reader) bool { return !isAllowed(reader) }):
		return false
	case isSharedByReleases && !namesApp(key.Path, request.App), !v.isSettable(key.Path):
		return false
	case key.Form != FormSecretName:
		return v.isApplicable(key)
	}
	name := v.getEffective(key.Path).Text()
	isFree := name == "" || request.Owns(name) || v.isSecretNameKey(key)
	if effect.IsSchemeVariable {
		return isFree && v.setsSchemeVariable()
	}
	return isFree && len(request.ListEntries().EnvFrom) > 0
}

// fitsAnnotations reports whether annotations roll out only the workloads that the selected values reach, and can be
// recognized as the app's later.
func (v Values) fitsAnnotations(annotations Effect, selected []Effect) bool {
	path := annotations.Key.Path
	isRecognizable := v.isOwnPath(path)
	var workloads []string
	for _, effect := range selected {
		isRecognizable = isRecognizable || countCommonKeys(path, effect.Key.Path) >= max(len(effect.Key.Path)-1, 1)
		for _, reader := range effect.Readers {
			workloads = append(workloads, reader.Workload)
		}
	}
	return (isRecognizable || len(selected) == 0) &&
		!slices.ContainsFunc(annotations.Readers, func(reader Reader) bool {
			return len(selected) > 0 && !slices.Contains(workloads, reader.Workload)
		})
}

// compareEffects orders the values for one part by preference.
func (v Values) compareEffects(a, b Effect) int {
	existing := v.ReadExisting().Binding
	computeCosts := func(effect Effect) []int {
		key := effect.Key
		usesEnvFrom := key.Form == FormEnvFromList || key.Form == FormSecretName && !effect.IsSchemeVariable
		needsCopies := key.Form.isList() && !v.Root.GetPath(key.Path...).Exists() &&
			len(v.getEffective(key.Path).Items()) > 0
		return []int{
			countTrue(v.findVariable(key) == nil),
			countTrue(usesEnvFrom != v.Request.Projection.UsesEnvFrom()),
			countTrue(!existing.contains(key)),
			len(effect.Readers),
			countTrue(needsCopies),
			int(key.Form),
			len(key.Path),
			countTrue(!containsAny(splitWords(key.Path[len(key.Path)-1]), "extra", "additional", "pod")),
			countTrue(key.Path[0] == "global"),
		}
	}
	return cmp.Or(slices.Compare(computeCosts(a), computeCosts(b)), slices.Compare(a.Key.Path, b.Key.Path))
}

func countTrue(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// OmitAnnotations returns binding with a key for the hash that the chart does not read. It returns binding itself if
// the pod template needs the annotations.
func (v Values) OmitAnnotations(binding Binding) Binding {
	others := slices.DeleteFunc(slices.Clone(binding), func(key Key) bool { return key.Form == FormAnnotations })
	if len(others) == 0 || v.Request.NeedsAnnotations() {
		return binding
	}
	return append(others, v.newHashKey(others[0]))
}

// newHashKey returns a key beside sibling that the chart does not read. It records the hash for a chart without pod
// annotations, because the Secret's name has only its prefix.
func (v Values) newHashKey(sibling Key) Key {
	path := slices.Clone(sibling.Path[:len(sibling.Path)-1])
	if !slices.Contains(path, ReservedKey) {
		path = append(path, ReservedKey)
	}
	if len(v.OtherApps) > 0 && !namesApp(path, v.Request.App) {
		path = append(path, v.Request.App)
	}
	return Key{append(path, "podAnnotations"), FormAnnotations}
}
