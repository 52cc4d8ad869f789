package workload

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// podInjection recognizes the existing injection of an app in one pod template, whatever format it was made for.
// It tells the injected entries from the user's own references to the Secret, which are never removed.
type podInjection struct {
	request  Request
	workload Workload
	// volume is the injected entry of volumes, or nil. A volume of the same name without an injected mount is the
	// user's.
	volume *yamledit.Node
	// isEnvFormat reports that the template's annotation says so.
	isEnvFormat bool
}

// injectedEntries are the items that the injection has in a container's lists.
type injectedEntries struct{ env, envFrom, volumeMounts []*yamledit.Node }

func (r Request) findInjection(w Workload) podInjection {
	injection := podInjection{
		request:     r,
		workload:    w,
		isEnvFormat: getAnnotation(w.template, naming.FormatAnnotation).Is(string(naming.FormatEnv)),
	}
	volumes := filterByName(w.getVolumes().Items(), naming.VolumeName)
	hasSecretVolume := len(volumes) > 0 && getVolumeSecretName(volumes[0]).Text() != ""
	mountsVolume := func(container *yamledit.Node) bool {
		return slices.ContainsFunc(container.Get("volumeMounts").Items(), isInjectedMount)
	}
	if hasSecretVolume && slices.ContainsFunc(w.listAllContainers(), mountsVolume) {
		injection.volume = volumes[0]
	}
	return injection
}

// isOwnName reports whether name is one of the app's Secrets or, with Adopt, the Secret of an injection that is
// replaced.
func (p podInjection) isOwnName(name *yamledit.Node) bool {
	return p.request.Owns(name.Text()) || p.request.Adopt && p.request.HasConfig() && p.isForeignName(name)
}

// isForeignName reports whether name is the Secret of another tenant's or app's injection through the volume or
// envFrom.
func (p podInjection) isForeignName(name *yamledit.Node) bool {
	r, text := p.request, name.Text()
	switch {
	case text == "" || r.Owns(text):
		return false
	case p.volume != nil:
		return text == getVolumeSecretName(p.volume).Text()
	case !p.isEnvFormat:
		return false
	}
	_, appPart, hasTenant := strings.CutLast(r.Scheme.FormatFixedName("{tenant}", r.App), "{tenant}")
	hasAppSuffix := hasTenant && appPart != "" && strings.HasSuffix(text, appPart)
	return hasAppSuffix || naming.HasHashSuffix(text, r.findHash(p.workload))
}

func (p podInjection) hasOwnVolume() bool {
	return p.volume != nil && p.isOwnName(getVolumeSecretName(p.volume))
}

// isInjectedVariable reports whether an env entry is the variable of a naming scheme, or one of the format env.
func (p podInjection) isInjectedVariable(entry *yamledit.Node) bool {
	name := entry.Get("name").Text()
	ref := getSecretKeyRef(entry)
	if p.request.isVariableName(name) && !isLiteral(entry) && p.request.Owns(ref.Get("name").Text()) {
		return true
	}
	return p.isEnvFormat && p.volume != nil && ref.Get("key").Is(name) && p.isOwnName(ref.Get("name"))
}

func (p podInjection) isInjectedEnvFrom(entry *yamledit.Node) bool {
	usesEnvFrom := p.isEnvFormat && p.volume == nil
	return usesEnvFrom && entry.Get("prefix").Text() == "" && p.isOwnName(getEnvFromSecretName(entry))
}

func (p podInjection) listEntries(container *yamledit.Node) injectedEntries {
	entries := injectedEntries{env: filter(container.Get("env").Items(), p.isInjectedVariable)}
	if p.isEnvFormat {
		entries.envFrom = filter(container.Get("envFrom").Items(), p.isInjectedEnvFrom)
	}
	if p.hasOwnVolume() {
		entries.volumeMounts = filterByName(container.Get("volumeMounts").Items(), naming.VolumeName)
	}
	return entries
}

// findSecretName returns the Secret that is injected into the container, or "".
func (p podInjection) findSecretName(container *yamledit.Node) string {
	switch entries := p.listEntries(container); {
	case len(entries.env) > 0:
		return getSecretKeyRef(entries.env[0]).Get("name").Text()
	case len(entries.envFrom) > 0:
		return getEnvFromSecretName(entries.envFrom[0]).Text()
	case len(entries.volumeMounts) > 0:
		return getVolumeSecretName(p.volume).Text()
	default:
		return ""
	}
}

func (p podInjection) isContainerInjected(container *yamledit.Node) bool {
	return p.findSecretName(container) != ""
}

// checkNotForeign rejects the volume or the envFrom entry of another tenant or app, unless Adopt is set.
func (p podInjection) checkNotForeign() error {
	var names []*yamledit.Node
	if p.volume != nil {
		names = append(names, getVolumeSecretName(p.volume))
	}
	for _, container := range p.workload.listAllContainers() {
		for _, entry := range container.Get("envFrom").Items() {
			names = append(names, getEnvFromSecretName(entry))
		}
	}
	if index := slices.IndexFunc(names, p.isForeignName); index >= 0 {
		return p.request.CheckSecretName(names[index])
	}
	return nil
}

func isInjectedMount(mount *yamledit.Node) bool {
	return mount.Get("name").Is(naming.VolumeName) && naming.IsFileKey(mount.Get("subPath").Text())
}

func getVolumeSecretName(volume *yamledit.Node) *yamledit.Node {
	return volume.GetPath("secret", "secretName")
}

func getEnvFromSecretName(entry *yamledit.Node) *yamledit.Node {
	return entry.GetPath("secretRef", "name")
}
