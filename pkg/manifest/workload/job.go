package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	// RerunAnnotation with the value "true" lets a Job run again for each new value.
	RerunAnnotation = "tiersecret/rerun"

	syncOptionsAnnotation = "argocd.argoproj.io/sync-options"
	forceOption           = "Force=true"
	clientSideOption      = "ServerSideApply=false"
	replaceOption         = "Replace=true"
)

// JobOrigin says what is known about the Secret that a Job was created with. A change of its name would run the Job
// again, or be rejected by the API server.
type JobOrigin int

const (
	// JobsAsWritten means that the manifests are deployed as they are, so that an injected Job names that Secret.
	JobsAsWritten JobOrigin = iota
	// JobsAsPinned means that the manifests are injected anew at each render, so that only a pin names it.
	JobsAsPinned
	// JobsFromValues means that a chart gives all workloads one name. Its Jobs must allow their re-creation.
	JobsFromValues
)

// hasImmutableTemplate reports whether the API server rejects updates of the workload's pod spec.
func (w Workload) hasImmutableTemplate() bool { return w.IsJob() || w.Group == "" && w.Kind == "Pod" }

// IsJob reports whether the workload is a Kubernetes Job.
func (w Workload) IsJob() bool { return w.Group == "batch" && w.Kind == "Job" }

// isHook reports whether Argo CD or Helm creates the object anew for each sync.
func (w Workload) isHook() bool {
	return getAnnotation(w.Object, "argocd.argoproj.io/hook").Exists() ||
		getAnnotation(w.Object, "helm.sh/hook").Exists()
}

func (w Workload) listSyncOptions() []string {
	text := getAnnotation(w.Object, syncOptionsAnnotation).Text()
	return strings.FieldsFunc(text, func(char rune) bool { return char == ',' || char == ' ' })
}

// hasStampedOptions reports whether the sync options are those that allowRecreation adds. Earlier releases gave them to
// every Job, so they are no opt-in.
func (w Workload) hasStampedOptions() bool {
	options := w.listSyncOptions()
	return slices.Contains(options, forceOption) && slices.Contains(options, clientSideOption) &&
		!slices.Contains(options, replaceOption)
}

// isForcedByUser reports whether the manifest's own sync options let Argo CD re-create the object.
func (w Workload) isForcedByUser() bool {
	return slices.Contains(w.listSyncOptions(), forceOption) && !w.hasStampedOptions()
}

// runsOnce reports whether w is a Job that is not a hook, and whose manifest does not allow it to run again.
func (r Request) runsOnce(w Workload) bool {
	mayRerun := w.isHook() || w.isForcedByUser() || w.findAnnotation(RerunAnnotation).Text() == "true"
	return w.IsJob() && !mayRerun && r.JobOrigin != JobsFromValues
}

func (r Request) findPin(w Workload) (naming.JobPin, bool) {
	for name, pin := range r.JobPins {
		if w.hasName(name) && r.runsOnce(w) {
			return pin, true
		}
	}
	return naming.JobPin{}, false
}

// keepsManifest reports whether w is a Job that runs once, and that has been injected. A fixed name alone does not show
// that, because users write it to request a reference.
func (r Request) keepsManifest(w Workload) bool {
	if _, isPinned := r.findPin(w); isPinned || !r.runsOnce(w) || r.JobOrigin != JobsAsWritten {
		return false
	}
	return slices.ContainsFunc(r.listReferences(w), func(reference secretReference) bool {
		isFixedName := slices.ContainsFunc(r.ListSchemes(), func(scheme naming.Scheme) bool {
			return reference.name.Is(scheme.FormatFixedName(r.Tenant, r.App))
		})
		return !isFixedName || w.hasStampedOptions()
	})
}

// ListJobSecrets returns the app's own Secrets that the Jobs in inventory refer to.
func (r Request) ListJobSecrets(inventory Inventory) []string {
	var names []string
	for _, job := range filter(r.listWorkloads(inventory), Workload.IsJob) {
		for _, reference := range r.listReferences(job) {
			names = append(names, reference.name.Text())
		}
	}
	return names
}

// applyPin returns the planner of w, which has the pinned Secret if w has one.
func (r planner) applyPin(w Workload) planner {
	if pin, isPinned := r.findPin(w); isPinned {
		r.Secret, r.Projection = pin.Secret, pin.Projection
	}
	return r
}

// completeJob adds the pin of a Job that runs once, or else lets Argo CD re-create a workload that cannot be updated.
func (r planner) completeJob(change *Change) {
	hasNewName := r.IsChanged && r.Secret != r.Scheme.FormatFixedName(r.Tenant, r.App)
	switch w := change.Workload; {
	case r.runsOnce(w):
		change.Pin = naming.JobPin{Secret: r.Secret, Projection: r.Projection}
	case w.isForcedByUser(): // with more options it would look stamped
	case w.hasImmutableTemplate() && !w.isHook() && (len(change.Edits) > 0 || hasNewName):
		allowRecreation(change)
	}
}

// allowRecreation adds the sync options with which Argo CD runs kubectl apply --force, which deletes and
// re-creates an object only if its update is rejected. Replace=true would rerun a Job on every sync instead.
// Server-side apply ignores --force, so it is disabled for the object.
func allowRecreation(change *Change) {
	options, required := change.Workload.listSyncOptions(), []string{forceOption, clientSideOption}
	if slices.Contains(options, replaceOption) {
		required = required[:1]
	}
	missing := filter(required, func(option string) bool { return !slices.Contains(options, option) })
	if len(missing) > 0 {
		annotation := getAnnotation(change.Workload.Object, syncOptionsAnnotation)
		change.setText(annotation, strings.Join(append(options, missing...), ","))
	}
}

// describeEditedJobs returns a note for each Job that runs once, and whose template changes for the first time.
func (r Request) describeEditedJobs(changes []Change) []string {
	const format = `%s keeps this value, and cannot be updated if it exists already: delete it then, or annotate it ` +
		`with %s: "true" to run it for each value`
	var notes []string
	for _, change := range changes {
		_, isPinned := r.findPin(change.Workload)
		if r.runsOnce(change.Workload) && !isPinned && len(change.Edits) > 0 {
			notes = append(notes, fmt.Sprintf(format, change.Workload, RerunAnnotation))
		}
	}
	return notes
}
