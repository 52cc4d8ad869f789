package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// SecretReferences maps the name of a Secret to one object that references it, in kubectl's form.
type SecretReferences struct {
	Active map[string]string
	// Retained holds the references of previous revisions, which `kubectl rollout undo` can restore.
	Retained map[string]string
	// ForbiddenKinds were not searched, because RBAC does not allow listing them.
	ForbiddenKinds []string
}

// FindSecretReferences searches a namespace for objects that reference any of names, with one list per kind, and stops
// as soon as every name is referenced. It searches the ReplicaSets, then Pods and the standard workloads, then every
// other kind that can reference a Secret, including all custom resources.
// Only in the last stage is a forbidden list not an error.
func (c *Client) FindSecretReferences(ctx context.Context, namespace string, names []string) (SecretReferences, error) {
	references := SecretReferences{Active: map[string]string{}, Retained: map[string]string{}}
	// Of several references the last is reported, so the top-level workloads come last.
	for _, kinds := range [][]string{{workloadstate.KindReplicaSet}, {
		workloadstate.KindPod, workloadstate.KindControllerRevision, workloadstate.KindJob, workloadstate.KindCronJob,
		workloadstate.KindDaemonSet, workloadstate.KindStatefulSet, workloadstate.KindDeployment, workloadstate.KindRollout,
	}} {
		// The usual idle run has only superseded Secrets, all of which a previous ReplicaSet retains.
		if !slices.ContainsFunc(names, func(name string) bool { return references.Retained[name] == "" }) {
			return references, nil
		}
		if err := cmp.Or(c.searchResources(ctx, namespace, getResources(kinds...), names, references)...); err != nil {
			return references, err
		}
	}
	unreferenced := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return references.Active[name] != "" || references.Retained[name] != ""
	})
	if len(unreferenced) == 0 {
		return references, nil
	}
	resources, err := c.listOtherReferencingResources(ctx)
	if err != nil {
		return references, err
	}
	for i, err := range c.searchResources(ctx, namespace, resources, unreferenced, references) {
		if errors.Is(err, ErrForbidden) {
			references.ForbiddenKinds = append(references.ForbiddenKinds, resources[i].kind)
		} else if err != nil {
			return references, err
		}
	}
	return references, nil
}

// listOtherReferencingResources returns the built-in resources besides workloads whose types can reference a Secret,
// and the resources of every API group that is not built in.
func (c *Client) listOtherReferencingResources(ctx context.Context) ([]resource, error) {
	custom, err := c.discoverResources(ctx, isCustomGroup)
	return slices.Concat([]resource{
		{kind: "ServiceAccount", apiPath: coreAPI, name: "serviceaccounts", isUnstructured: true},
		{kind: "PodTemplate", apiPath: coreAPI, name: "podtemplates", isUnstructured: true},
		{kind: "ReplicationController", apiPath: coreAPI, name: "replicationcontrollers", isUnstructured: true},
		{kind: "Ingress", apiPath: "/apis/networking.k8s.io/v1", name: "ingresses", isUnstructured: true},
	}, slices.DeleteFunc(custom, func(r resource) bool { return r.kind == workloadstate.KindRollout })), err
}

// searchResources adds to references, and returns the error of each resource at its index.
func (c *Client) searchResources(
	ctx context.Context,
	namespace string,
	resources []resource,
	names []string,
	references SecretReferences,
) []error {
	nameSet := make(map[string]bool, len(names))
	for _, name := range names {
		nameSet[name] = true
	}
	found := make([]SecretReferences, len(resources))
	errs := parallel.Each(MaxInFlight, resources, func(i int, r resource) error {
		found[i] = SecretReferences{Active: map[string]string{}, Retained: map[string]string{}}
		_, err := c.visitObjects(ctx, namespace, r, func(item runtime.Object) error {
			return found[i].addObject(r.kind, item, nameSet)
		})
		return err
	})
	for _, ofResource := range found {
		maps.Copy(references.Active, ofResource.Active)
		maps.Copy(references.Retained, ofResource.Retained)
	}
	return errs
}

func (s SecretReferences) addObject(kind string, item runtime.Object, names map[string]bool) error {
	referenced, err := workloadstate.FindSecretNames(item, names)
	if len(referenced) == 0 {
		return err
	}
	metadata, err := meta.Accessor(item)
	if err != nil {
		return err
	}
	destination := s.Active
	if workloadstate.IsInactive(item) {
		destination = s.Retained
		if kind == workloadstate.KindPod {
			return nil // a finished Pod never starts again
		}
	}
	for _, name := range referenced {
		destination[name] = workloadstate.Ref{Kind: kind, Name: metadata.GetName()}.String()
	}
	return nil
}

// isCustomGroup reports whether an API group is neither built into Kubernetes nor one of its metrics APIs.
func isCustomGroup(group string) bool {
	name, isKubernetesGroup := strings.CutSuffix(group, ".k8s.io")
	hasBuiltInName := !strings.Contains(name, ".") || strings.HasSuffix(name, ".apiserver") ||
		name == "rbac.authorization"
	isBuiltIn := !strings.Contains(group, ".") || isKubernetesGroup && hasBuiltInName
	return !isBuiltIn && !strings.HasSuffix(name, ".metrics")
}
