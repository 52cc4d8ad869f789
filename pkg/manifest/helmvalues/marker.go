package helmvalues

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Build is the output of a chart.
type Build interface {
	Inventory() workload.Inventory
	ContainsOutsideWorkloads(text string) bool
}

// Effect is where a candidate arrives in a build.
type Effect struct {
	Key Key
	// Receivers are the containers in which the candidate has the effect of its form.
	Receivers []ContainerID
	// Readers are the containers in which it occurs at all or, for a value of a pod, the first container of each pod.
	Readers []Reader
	// IsSchemeVariable reports that a FormSecretName becomes the variable of the default format instead of envFrom.
	IsSchemeVariable bool
}

// ContainerID identifies a container in a build.
type ContainerID struct{ Workload, Name string }

// Reader is a container in which a candidate occurs.
type Reader struct {
	ContainerID
	Image      string
	IsOptedOut bool
}

// formatMarker returns the text that represents the candidate at index. No marker is a prefix of another.
func formatMarker(index int) string { return fmt.Sprintf("tiersecret-probe-%d-end", index) }

type object = map[string]any

// FormatMarkers returns values in which each candidate has an entry with its own marker.
func FormatMarkers(candidates []Key) (string, error) {
	values := object{}
	for index, key := range candidates {
		parent, last := values, len(key.Path)-1
		for _, name := range key.Path[:last] {
			child, isObject := parent[name].(object)
			if !isObject {
				child = object{}
				parent[name] = child
			}
			parent = child
		}
		parent[key.Path[last]] = newMarkerValue(key.Form, index)
	}
	text, err := json.Marshal(values)
	return string(text), err
}

func newMarkerValue(form Form, index int) any {
	marker := formatMarker(index)
	variable := fmt.Sprint("TIERSECRET_PROBE_", index)
	source := object{"secretKeyRef": object{"name": marker, "key": variable}}
	switch form {
	case FormEnvList:
		return []object{{"name": variable, "valueFrom": source}}
	case FormValueFromMap:
		return object{variable: object{"valueFrom": source}}
	case FormSourceMap:
		return object{variable: source}
	case FormEnvFromList:
		return []object{{"secretRef": object{"name": marker}}}
	case FormMountList:
		return []object{{"name": marker, "mountPath": "/" + marker, "subPath": marker, "readOnly": true}}
	case FormVolumeList:
		return []object{{"name": marker, "secret": object{"secretName": marker}}}
	case FormAnnotations:
		return object{marker: marker}
	default:
		return marker
	}
}

// ListEffects evaluates a build with the result of FormatMarkers. It omits each candidate that has no effect, and each
// that also changes an object without pods.
func ListEffects(candidates []Key, build Build, scheme naming.Scheme) []Effect {
	var effects []Effect
	for index, key := range candidates {
		effect := Effect{Key: key}
		marker := formatMarker(index)
		for _, w := range build.Inventory().Workloads {
			if containsText(w.Object, marker) {
				effect.addContainers(w.DescribeContainers(), marker, scheme)
			}
		}
		if len(effect.Receivers) > 0 && !build.ContainsOutsideWorkloads(marker) {
			effects = append(effects, effect)
		}
	}
	return effects
}

func (e *Effect) addContainers(containers []workload.Container, marker string, scheme naming.Scheme) {
	isPodValue := e.Key.Form == FormVolumeList || e.Key.Form == FormAnnotations
	for index, container := range containers {
		id := ContainerID{container.Workload, container.Name}
		if isPodValue && index == 0 || containsText(container.Fields, marker) {
			e.Readers = append(e.Readers, Reader{id, container.Image, container.IsOptedOut})
		}
		hasSchemeVariable := e.Key.Form == FormSecretName &&
			slices.ContainsFunc(container.Fields.Get("env").Items(), func(entry *yamledit.Node) bool {
				reference := FormEnvList.getSecretKeyRef(entry)
				return entry.Get("name").Is(scheme.Env) && reference.Get("name").Is(marker) &&
					reference.Get("key").Is(scheme.Key)
			})
		e.IsSchemeVariable = e.IsSchemeVariable || hasSchemeVariable
		if hasSchemeVariable || hasMarkerEntry(container, e.Key.Form, marker) {
			e.Receivers = append(e.Receivers, id)
		}
	}
}

// hasMarkerEntry reports whether the container has the complete entry that a value of this form stands for.
func hasMarkerEntry(container workload.Container, form Form, marker string) bool {
	hasItem := func(list *yamledit.Node, path ...string) bool {
		return slices.ContainsFunc(list.Items(), func(item *yamledit.Node) bool {
			return item.GetPath(path...).Is(marker) && item.Get("prefix").Text() == ""
		})
	}
	switch form {
	case FormEnvFromList, FormSecretName:
		return hasItem(container.Fields.Get("envFrom"), "secretRef", "name")
	case FormMountList:
		return hasItem(container.Fields.Get("volumeMounts"), "subPath")
	case FormVolumeList:
		return hasItem(container.PodTemplate.GetPath("spec", "volumes"), "secret", "secretName")
	case FormAnnotations:
		return container.PodTemplate.GetPath("metadata", "annotations", marker).Is(marker)
	default:
		return slices.ContainsFunc(container.Fields.Get("env").Items(), func(entry *yamledit.Node) bool {
			reference := FormEnvList.getSecretKeyRef(entry)
			return reference.Get("name").Is(marker) && reference.Get("key").Is(getEntryName(entry))
		})
	}
}

func containsText(node *yamledit.Node, text string) bool {
	return strings.Contains(node.Text(), text) ||
		slices.ContainsFunc(node.Children(), func(child *yamledit.Node) bool { return containsText(child, text) })
}
