package helmvalues

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// HasCopies reports whether a list of the injection extends an inherited one, so that its steps depend on Inherited.
func (e Existing) HasCopies() bool {
	return slices.ContainsFunc(e.Binding, func(key Key) bool {
		return e.values.Root.GetPath(key.Path...).HasComment(extendsComment)
	})
}

// ListRefreshSteps returns the steps that only update the copies of inherited entries. Their effect on the build is
// the user's own edit of those entries.
func (e Existing) ListRefreshSteps() []Step {
	var steps []Step
	for _, key := range e.Binding {
		steps = append(steps, e.listCopySteps(key)...)
	}
	return steps
}

func listCopies(list *yamledit.Node) []*yamledit.Node {
	return slices.DeleteFunc(list.Items(), func(item *yamledit.Node) bool { return !item.HasComment(inheritedComment) })
}

// listCopySteps must follow the steps that insert the injected entries.
func (e Existing) listCopySteps(key Key) []Step {
	original := e.values.Root.GetPath(key.Path...)
	inherited := e.values.Inherited.find(key.Path)
	isUnknown := inherited == nil && e.values.IsInheritedPartial
	if !key.Form.isList() || isUnknown || original.Exists() && !original.HasComment(extendsComment) {
		return nil
	}
	var copies []yamledit.Value
	if inherited != nil {
		replaced := e.listReplacedEntries(inherited, key.Form)
		for _, item := range inherited.Items() {
			if !slices.ContainsFunc(replaced, item.IsSameNode) {
				copies = append(copies, yamledit.Commented{Value: item.ToValue(), Comment: inheritedComment})
			}
		}
	}
	removeOutdated := func(root *yamledit.Node) []yamledit.Edit {
		present := listCopies(root.GetPath(key.Path...))
		isCurrent := slices.EqualFunc(present, copies, func(item *yamledit.Node, value yamledit.Value) bool {
			return yamledit.FormatFlow(item.ToValue()) == yamledit.FormatFlow(value)
		})
		if isCurrent {
			return nil
		}
		return yamledit.RemoveAll(present, root)
	}
	insertMissing := func(root *yamledit.Node) []yamledit.Edit {
		switch list := root.GetPath(key.Path...); {
		case len(copies) == 0 || len(listCopies(list)) > 0:
			return nil
		case key.Form == FormEnvList:
			return []yamledit.Edit{list.Append(copies...)}
		default:
			return []yamledit.Edit{list.Prepend(copies...)}
		}
	}
	return []Step{{ListEdits: removeOutdated, hasUserText: true}, {ListEdits: insertMissing, hasUserText: true}}
}
