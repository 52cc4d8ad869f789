package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// pageSize is the limit parameter of a list request, as in kubectl.
const pageSize = "500"

// Listing is all objects of one kind in a namespace, or the error that prevented listing them.
type Listing struct {
	Kind    string
	Objects []workloadstate.Object
	Err     error
	// Forbidden marks a custom workload kind that RBAC does not allow listing. Err is then nil.
	Forbidden bool

	resource resource
	// resourceVersion is where a watch starts. It is empty if the kind was not listed.
	resourceVersion string
}

// ListKinds lists the kinds, which are workloadstate's constants, concurrently.
func (c *Client) ListKinds(ctx context.Context, namespace string, kinds []string) []Listing {
	return c.listResources(ctx, namespace, getResources(kinds...))
}

// ListObjects is ListKinds, but fails if any list fails.
func (c *Client) ListObjects(ctx context.Context, namespace string, kinds ...string) ([]workloadstate.Object, error) {
	var objects []workloadstate.Object
	for _, listing := range c.ListKinds(ctx, namespace, kinds) {
		if listing.Err != nil {
			return nil, listing.Err
		}
		objects = append(objects, listing.Objects...)
	}
	return objects, nil
}

// ListCustomWorkloads lists each of kinds that the cluster serves and that ListKinds does not cover.
// A failed discovery request is returned as a Listing with Err.
func (c *Client) ListCustomWorkloads(ctx context.Context, namespace string, kinds []naming.WorkloadKind) []Listing {
	groups := map[string]bool{}
	podTemplatePaths := map[string]string{}
	for _, kind := range kinds {
		if qualified := workloadstate.QualifyKind(kind.Group, kind.Kind); qualified != kind.Kind {
			groups[kind.Group] = true
			podTemplatePaths[qualified] = kind.PodTemplatePath
		}
	}
	resources, err := c.discoverResources(ctx, func(group string) bool { return groups[group] })
	if err != nil {
		return []Listing{{Err: err}}
	}
	for i := range resources {
		resources[i].podTemplatePath = podTemplatePaths[resources[i].kind]
	}
	listings := c.listResources(ctx, namespace, slices.DeleteFunc(resources, func(r resource) bool {
		return r.podTemplatePath == ""
	}))
	for i, listing := range listings {
		if errors.Is(listing.Err, ErrForbidden) {
			listings[i].Forbidden, listings[i].Err = true, nil
		}
	}
	return listings
}

func (c *Client) listResources(ctx context.Context, namespace string, resources []resource) []Listing {
	listings := make([]Listing, len(resources))
	errs := parallel.Each(len(resources), resources, func(i int, r resource) (err error) {
		listings[i], err = c.listResource(ctx, namespace, r)
		return err
	})
	for i, err := range errs {
		if err != nil {
			listings[i] = Listing{Kind: resources[i].kind, Err: err, resource: resources[i]}
		}
	}
	return listings
}

func (c *Client) listResource(ctx context.Context, namespace string, r resource) (listing Listing, err error) {
	listing = Listing{Kind: r.kind, resource: r}
	listing.resourceVersion, err = c.visitObjects(ctx, namespace, r, func(item runtime.Object) error {
		object, err := r.convert(item)
		listing.Objects = append(listing.Objects, object)
		return err
	})
	return listing, err
}

// visitObjects lists a resource page by page and returns the list's resourceVersion.
// A custom resource that is not installed has no objects.
func (c *Client) visitObjects(
	ctx context.Context,
	namespace string,
	r resource,
	visit func(runtime.Object) error,
) (string, error) {
	for request := r.newRequest(verbList, namespace); ; {
		var page runtime.Object
		err := c.send(ctx, request, func(ctx context.Context) (err error) {
			page, err = c.buildRequest(request).Param("limit", pageSize).Do(ctx).Get()
			return err
		})
		if r.isUnstructured && errors.Is(err, errNotFound) && request.continueToken == "" {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		list, err := meta.ListAccessor(page)
		if err != nil {
			return "", err
		}
		if err := meta.EachListItem(page, visit); err != nil {
			return "", err
		}
		request.continueToken = list.GetContinue()
		if request.continueToken == "" {
			return list.GetResourceVersion(), nil
		}
	}
}

// getResources returns the resources of workloadstate's kinds, which need no discovery.
func getResources(kinds ...string) []resource {
	resources := make([]resource, len(kinds))
	for i, kind := range kinds {
		resources[i] = resource{kind: kind, apiPath: "/apis/apps/v1", name: strings.ToLower(kind) + "s"}
		switch kind {
		case workloadstate.KindPod:
			resources[i].apiPath = coreAPI
		case workloadstate.KindJob, workloadstate.KindCronJob:
			resources[i].apiPath = "/apis/batch/v1"
		case workloadstate.KindRollout:
			resources[i].apiPath = argoAPI
			resources[i].isUnstructured = true
		}
	}
	return resources
}

func (r resource) newRequest(verb verb, namespace string) request {
	return request{
		verb:           verb,
		apiPath:        r.apiPath,
		resource:       r.name,
		namespace:      namespace,
		isUnstructured: r.isUnstructured,
	}
}

func (r resource) convert(item runtime.Object) (workloadstate.Object, error) {
	if raw, ok := item.(*unstructured.Unstructured); ok && r.podTemplatePath != "" {
		return workloadstate.ConvertCustom(raw, r.podTemplatePath)
	}
	return workloadstate.Convert(item)
}

// ListWorkloadsAndPods lists the built-in workload kinds, those of customKinds, Jobs and Pods concurrently.
func (c *Client) ListWorkloadsAndPods(
	ctx context.Context,
	namespace string,
	customKinds []naming.WorkloadKind,
) []Listing {
	var builtin, custom []Listing
	err := parallel.Do(func() error {
		kinds := append(workloadstate.ListWorkloadKinds(), workloadstate.KindPod, workloadstate.KindJob)
		builtin = c.ListKinds(ctx, namespace, kinds)
		return nil
	}, func() error {
		custom = c.ListCustomWorkloads(ctx, namespace, slices.Concat(naming.ListBuiltinWorkloadKinds(), customKinds))
		return nil
	})
	if err != nil {
		return []Listing{{Err: err}}
	}
	return append(builtin, custom...)
}
