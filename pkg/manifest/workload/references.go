package workload

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// secretReference is a field of a pod spec that names a Secret, with the fields that select its keys.
type secretReference struct {
	name *yamledit.Node
	keys []*yamledit.Node
	// isInjected is true for a part of the injection, and false for a reference that the user wrote.
	isInjected bool
	// isEnvFrom and isOptional repeat the entry's list and its field optional.
	isEnvFrom, isOptional bool
}

// listReferences returns the references to the app's own Secrets in env, envFrom and volumes.
func (r Request) listReferences(w Workload) []secretReference {
	var references []secretReference
	existing := r.findInjection(w)
	for _, container := range w.listAllContainers() {
		for _, entry := range container.Get("env").Items() {
			ref := getSecretKeyRef(entry)
			references = append(references, secretReference{
				name: ref.Get(
					"name",
				),
				keys:       []*yamledit.Node{ref.Get("key")},
				isOptional: ref.Get("optional").Text() == "true",
				isInjected: r.isVariableName(entry.Get("name").Text()) || existing.isInjectedVariable(entry),
			})
		}
		for _, entry := range container.Get("envFrom").Items() {
			references = append(
				references,
				secretReference{
					name:       getEnvFromSecretName(entry),
					isEnvFrom:  true,
					isInjected: existing.isInjectedEnvFrom(entry),
				},
			)
		}
	}
	for _, volume := range w.getVolumes().Items() {
		reference := newVolumeReference(volume.Get("secret"), "secretName")
		reference.isInjected = existing.volume != nil && existing.volume.IsSameNode(volume)
		references = append(references, reference)
		for _, source := range volume.GetPath("projected", "sources").Items() {
			references = append(references, newVolumeReference(source.Get("secret"), "name"))
		}
	}
	return filter(references, func(reference secretReference) bool {
		return reference.name.Exists() && r.Owns(reference.name.Text())
	})
}

func newVolumeReference(source *yamledit.Node, nameField string) secretReference {
	reference := secretReference{name: source.Get(nameField), isOptional: source.Get("optional").Text() == "true"}
	for _, item := range source.Get("items").Items() {
		reference.keys = append(reference.keys, item.Get("key"))
	}
	return reference
}

// updateReference adds the edits that point reference at the current Secret, and replace a former data key.
// It rejects a reference with which a container could not start, because of the app's format or files.
func (r planner) updateReference(change *Change, reference secretReference) error {
	const hint = `remove it; to give another workload the app's config, annotate that with ` + InjectAnnotation + `: "true"`
	if reference.isEnvFrom && len(r.Projection.ListMountPaths()) > 0 {
		return newConflictError(
			"%s: envFrom would turn the files in the Secret of %s into variables", reference.name.Position(), r.App,
		).
			Hint(hint)
	}
	change.setText(reference.name, r.Secret)
	for _, key := range reference.keys {
		name := key.Text()
		if slices.ContainsFunc(r.FormerSchemes, func(scheme naming.Scheme) bool { return key.Is(scheme.Key) }) {
			name = r.Scheme.Key
			change.setText(key, name)
		}
		requiresKey := !r.Projection.IsZero() && !reference.isOptional
		if requiresKey && !slices.Contains(r.Projection.ListDataKeys(r.Scheme.Key), name) {
			return newConflictError(
				"%s: the Secret of %s has no data key %q in the format %s",
				key.Position(),
				r.App,
				name,
				r.Projection.Format,
			).
				Hint(hint)
		}
	}
	return nil
}

// listHashes returns the hash annotations on the pod template, the current scheme's first.
func (r Request) listHashes(w Workload) []*yamledit.Node {
	var hashes []*yamledit.Node
	for _, name := range r.listAnnotationNames() {
		if hash := getAnnotation(w.template, name); hash.Exists() {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// findHash returns the hash on the pod template, or "".
func (r Request) findHash(w Workload) string {
	if hashes := r.listHashes(w); len(hashes) > 0 {
		return hashes[0].Text()
	}
	return ""
}

// setAnnotations adds the edits after which the pod template has hash under the current annotation, no former
// annotation, and the annotation of format. An empty hash and the default format have no annotation.
func (r planner) setAnnotations(change *Change, hash string, format naming.Format) {
	template := change.Workload.template
	var missing yamledit.Map
	var obsolete []*yamledit.Node
	set := func(name, text string, existing []*yamledit.Node) {
		switch {
		case text == "":
			obsolete = append(obsolete, existing...)
		case len(existing) == 0:
			missing = append(missing, yamledit.Field{Name: name, Value: yamledit.Text(text)})
		default:
			change.setText(existing[0], text)
			if existing[0].Key() != name {
				change.Edits = append(change.Edits, existing[0].RenameKey(name))
			}
			obsolete = append(obsolete, existing[1:]...)
		}
	}
	set(
		naming.FormatAnnotation,
		string(format),
		filter([]*yamledit.Node{getAnnotation(template, naming.FormatAnnotation)}, (*yamledit.Node).Exists),
	)
	set(r.Scheme.Annotation, hash, r.listHashes(change.Workload))
	boundary := template
	if annotations := template.GetPath("metadata", "annotations"); len(missing) > 0 && r.NeedsAnnotations() {
		change.Edits = append(change.Edits, annotations.Insert(missing))
		boundary = annotations
	}
	change.Edits = append(change.Edits, yamledit.RemoveAll(obsolete, boundary)...)
}
