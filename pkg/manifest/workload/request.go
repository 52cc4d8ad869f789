package workload

import (
	"cmp"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/suggestion"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Selector is the configuration that identifies an app's workloads among its manifests.
type Selector struct {
	// Workload is the main workload, as NAME or KIND/NAME. If empty, it is inferred from the app's name.
	Workload string
	// Container is the container of the main workload. If empty, it is inferred.
	Container string
	// SharesManifests is true if the manifests also contain other apps' workloads.
	// A workload then belongs to the app only by its name, or by a reference to the app's Secret.
	SharesManifests bool
	// Scope, if not nil, limits the app to these workloads, each KIND/NAME.
	Scope []string
	// PreviousTargets are those of an injection that the manifests lack, because it is applied to them from another
	// file. They decide among several workloads or containers that nothing else selects.
	PreviousTargets []Target
	// Kinds are the workload kinds in addition to the built-in ones.
	Kinds []naming.WorkloadKind
}

// WithSettings returns the selector with the settings that a hint suggests.
func (s Selector) WithSettings(settings suggestion.Settings) Selector {
	s.Workload = cmp.Or(settings.Workload, s.Workload)
	s.Container = cmp.Or(settings.Container, s.Container)
	s.Kinds = slices.Concat(s.Kinds, settings.Kinds)
	return s
}

// Request is the desired injection of one app.
type Request struct {
	naming.InjectionSpec
	Selector Selector
	// Adopt allows replacing a reference to a Secret that is not the app's own.
	Adopt bool
	// IsChanged treats the Secret name and the hash as new, even if the manifests already contain them.
	IsChanged bool
	JobOrigin JobOrigin
	// AcceptsEquivalents accepts another form of the injection that has the same effect, because the values of a chart
	// may not allow the usual one.
	AcceptsEquivalents bool
}

// listWorkloads returns the workloads within the selector's scope, with its kinds applied and workloadRefs merged.
func (r Request) listWorkloads(inventory Inventory) []Workload {
	var workloads []Workload
	for _, w := range inventory.Workloads {
		if r.Selector.Scope == nil || slices.Contains(r.Selector.Scope, w.formatID()) {
			workloads = append(workloads, w.applyKinds(r.Selector.Kinds))
		}
	}
	return mergeWorkloadRefs(workloads)
}

// listAppNames returns the names that identify a workload or a container as the app's.
func (r Request) listAppNames() []string { return []string{r.App, r.Tenant + "-" + r.App} }

// isMainByName reports whether w has the configured name or, if none is configured, the app's.
func (r Request) isMainByName(w Workload) bool {
	if r.Selector.Workload != "" {
		return w.hasName(r.Selector.Workload)
	}
	return w.hasName(r.listAppNames()...)
}

// isVariableName reports whether name is the variable of the current or a former scheme.
func (r Request) isVariableName(name string) bool {
	return slices.ContainsFunc(r.ListSchemes(), func(scheme naming.Scheme) bool { return scheme.Env == name })
}

// listAnnotationNames returns the distinct hash annotations of the current and the former schemes, the current one
// first.
func (r Request) listAnnotationNames() []string {
	var names []string
	for _, scheme := range r.ListSchemes() {
		if !slices.Contains(names, scheme.Annotation) {
			names = append(names, scheme.Annotation)
		}
	}
	return names
}
