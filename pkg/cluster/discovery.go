package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// groupsPath is the path below which every API group but the core group is served.
const groupsPath = "/apis"

// resource is a listable, namespaced API resource.
type resource struct {
	// kind is in the form of workloadstate.Ref.Kind.
	kind    string
	apiPath string
	name    string
	// isUnstructured means that the scheme has no Go type for the kind.
	isUnstructured bool
	// podTemplatePath is set for a workload that workloadstate.ConvertCustom converts.
	podTemplatePath string
}

// discoverResources returns the resources of the named API groups that includeGroup accepts, each in its most
// preferred version. It fails if the discovery of one of these groups failed, and ignores the failure of any other.
func (c *Client) discoverResources(ctx context.Context, includeGroup func(group string) bool) ([]resource, error) {
	apis, err := c.listAPIs(ctx)
	if err != nil {
		return nil, err
	}
	var resources []resource
	seenKinds := map[string]bool{}
	for _, api := range apis {
		group := api.GroupVersion.Group
		if group == "" || !includeGroup(group) {
			continue
		}
		if err := c.checkAPI(api); err != nil {
			c.discovery.invalidate() // so that a retry can succeed
			return nil, err
		}
		for _, found := range api.Resources {
			kind := workloadstate.QualifyKind(group, found.Kind)
			if !isListableInNamespace(found) || seenKinds[kind] {
				continue
			}
			seenKinds[kind] = true
			resources = append(resources, resource{
				kind:           kind,
				apiPath:        formatAPIPath(api),
				name:           found.Name,
				isUnstructured: true,
			})
		}
	}
	return resources, nil
}

// listAPIs returns the cached result of Discoverer.ListAPIs, which the caller must not modify.
func (c *Client) listAPIs(ctx context.Context) ([]API, error) {
	return c.discovery.get(func() ([]API, error) {
		var apis []API
		err := c.send(ctx, request{verb: verbGet, resource: groupsPath}, func(ctx context.Context) (err error) {
			apis, err = c.discoverer.ListAPIs(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
		return apis, ctx.Err() // a cancellation can leave the result incomplete
	})
}

// checkAPI returns the sanitized api.Err. An API that was deleted during the discovery is not an error.
func (c *Client) checkAPI(api API) error {
	if errors.Is(api.Err, ErrStaleAPI) {
		return usererror.New("cannot discover %s: %w", api.GroupVersion, classifiedError{api.Err, ErrUnavailable}).
			Hint(
				"check `kubectl get apiservice %s.%s`, then rerun the command",
				api.GroupVersion.Version, api.GroupVersion.Group,
			)
	}
	return ignoreNotFound(c.sanitizeAPIError(request{verb: verbGet, resource: formatAPIPath(api)}, api.Err))
}

func formatAPIPath(api API) string { return groupsPath + "/" + api.GroupVersion.String() }

func isSubresource(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") }

func isListableInNamespace(r metav1.APIResource) bool {
	return r.Namespaced && !isSubresource(r) && slices.Contains(r.Verbs, string(verbList))
}
