package helmvalues

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Step is one splice of a values file. The file is parsed again after each, because edits can share a parent.
type Step struct {
	ListEdits func(root *yamledit.Node) []yamledit.Edit
	// hasUserText reports that the changed lines are copies of the user's entries, which can contain secret values.
	hasUserText bool
}

// Apply returns the content of a values file after the steps, and the changed lines, which may be displayed.
func Apply(path string, data []byte, steps []Step) ([]byte, []yamledit.Change, error) {
	var root *yamledit.Node
	var allChanges []yamledit.Change
	for _, step := range steps {
		var err error
		if root == nil {
			root, err = yamledit.ParseMapping(path, data)
			if err != nil {
				return nil, nil, err
			}
		}
		edits := step.ListEdits(root)
		if len(edits) == 0 {
			continue
		}
		var changes []yamledit.Change
		data, changes, err = root.File().Splice(edits)
		if err != nil {
			return nil, nil, err
		}
		for _, change := range changes {
			if step.hasUserText {
				change.Text = "(a copy of an inherited entry)"
			}
			allChanges = append(allChanges, change)
		}
		root = nil
	}
	return data, allChanges, nil
}

// HasEdits reports whether the steps change the file.
func (v Values) HasEdits(steps []Step) bool {
	return slices.ContainsFunc(steps, func(step Step) bool { return len(step.ListEdits(v.Root)) > 0 })
}

// ListSteps returns the steps that replace the existing injection by the desired one, at the keys of binding.
func (e Existing) ListSteps(binding Binding) []Step {
	var steps []Step
	for _, key := range e.Binding {
		if !binding.contains(key) {
			steps = append(steps, e.listRemovalSteps(key)...)
		}
	}
	for _, key := range binding {
		switch key.Form {
		case FormSecretName:
			steps = append(steps, newTextStep(key.Path, e.values.Request.Secret))
		case FormAnnotations:
			steps = append(steps, e.listAnnotationSteps(key, e.values.Request.InjectionSpec)...)
		default:
			steps = append(steps, e.listEntrySteps(key)...)
			steps = append(steps, e.listCopySteps(key)...)
		}
	}
	return append(steps, Step{ListEdits: e.values.listReferenceEdits})
}

func (e Existing) listRemovalSteps(key Key) []Step {
	removeEntries := func(root *yamledit.Node) []yamledit.Edit {
		node := root.GetPath(key.Path...)
		entries := e.listEntries(node, key.Form)
		if node.HasComment(extendsComment) && len(entries)+len(listCopies(node)) == len(node.Items()) {
			return []yamledit.Edit{node.Remove(root)}
		}
		return yamledit.RemoveAll(entries, root)
	}
	switch key.Form {
	case FormSecretName:
		return []Step{newTextStep(key.Path, "")}
	case FormAnnotations:
		return e.listAnnotationSteps(key, naming.InjectionSpec{})
	default:
		return []Step{{ListEdits: removeEntries}}
	}
}

// listAnnotationSteps sets the hash and the format of spec, and removes the hashes of former schemes.
func (e Existing) listAnnotationSteps(key Key, spec naming.InjectionSpec) []Step {
	newStep := func(name, text string) Step { return newTextStep(append(slices.Clip(key.Path), name), text) }
	steps := []Step{newStep(naming.FormatAnnotation, string(spec.Projection.Format))}
	for _, scheme := range e.values.Request.ListSchemes() {
		hash := ""
		if scheme.Annotation == spec.Scheme.Annotation {
			hash = spec.Hash
		}
		steps = append(steps, newStep(scheme.Annotation, hash))
	}
	return steps
}

// newTextStep sets the scalar at path, or removes it if text is empty.
func newTextStep(path []string, text string) Step {
	return Step{ListEdits: func(root *yamledit.Node) []yamledit.Edit {
		switch node := root.GetPath(path...); {
		case text == "" && node.Exists():
			return []yamledit.Edit{node.Remove(root)}
		case text != "" && !node.Is(text):
			return []yamledit.Edit{node.Set(text)}
		}
		return nil
	}}
}

// listReferenceEdits makes the user's own references to the app's Secret follow its name.
func (v Values) listReferenceEdits(root *yamledit.Node) []yamledit.Edit {
	var edits []yamledit.Edit
	for _, reference := range v.listReferences(root) {
		if name := reference.name; v.Request.HasConfig() && v.Request.Owns(name.Text()) && !name.Is(v.Request.Secret) {
			edits = append(edits, name.Set(v.Request.Secret))
		}
	}
	return edits
}
