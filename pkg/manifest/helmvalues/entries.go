package helmvalues

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// A list in a values file replaces the inherited one. A list that is created for the injection therefore has copies of
// the inherited entries, and these comments identify it and the copies, so that they can be kept up to date.
const (
	extendsComment   = "tiersecret: extends the inherited list"
	inheritedComment = "tiersecret: inherited"
)

// entryID identifies an entry among those of its list or map.
type entryID struct{ name, mountPath string }

func getEntryID(entry *yamledit.Node) entryID {
	return entryID{getEntryName(entry), entry.Get("mountPath").Text()}
}

func getDesiredID(entry yamledit.Map) entryID {
	return entryID{entry.GetText("name"), entry.GetText("mountPath")}
}

func (v Values) setsSchemeVariable() bool {
	return v.Request.HasConfig() && v.Request.Projection.Format == naming.FormatSpringJSON
}

// listReplacedEntries returns the children of node that are injected, or that an injected entry replaces.
func (e Existing) listReplacedEntries(node *yamledit.Node, form Form) []*yamledit.Node {
	request := e.values.Request
	return slices.DeleteFunc(node.Children(), func(entry *yamledit.Node) bool {
		name := getEntryName(entry)
		isSchemeVariable := name == request.Scheme.Env && e.values.setsSchemeVariable()
		isOwnVariable := slices.Contains(request.Projection.Variables, name) &&
			request.Owns(form.getSecretName(entry).Text())
		return !e.isInjectedEntry(entry, form) && !isSchemeVariable && !isOwnVariable
	})
}

// listEntrySteps inserts before it removes, so that a list is never absent, which would mean that it is inherited.
func (e Existing) listEntrySteps(key Key) []Step {
	request := e.values.Request
	desired := key.Form.selectEntries(request.ListEntries())
	listPresent := func(root *yamledit.Node) []*yamledit.Node {
		return e.listReplacedEntries(root.GetPath(key.Path...), key.Form)
	}
	insertMissing := func(root *yamledit.Node) []yamledit.Edit {
		missing := slices.Clone(desired)
		for _, entry := range listPresent(root) {
			missing = slices.DeleteFunc(missing, func(other yamledit.Map) bool {
				return getDesiredID(other) == getEntryID(entry)
			})
		}
		if len(missing) == 0 {
			return nil
		}
		return []yamledit.Edit{e.values.newInsertion(root, key, missing)}
	}
	removeObsolete := func(root *yamledit.Node) []yamledit.Edit {
		return yamledit.RemoveAll(slices.DeleteFunc(listPresent(root), func(entry *yamledit.Node) bool {
			return slices.ContainsFunc(desired, func(other yamledit.Map) bool {
				return getDesiredID(other) == getEntryID(entry)
			})
		}), root)
	}
	updateFields := func(root *yamledit.Node) []yamledit.Edit {
		var edits []yamledit.Edit
		for _, entry := range listPresent(root) {
			if name := key.Form.getSecretName(entry); name.Exists() && !name.Is(request.Secret) {
				edits = append(edits, name.Set(request.Secret))
			}
			dataKey := key.Form.getSecretKeyRef(entry).Get("key")
			if dataKey.Exists() && e.values.setsSchemeVariable() && !dataKey.Is(request.Scheme.Key) {
				edits = append(edits, dataKey.Set(request.Scheme.Key))
			}
		}
		return edits
	}
	return []Step{{ListEdits: insertMissing}, {ListEdits: removeObsolete}, {ListEdits: updateFields}}
}

func (v Values) newInsertion(root *yamledit.Node, key Key, entries []yamledit.Map) yamledit.Edit {
	node := root.GetPath(key.Path...)
	if key.Form.isMap() {
		var fields yamledit.Map
		for _, entry := range entries {
			fields = append(fields, convertToField(entry, key.Form))
		}
		return node.Insert(fields)
	}
	items := make([]yamledit.Value, len(entries))
	for index, entry := range entries {
		items[index] = entry
	}
	switch last := len(key.Path) - 1; {
	case v.overridesInheritedList(key):
		list := yamledit.Commented{Value: yamledit.NewList(items...), Comment: extendsComment}
		return root.GetPath(key.Path[:last]...).Insert(yamledit.Map{{Name: key.Path[last], Value: list}})
	case key.Form == FormEnvList:
		// At index 0, a variable is visible to $(VARIABLE) in every other entry.
		return node.Prepend(items...)
	default:
		// In envFrom, the last entry takes precedence.
		return node.Append(items...)
	}
}

// convertToField converts an env entry, whose fields are name and valueFrom, for a map of variables.
func convertToField(entry yamledit.Map, form Form) yamledit.Field {
	if form == FormSourceMap {
		return yamledit.Field{Name: entry.GetText("name"), Value: entry[1].Value}
	}
	return yamledit.Field{Name: entry.GetText("name"), Value: entry[1:]}
}
