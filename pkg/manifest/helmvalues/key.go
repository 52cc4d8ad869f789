// Package helmvalues keeps an app's injection in the values of a Helm chart. It selects the values that carry each
// part of the injection to the pod template, recognizes them in a values file, and computes that file's edits.
// It performs no I/O.
package helmvalues

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// ReservedKey is the parent of the values that a chart does not have by itself.
const ReservedKey = "tiersecret"

// Form is the type of a chart's value, and the part of a pod template that it becomes.
type Form int

// The forms. Those that can set variables are in order of preference for a single variable.
const (
	// FormEnvList is a list of env entries.
	FormEnvList Form = iota
	// FormValueFromMap maps a variable's name to a mapping with valueFrom.
	FormValueFromMap
	// FormSourceMap maps a variable's name to the content of valueFrom.
	FormSourceMap
	// FormEnvFromList is a list of envFrom entries.
	FormEnvFromList
	// FormSecretName is the name of a Secret, from which the chart makes its own entries.
	FormSecretName
	// FormMountList is a list of volumeMounts entries.
	FormMountList
	// FormVolumeList is a list of volumes entries.
	FormVolumeList
	// FormAnnotations is a mapping of pod annotations.
	FormAnnotations
)

func (f Form) setsVariables() bool { return f <= FormSecretName }

func (f Form) isMap() bool { return f == FormValueFromMap || f == FormSourceMap }

func (f Form) isList() bool {
	return f == FormEnvList || f == FormEnvFromList || f == FormMountList || f == FormVolumeList
}

// selectEntries returns the entries from which a value of this form is made.
func (f Form) selectEntries(entries workload.Entries) []yamledit.Map {
	switch f {
	case FormEnvList, FormValueFromMap, FormSourceMap:
		return entries.Env
	case FormEnvFromList, FormSecretName:
		return entries.EnvFrom
	case FormMountList:
		return entries.VolumeMounts
	case FormVolumeList:
		return entries.Volumes
	default:
		return nil
	}
}

// getSecretName returns the node that names the Secret in a child of a value of this form.
func (f Form) getSecretName(entry *yamledit.Node) *yamledit.Node {
	switch f {
	case FormEnvFromList:
		return entry.GetPath("secretRef", "name")
	case FormVolumeList:
		return entry.GetPath("secret", "secretName")
	default:
		return f.getSecretKeyRef(entry).Get("name")
	}
}

func (f Form) getSecretKeyRef(entry *yamledit.Node) *yamledit.Node {
	if f == FormSourceMap {
		return entry.Get("secretKeyRef")
	}
	return entry.GetPath("valueFrom", "secretKeyRef")
}

// getEntryName returns the name of a variable or a volume, which is a field of a list item or the key in a map.
func getEntryName(entry *yamledit.Node) string {
	if entry.Key() != "" {
		return entry.Key()
	}
	return entry.Get("name").Text()
}

// Key is a value of a chart.
type Key struct {
	Path []string
	Form Form
}

func (k Key) String() string { return strings.Join(k.Path, ".") }

func (k Key) equals(other Key) bool { return k.Form == other.Form && slices.Equal(k.Path, other.Path) }

// Binding is the values that carry an app's injection.
type Binding []Key

// Equal reports whether both have the same keys, in any order.
func (b Binding) Equal(other Binding) bool {
	return len(b) == len(other) && !slices.ContainsFunc(b, func(key Key) bool { return !other.contains(key) })
}

func (b Binding) contains(key Key) bool { return slices.ContainsFunc(b, key.equals) }

func (b Binding) hasForm(forms ...Form) bool {
	return slices.ContainsFunc(b, func(key Key) bool { return slices.Contains(forms, key.Form) })
}
