package workload

import (
	"slices"
	"strings"
)

const syncOptionsAnnotation = "argocd.argoproj.io/sync-options"

// hasImmutableTemplate reports whether the API server rejects updates of the workload's pod spec.
func (w Workload) hasImmutableTemplate() bool {
	return w.Group == "batch" && w.Kind == "Job" || w.Group == "" && w.Kind == "Pod"
}

// isHook reports whether Argo CD or Helm creates the object anew for each sync.
func (w Workload) isHook() bool {
	return getAnnotation(w.Object, "argocd.argoproj.io/hook").Exists() ||
		getAnnotation(w.Object, "helm.sh/hook").Exists()
}

// allowRecreation adds the sync options with which Argo CD runs kubectl apply --force, which deletes and
// re-creates an object only if its update is rejected. Replace=true would rerun a Job on every sync instead.
// Server-side apply ignores --force, so it is disabled for the object.
func allowRecreation(change *Change) {
	annotation := getAnnotation(change.Workload.Object, syncOptionsAnnotation)
	options := strings.FieldsFunc(annotation.Text(), func(char rune) bool { return char == ',' || char == ' ' })
	required := []string{"Force=true", "ServerSideApply=false"}
	if slices.Contains(options, "Replace=true") {
		required = required[:1]
	}
	missing := filter(required, func(option string) bool { return !slices.Contains(options, option) })
	if len(missing) > 0 {
		change.setText(annotation, strings.Join(append(options, missing...), ","))
	}
}
