package workload

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Inventory holds the objects of an app's manifests that affect the injection. The zero value is empty.
type Inventory struct {
	// Workloads include objects of unknown kinds that contain a pod template.
	Workloads       []Workload
	envSources      []envSource
	indirectSources []indirectSource
}

// envSource is a ConfigMap or a Secret, which a container can read through envFrom.
type envSource struct {
	kind, name string
	// keyPositions maps each data key to its file and line.
	keyPositions map[string]string
}

// NewInventory returns the inventory of these documents, and of the items of any List among them.
func NewInventory(documents ...*yamledit.Node) Inventory {
	var inventory Inventory
	for _, object := range documents {
		group, kind := getGroupKind(object)
		source, isIndirect := findIndirectSource(object)
		switch {
		case isIndirect:
			inventory.indirectSources = append(inventory.indirectSources, source)
		case strings.HasSuffix(kind, "List"):
			inventory.Merge(NewInventory(object.Get("items").Items()...))
		case group == "" && (kind == "ConfigMap" || kind == "Secret"):
			inventory.envSources = append(inventory.envSources, newEnvSource(object))
		case kind != "" && kind != "CustomResourceDefinition":
			if w := newWorkload(object); w.template != nil {
				inventory.Workloads = append(inventory.Workloads, w)
			}
		}
	}
	return inventory
}

// Merge appends the objects of other.
func (i *Inventory) Merge(other Inventory) {
	i.Workloads = append(i.Workloads, other.Workloads...)
	i.envSources = append(i.envSources, other.envSources...)
	i.indirectSources = append(i.indirectSources, other.indirectSources...)
}

// FindScope returns the Selector.Scope of an app within a larger build. own are the app's workloads, whose
// names that build may have extended with a prefix or a suffix. The result is not nil.
func (i Inventory) FindScope(own []Workload) []string {
	scope := []string{}
	for _, w := range own {
		matches := filter(i.Workloads, func(built Workload) bool {
			return built.Kind == w.Kind && strings.Contains(built.Name, w.Name)
		})
		if len(matches) > 0 {
			scope = append(
				scope,
				slices.MinFunc(matches, func(a, b Workload) int { return len(a.Name) - len(b.Name) }).formatID(),
			)
		}
	}
	return scope
}

func getGroupKind(object *yamledit.Node) (group, kind string) {
	group, _, hasGroup := strings.Cut(object.Get("apiVersion").Text(), "/")
	if !hasGroup {
		group = ""
	}
	return group, object.Get("kind").Text()
}

func newEnvSource(object *yamledit.Node) envSource {
	source := envSource{
		kind:         object.Get("kind").Text(),
		name:         object.GetPath("metadata", "name").Text(),
		keyPositions: map[string]string{},
	}
	for _, entry := range append(object.Get("data").Children(), object.Get("stringData").Children()...) {
		source.keyPositions[entry.Key()] = entry.Position()
	}
	return source
}

// newWorkload returns a Workload whose template is nil if object contains no pod template.
func newWorkload(object *yamledit.Node) Workload {
	w := Workload{
		Name:      object.GetPath("metadata", "name").Text(),
		Object:    object,
		Namespace: object.GetPath("metadata", "namespace"),
	}
	w.Group, w.Kind = getGroupKind(object)
	w = w.applyKinds(naming.ListBuiltinWorkloadKinds())
	if w.template == nil {
		w.template, w.unknownTemplatePath = findPodTemplate(object, []string{})
	}
	return w
}

// applyKinds sets the pod template if kinds has an entry for the workload's group and kind.
func (w Workload) applyKinds(kinds []naming.WorkloadKind) Workload {
	for _, kind := range kinds {
		if kind.Group == w.Group && kind.Kind == w.Kind {
			w.template = w.Object.GetPath(kind.SplitPodTemplatePath()...)
			w.unknownTemplatePath = nil
		}
	}
	return w
}

// findPodTemplate returns the first descendant of node that has spec.containers, and its path.
// If there is only a bare containers list, it returns that list's parent, which cannot be injected.
func findPodTemplate(node *yamledit.Node, path []string) (*yamledit.Node, []string) {
	hasContainers := func(parent *yamledit.Node) bool {
		return slices.ContainsFunc(parent.Get("containers").Items(), func(item *yamledit.Node) bool {
			return item.Get("image").Exists()
		})
	}
	if hasContainers(node.Get("spec")) || hasContainers(node) {
		return node, path
	}
	for _, child := range node.Children() {
		if template, templatePath := findPodTemplate(child, append(slices.Clip(path), child.Key())); template != nil {
			return template, templatePath
		}
	}
	return nil, nil
}
