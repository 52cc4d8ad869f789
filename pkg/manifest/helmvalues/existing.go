package helmvalues

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Existing is the injection that a values file has. It is recognized by its entries, so it needs no build.
type Existing struct {
	Binding Binding
	// Injection is zero unless the Secret is one of the app's own.
	Injection naming.Injection

	values Values
	// hashes are those of all apps in the file.
	hashes []string
	// hasEntryPerVariable reports that the format env is injected with env entries. Otherwise such an entry is the
	// user's.
	hasEntryPerVariable bool
}

// ReadExisting returns the app's injection in Root.
func (v Values) ReadExisting() Existing {
	existing := Existing{values: v}
	walkMappings(v.Root, nil, func(node *yamledit.Node, _ []string) {
		if hash := v.findHash(node); hash != "" {
			existing.hashes = append(existing.hashes, hash)
		}
	})
	existing.Binding = existing.findKeys()
	isEnvFormat := slices.ContainsFunc(existing.Binding, func(key Key) bool {
		return v.Root.GetPath(key.Path...).Get(naming.FormatAnnotation).Is(string(naming.FormatEnv))
	})
	if isEnvFormat && !existing.Binding.hasForm(FormEnvFromList, FormSecretName) {
		existing.hasEntryPerVariable = true
		existing.Binding = existing.findKeys()
	}
	hash := ""
	for _, key := range slices.Backward(existing.Binding) {
		if key.Form == FormAnnotations {
			hash = v.findHash(v.Root.GetPath(key.Path...))
		}
		for _, name := range existing.listSecretNames(v.Root, key) {
			if v.Request.Owns(name.Text()) {
				existing.Injection.Secret = name.Text()
			}
		}
	}
	if existing.Injection.Secret != "" {
		existing.Injection.Hash = hash
	}
	return existing
}

func (v Values) findHash(annotations *yamledit.Node) string {
	for _, scheme := range v.Request.ListSchemes() {
		if hash := annotations.Get(scheme.Annotation).Text(); hash != "" {
			return hash
		}
	}
	return ""
}

func (e Existing) findKeys() Binding {
	var binding Binding
	walkMappings(e.values.Root, nil, func(node *yamledit.Node, path []string) {
		for form := range FormAnnotations + 1 {
			if key := (Key{path, form}); e.isInjectedAt(node, key) {
				binding = append(binding, key)
			}
		}
	})
	return binding
}

func (e Existing) isInjectedAt(node *yamledit.Node, key Key) bool {
	switch key.Form {
	case FormSecretName:
		if e.values.isSecretNameKey(key) {
			return node.Text() != "" && (e.values.Request.HasConfig() || e.values.Request.Owns(node.Text()))
		}
		return node.Text() != "" && e.isInjectedName(node.Text()) && isSecretNameForEnv(node.Key())
	case FormAnnotations:
		return e.values.findHash(node) != "" && e.values.isOwnPath(key.Path)
	case FormMountList:
		return len(e.listEntries(node, key.Form)) > 0 && e.values.isOwnPath(key.Path)
	default:
		return len(e.listEntries(node, key.Form)) > 0
	}
}

// listEntries returns the injected children of a list or a map.
func (e Existing) listEntries(node *yamledit.Node, form Form) []*yamledit.Node {
	if node.IsList() != form.isList() {
		return nil
	}
	return slices.DeleteFunc(node.Children(), func(entry *yamledit.Node) bool {
		return !e.isInjectedEntry(entry, form)
	})
}

func (e Existing) isInjectedEntry(entry *yamledit.Node, form Form) bool {
	if form == FormMountList {
		return entry.Get("name").Is(naming.VolumeName) && naming.IsFileKey(entry.Get("subPath").Text())
	}
	if !e.isInjectedName(form.getSecretName(entry).Text()) {
		return false
	}
	name := getEntryName(entry)
	switch form {
	case FormEnvFromList:
		return entry.Get("prefix").Text() == ""
	case FormVolumeList:
		return name == naming.VolumeName
	default:
		isVariable := func(scheme naming.Scheme) bool { return scheme.Env == name }
		return slices.ContainsFunc(e.values.Request.ListSchemes(), isVariable) ||
			e.hasEntryPerVariable && form.getSecretKeyRef(entry).Get("key").Is(name)
	}
}

// isInjectedName reports whether name is the app's Secret, or that of an injection copied from another tenant or app.
func (e Existing) isInjectedName(name string) bool {
	request := e.values.Request
	if name == "" || request.Owns(name) {
		return name != ""
	}
	isShared := len(e.values.OtherApps) > 0
	if !request.HasConfig() || isShared && (e.values.isOtherAppSecret(name) || !strings.Contains(name, request.App)) {
		return false
	}
	return slices.ContainsFunc(e.hashes, func(hash string) bool { return naming.HasHashSuffix(name, hash) })
}

// listSecretNames returns the nodes that name the Secret in the injected entries of a key.
func (e Existing) listSecretNames(root *yamledit.Node, key Key) []*yamledit.Node {
	node := root.GetPath(key.Path...)
	switch key.Form {
	case FormSecretName:
		return []*yamledit.Node{node}
	case FormMountList, FormAnnotations:
		return nil
	default:
		var names []*yamledit.Node
		for _, entry := range e.listEntries(node, key.Form) {
			names = append(names, key.Form.getSecretName(entry))
		}
		return names
	}
}

// Reuse returns the keys that remain in use, and whether they can carry all of the desired injection.
func (e Existing) Reuse() (binding Binding, isSufficient bool) {
	v := e.values
	binding = slices.DeleteFunc(slices.Clone(e.Binding), func(key Key) bool { return !v.isApplicable(key) })
	if slices.ContainsFunc(binding, v.isSecretNameKey) {
		if !binding.hasForm(FormAnnotations) {
			binding = append(binding, Key{v.AnnotationsKey, FormAnnotations})
		}
		return binding, true
	}
	entries := v.Request.ListEntries()
	hasVariables := len(entries.Env) == 0 ||
		slices.ContainsFunc(binding, func(key Key) bool { return key.Form.setsVariables() })
	hasMounts := len(entries.Volumes) == 0 || binding.hasForm(FormMountList) && binding.hasForm(FormVolumeList)
	return binding, !v.Request.HasConfig() || hasVariables && hasMounts && binding.hasForm(FormAnnotations)
}
