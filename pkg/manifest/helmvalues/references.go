package helmvalues

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// reference is a scalar that may name a Secret.
type reference struct {
	name *yamledit.Node
	// path leads to the scalar, or to the outermost list that contains it.
	path []string
}

// listReferences omits the entries that are copies of inherited ones.
func (v Values) listReferences(root *yamledit.Node) []reference {
	var references []reference
	var search func(node *yamledit.Node, path []string, isInList bool)
	search = func(node *yamledit.Node, path []string, isInList bool) {
		isSelector := slices.Contains([]string{"secretKeyRef", "secretRef", "secret"}, node.Key())
		for _, child := range node.Children() {
			childPath := path
			if !isInList && !node.IsList() {
				childPath = append(slices.Clip(path), child.Key())
			}
			switch {
			case child.HasComment(inheritedComment):
			case child.Text() == "":
				search(child, childPath, isInList || node.IsList())
			case child.Key() == "secretName", isSelector && child.Key() == "name", isSecretNameForEnv(child.Key()),
				slices.Equal(childPath, v.SecretNameKey):
				references = append(references, reference{child, childPath})
			}
		}
	}
	search(root, nil, false)
	return references
}

func (v Values) isOtherAppSecret(name string) bool {
	return slices.ContainsFunc(v.OtherApps, func(app string) bool {
		spec := v.Request.InjectionSpec
		spec.App = app
		return spec.Owns(name)
	})
}

// isOwnPath reports whether a value that names no Secret, such as the annotations, is part of the app's injection.
// In a shared file it is if its path has the app's name or, lacking any app's name, if it is nearest to the app's
// Secret.
func (v Values) isOwnPath(path []string) bool {
	switch {
	case len(v.OtherApps) == 0, slices.Equal(path, v.AnnotationsKey):
		return true
	case slices.ContainsFunc(v.OtherApps, func(app string) bool { return namesApp(path, app) }):
		return false
	case namesApp(path, v.Request.App):
		return true
	}
	ownCount, otherCount := 0, 0
	for _, reference := range v.listReferences(v.Root) {
		if v.Request.Owns(reference.name.Text()) {
			ownCount = max(ownCount, countCommonKeys(path, reference.path))
		} else if v.isOtherAppSecret(reference.name.Text()) {
			otherCount = max(otherCount, countCommonKeys(path, reference.path))
		}
	}
	return ownCount > otherCount
}

// CheckSecretNames rejects an existing injection with the Secret of another tenant or app, unless it is adopted.
func (e Existing) CheckSecretNames() error {
	for _, key := range e.Binding {
		for _, name := range e.listSecretNames(e.values.Root, key) {
			if err := e.values.Request.CheckSecretName(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// findVariable returns the effective entry of a key that sets the variable of the default format, or nil.
func (v Values) findVariable(key Key) *yamledit.Node {
	variable := v.Request.Scheme.Env
	if key.Form.isMap() {
		return v.listLayers().find(append(slices.Clip(key.Path), variable))
	}
	for _, entry := range v.getEffective(key.Path).Items() {
		if key.Form == FormEnvList && getEntryName(entry) == variable {
			return entry
		}
	}
	return nil
}

// CheckBinding rejects a binding that would replace a variable from any other source, unless that is adopted, and one
// that would hide an inherited list.
func (v Values) CheckBinding(binding Binding) error {
	for _, key := range binding {
		entry := v.findVariable(key)
		var err error
		switch {
		case entry == nil || !v.setsSchemeVariable():
		case key.Form == FormSourceMap:
			err = v.Request.CheckSecretName(key.Form.getSecretName(entry))
		default:
			err = v.Request.CheckReplaceable(entry)
		}
		if err := cmp.Or(err, v.checkCopiesUpdatable(key)); err != nil {
			return err
		}
	}
	return nil
}
