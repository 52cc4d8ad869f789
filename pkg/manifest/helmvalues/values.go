package helmvalues

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// Values is the values of one app's build.
type Values struct {
	Request workload.Request
	// Root is the file that receives the injection.
	Root *yamledit.Node
	// Inherited are the values that Root overrides.
	Inherited Layers
	// IsInheritedPartial reports that Inherited lacks the defaults of a dependency that has not been fetched.
	IsInheritedPartial bool
	// OtherApps are the tenant's apps whose injections are in the same file.
	OtherApps []string
	// SecretNameKey and AnnotationsKey are the configured paths, or their defaults.
	SecretNameKey, AnnotationsKey []string
}

// Layer is a values file, whose root is at Prefix in the values of the top-level chart.
type Layer struct {
	Prefix []string
	Root   *yamledit.Node
}

// Layers are in order of decreasing precedence.
type Layers []Layer

// find returns the node at path in the first layer that has one, or nil.
func (l Layers) find(path []string) *yamledit.Node {
	for _, layer := range l {
		if countCommonKeys(layer.Prefix, path) == len(layer.Prefix) {
			if node := layer.Root.GetPath(path[len(layer.Prefix):]...); node.Exists() {
				return node
			}
		}
	}
	return nil
}

func (v Values) listLayers() Layers { return append(Layers{{Root: v.Root}}, v.Inherited...) }

// getEffective returns the node that the chart sees at path, which may not exist. Mappings are not merged.
func (v Values) getEffective(path []string) *yamledit.Node {
	if node := v.listLayers().find(path); node != nil {
		return node
	}
	return v.Root.GetPath(path...)
}

func (v Values) isSecretNameKey(key Key) bool {
	return key.equals(Key{v.SecretNameKey, FormSecretName})
}

// isApplicable reports whether a key can carry a part of the desired injection.
func (v Values) isApplicable(key Key) bool {
	if key.Form == FormAnnotations || v.isSecretNameKey(key) {
		return v.Request.HasConfig()
	}
	return len(key.Form.selectEntries(v.Request.ListEntries())) > 0
}

// walkMappings calls visit for each descendant of node that is not inside a list.
func walkMappings(node *yamledit.Node, path []string, visit func(node *yamledit.Node, path []string)) {
	if !node.IsMapping() {
		return
	}
	for _, child := range node.Children() {
		childPath := append(slices.Clip(path), child.Key())
		visit(child, childPath)
		walkMappings(child, childPath, visit)
	}
}

func countCommonKeys(a, b []string) int {
	count := 0
	for count < min(len(a), len(b)) && a[count] == b[count] {
		count++
	}
	return count
}

// namesApp reports whether one of the keys of path is the app's name, in any case and with any separators.
func namesApp(path []string, app string) bool {
	return slices.ContainsFunc(
		path,
		func(name string) bool { return suggest.Normalize(name) == suggest.Normalize(app) },
	)
}
