package helmvalues

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// HasCopies reports whether a list of the injection extends an inherited one, so that its steps depend on Inherited.
func (e Existing) HasCopies() bool {
	return slices.ContainsFunc(e.Binding, func(key Key) bool {
		return e.values.Root.GetPath(key.Path...).HasComment(extendsComment)
	})
}

// overridesInheritedList reports whether the injection creates a list that replaces one of an earlier values file or
// of the chart, now or once that is added.
func (v Values) overridesInheritedList(key Key) bool {
	return key.Form.isList() && !v.Root.GetPath(key.Path...).Exists() && len(v.Inherited) > 0
}

// checkCopiesUpdatable rejects a list that would be created without its comments, because later edits of the inherited
// list would then be ignored silently.
func (v Values) checkCopiesUpdatable(key Key) error {
	list := v.Root.GetPath(key.Path...)
	if !v.overridesInheritedList(key) || list.AcceptsComments() || slices.Contains(key.Path, ReservedKey) {
		return nil
	}
	name := strings.Join(key.Path, ".")
	return usererror.New("%s: the list %s cannot extend the inherited one below a mapping in flow style",
		list.Position(), name).
		Hint("write the mapping without braces, or remove it if it is empty; "+
			"or add %s with all entries that the app needs, which then replaces the inherited list", name)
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
