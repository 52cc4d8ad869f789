package workload

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// ListDifferences returns the sorted field paths at which two versions of an object differ, other than by the
// injection of one of requests. Null, empty and absent fields are equal. With no requests it returns every difference.
func ListDifferences(before, after *yamledit.Node, requests []Request) []string {
	isOmitted := func(list string, entry *yamledit.Node) bool {
		return slices.ContainsFunc(requests, func(r Request) bool { return r.mayInjectEntry(list, entry) })
	}
	beforeFields := map[string]string{}
	afterFields := map[string]string{}
	flatten(before, "", isOmitted, beforeFields)
	flatten(after, "", isOmitted, afterFields)
	paths := maps.Clone(beforeFields)
	maps.Copy(paths, afterFields)
	return filter(slices.Sorted(maps.Keys(paths)), func(path string) bool {
		return beforeFields[path] != afterFields[path] &&
			!slices.ContainsFunc(requests, func(r Request) bool {
				return r.isInjectionField(path, beforeFields[path], afterFields[path])
			})
	})
}

// flatten stores each scalar below node in fields, by path. It omits the list items for which isOmitted is true.
func flatten(
	node *yamledit.Node,
	path string,
	isOmitted func(list string, entry *yamledit.Node) bool,
	fields map[string]string,
) {
	if text := node.Text(); text != "" {
		fields[strings.TrimPrefix(path, ".")] = text
	}
	index := 0
	for _, child := range node.Children() {
		if child.Key() != "" {
			flatten(child, path+"."+child.Key(), isOmitted, fields)
		} else if !isOmitted(node.Key(), child) {
			flatten(child, path+"["+strconv.Itoa(index)+"]", isOmitted, fields)
			index++
		}
	}
}

// mayInjectEntry reports whether an item of the named list has the form of an injected one, in any format.
func (r Request) mayInjectEntry(list string, entry *yamledit.Node) bool {
	isReplaceable := func(secretName *yamledit.Node) bool {
		return secretName.Exists() && (r.Adopt || r.Owns(secretName.Text()))
	}
	switch name := entry.Get("name").Text(); list {
	case "env":
		ref := getSecretKeyRef(entry)
		return r.isVariableName(name) || ref.Get("key").Is(name) && isReplaceable(ref.Get("name"))
	case "envFrom":
		return isReplaceable(getEnvFromSecretName(entry))
	default:
		return (list == "volumes" || list == "volumeMounts") && name == naming.VolumeName
	}
}

func (r Request) isInjectionField(path, before, after string) bool {
	if _, annotation, found := strings.Cut(path, "metadata.annotations."); found {
		// A chart's checksum of its values changes with the hash, and only on a workload that rolls out anyway.
		isChecksum := strings.HasPrefix(annotation, "checksum/")
		isFixedName := annotation == naming.FormatAnnotation || annotation == syncOptionsAnnotation
		return isChecksum || isFixedName || slices.Contains(r.listAnnotationNames(), annotation)
	}
	if strings.HasSuffix(path, ".key") {
		return after == r.Scheme.Key
	}
	isNameField := strings.HasSuffix(path, ".name") || strings.HasSuffix(path, ".secretName")
	return isNameField && (r.HasConfig() && after == r.Secret || r.Owns(before))
}
