// Package workload selects the pod templates and containers of an app that receive its
// Secret, and computes the edits that add, update or remove the injection. It performs no I/O.
package workload

import (
	"fmt"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// Annotations that users set on a workload or on its pod template.
const (
	// InjectAnnotation is "true" to inject a workload, and "false" to exclude it.
	InjectAnnotation = "tiersecret/inject"
	// ContainerAnnotation names the container to inject.
	ContainerAnnotation = "tiersecret/container"

	defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"
)

// Workload is an object that contains a pod template.
type Workload struct {
	Group, Kind, Name string
	// Alias is the name on the other side of a Kustomize build: with the name prefix
	// and suffix for a source file, and without them for the output. It may be empty.
	Alias string
	// Object is the workload's manifest.
	Object *yamledit.Node
	// Namespace is the node that sets the namespace: metadata.namespace, or a kustomization's override.
	Namespace *yamledit.Node

	template *yamledit.Node
	// unknownTemplatePath is the path of template if the kind is neither built in nor configured.
	unknownTemplatePath []string
	// rollouts reference this workload by workloadRef. Their names and annotations apply to it.
	rollouts []Workload
}

func (w Workload) String() string { return fmt.Sprintf("%s %q", w.Kind, w.Name) }

func (w Workload) formatID() string { return w.Kind + "/" + w.Name }

// HasUnknownKind reports whether the kind is neither built in nor configured.
func (w Workload) HasUnknownKind() bool { return w.unknownTemplatePath != nil }

// neverReplacesPods reports whether the workload's pods keep running after a change of its template.
func (w Workload) neverReplacesPods() bool {
	return w.Group == "apps" && w.Kind == "ReplicaSet" || w.Group == "" && w.Kind == "ReplicationController"
}

// getWorkloadRef returns a Rollout's workloadRef. It is null for any other workload.
func (w Workload) getWorkloadRef() *yamledit.Node { return w.Object.GetPath("spec", "workloadRef") }

// mergeWorkloadRefs moves each Rollout into the workload that its workloadRef names, so that the two count as one.
func mergeWorkloadRefs(workloads []Workload) []Workload {
	type identity struct{ kind, name string }
	indexes := map[identity]int{}
	var merged, rollouts []Workload
	for _, w := range workloads {
		if w.getWorkloadRef().IsNull() {
			indexes[identity{w.Kind, w.Alias}], indexes[identity{w.Kind, w.Name}] = len(merged), len(merged)
			merged = append(merged, w)
		} else {
			rollouts = append(rollouts, w)
		}
	}
	for _, rollout := range rollouts {
		ref := rollout.getWorkloadRef()
		if index, found := indexes[identity{ref.Get("kind").Text(), ref.Get("name").Text()}]; found {
			merged[index].rollouts = append(merged[index].rollouts, rollout)
		} else {
			merged = append(merged, rollout)
		}
	}
	return merged
}

// findAnnotation searches the workload, then its pod template, then its Rollouts.
func (w Workload) findAnnotation(name string) *yamledit.Node {
	objects := []*yamledit.Node{w.Object, w.template}
	for _, rollout := range w.rollouts {
		objects = append(objects, rollout.Object)
	}
	var annotation *yamledit.Node
	for _, object := range objects {
		annotation = getAnnotation(object, name)
		if !annotation.IsNull() {
			break
		}
	}
	return annotation
}

func getAnnotation(object *yamledit.Node, name string) *yamledit.Node {
	return object.GetPath("metadata", "annotations", name)
}

// hasName reports whether one of names, each NAME or KIND/NAME, identifies the workload or one of its Rollouts.
func (w Workload) hasName(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && slices.Contains([]string{w.Name, w.Alias, w.formatID(), w.Kind + "/" + w.Alias}, name)
	}) || slices.ContainsFunc(w.rollouts, func(rollout Workload) bool { return rollout.hasName(names...) })
}

func (w Workload) listContainers() []*yamledit.Node {
	return w.template.GetPath("spec", "containers").Items()
}

func (w Workload) listInitContainers() []*yamledit.Node {
	return w.template.GetPath("spec", "initContainers").Items()
}

func (w Workload) listAllContainers() []*yamledit.Node {
	return append(w.listContainers(), w.listInitContainers()...)
}

// Container is a container or an init container of a workload.
type Container struct {
	// Workload is KIND/NAME.
	Workload string
	// Image has no tag and no digest.
	Name, Image string
	// Fields is the container's entry, and PodTemplate that of its workload.
	Fields, PodTemplate *yamledit.Node
	IsOptedOut          bool
}

// DescribeContainers returns the workload's containers, followed by its init containers.
func (w Workload) DescribeContainers() []Container {
	var containers []Container
	for _, fields := range w.listAllContainers() {
		containers = append(containers, Container{
			Workload:    w.formatID(),
			Name:        fields.Get("name").Text(),
			Image:       getImageRepository(fields),
			Fields:      fields,
			PodTemplate: w.template,
			IsOptedOut:  w.isOptedOut(),
		})
	}
	return containers
}
