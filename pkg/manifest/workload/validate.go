package workload

import (
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// ErrOtherNamespace is wrapped by the error for a workload that is not in the namespace of the tenant's Secrets.
var ErrOtherNamespace = errors.New("is deployed to the namespace")

// checkInjectable rejects a target whose pod template cannot receive the injection.
func (r planner) checkInjectable(w Workload) error {
	if ref := w.getWorkloadRef(); !ref.IsNull() {
		return usererror.New(
			"%s: the workloadRef of %s names %q, which is not a workload in the manifests of %s",
			ref.Position(),
			w,
			ref.Get("name").Text(),
			r.App,
		).Hint("move that Deployment into the same app as the Rollout")
	}
	if name := w.template.GetPath("metadata", "name"); w.Group == "serving.knative.dev" && name.Text() != "" {
		return usererror.New("%s: %s has a fixed revision name, so Knative would reject a new hash", name.Position(), w).
			Hint("remove spec.template.metadata.name, so that Knative generates revision names")
	}
	return r.checkNamespace(w)
}

// checkNamespace rejects a workload that is deployed to a namespace other than that of the tenant's Secrets.
func (r planner) checkNamespace(w Workload) error {
	for _, object := range append([]Workload{w}, w.rollouts...) {
		if name := object.Namespace.Text(); name != "" && name != r.Namespace {
			return usererror.New("%s: %s %w %q, but the Secrets of %s are in %q",
				object.Namespace.Position(), object, ErrOtherNamespace, name, r.Tenant, r.Namespace).
				Hint("check that these are the files of %s; if they are, set its namespace with --namespace", r.Tenant)
		}
	}
	return nil
}
