package patchfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// nodePath is the nodes from a child of some ancestor down to a descendant. Each transformer has its own syntax for it.
type nodePath []*yamledit.Node

func newNodePath(ancestor, node *yamledit.Node) nodePath {
	return node.ListAncestry()[len(ancestor.ListAncestry()):]
}

func (p nodePath) hasListItem() bool { return slices.ContainsFunc(p, isListItem) }

// formatPointer returns the path as a JSON Pointer (RFC 6901).
func (p nodePath) formatPointer() string {
	var pointer strings.Builder
	for _, node := range p {
		token := escapePointerToken(node.Key())
		if index, isItem := node.Index(); isItem {
			token = strconv.Itoa(index)
		}
		pointer.WriteString("/" + token)
	}
	return pointer.String()
}

func escapePointerToken(key string) string {
	return strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
}

// formatFieldSpec returns the path as that of an entry of fieldSpecs. It must have no list item.
func (p nodePath) formatFieldSpec() string {
	var path strings.Builder
	for _, node := range p {
		path.WriteString("/" + strings.ReplaceAll(node.Key(), "/", `\/`))
	}
	return path.String()
}

// formatSource returns the path as the fieldPath of a replacement's source, in which a selector is a literal.
func (p nodePath) formatSource() string {
	return p.formatFieldPath(func(item *yamledit.Node, _ nodePath) string {
		if name := getUniqueName(item); name != "" {
			return "[name=" + name + "]"
		}
		return formatIndex(item)
	})
}

// formatTarget returns the path as one of the fieldPaths of a replacement's target. There, a selector is a regular
// expression that is searched in the YAML text of a field. An item without a name is selected by the scalar that the
// path leads to.
func (p nodePath) formatTarget() string {
	return p.formatFieldPath(func(item *yamledit.Node, rest nodePath) string {
		name := getUniqueName(item)
		switch {
		case name != "":
			return "[name=" + formatNamePattern(name) + "]"
		case len(rest) == 0:
			return formatIndex(item)
		default:
			return "[" + rest[0].Key() + `=(^|\s)"?` + formatScalarPattern(rest[len(rest)-1].Text()) + `"?(\s|$)]`
		}
	})
}

func (p nodePath) formatFieldPath(formatItem func(item *yamledit.Node, rest nodePath) string) string {
	segments := make([]string, len(p))
	for index, node := range p {
		segments[index] = strings.ReplaceAll(node.Key(), ".", `\.`)
		if isListItem(node) {
			segments[index] = formatItem(node, p[index+1:])
		}
	}
	return strings.Join(segments, ".")
}

// formatNamePattern matches exactly name, which Kustomize quotes if it resembles another type.
func formatNamePattern(name string) string { return `^"?` + quoteMeta(name) + `"?$` }

// formatScalarPattern omits the hash from a Secret's name, because ReplaceInjection would replace it.
func formatScalarPattern(text string) string {
	prefix, suffix, _ := strings.CutLast(text, "-")
	if naming.IsShortHash(suffix) {
		return quoteMeta(prefix) + `-\w+`
	}
	return quoteMeta(text)
}

// quoteMeta writes a dot as a character code, because a dot separates the segments of a field path.
func quoteMeta(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), `\.`, `\x2e`) }

// getUniqueName returns the name of a list item, or "" if it has none or shares it with another item.
func getUniqueName(item *yamledit.Node) string {
	name := item.Get("name").Text()
	for _, other := range item.Parent().Items() {
		if !other.IsSameNode(item) && other.Get("name").Text() == name {
			return ""
		}
	}
	return name
}

func formatIndex(item *yamledit.Node) string {
	index, _ := item.Index()
	return strconv.Itoa(index)
}

func isListItem(node *yamledit.Node) bool {
	_, isItem := node.Index()
	return isItem
}
