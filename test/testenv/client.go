package testenv

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/util/jsonpath"
)

// Client is the tests' equivalent of kubectl.
type Client struct {
	discovery *discovery.DiscoveryClient
	mapper    *restmapper.DeferredDiscoveryRESTMapper
	dynamic   *dynamic.DynamicClient
}

// Ref names one object or, without a Name, all that match the Selector.
type Ref struct {
	// Resource is singular or plural, with its group where that is ambiguous.
	Resource string
	// Namespace is ignored for resources that have none.
	Namespace string
	Name      string
	Selector  string
}

func newClient(config *rest.Config) (*Client, error) {
	discoverer, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(config)
	return &Client{
		discoverer,
		restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discoverer)),
		objects,
	}, err
}

// Get returns the objects that ref names, in order of name.
func (c *Client) Get(ctx context.Context, ref Ref) ([]unstructured.Unstructured, error) {
	resource, err := c.getResourceClient(ref)
	if err != nil {
		return nil, err
	}
	if ref.Name != "" {
		object, err := resource.Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return []unstructured.Unstructured{*object}, nil
	}
	list, err := resource.List(ctx, metav1.ListOptions{LabelSelector: ref.Selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// Query prints a JSONPath template as kubectl does: for the named object, or else for a list with .items.
func (c *Client) Query(ctx context.Context, ref Ref, template string) (string, error) {
	path := jsonpath.New("query").AllowMissingKeys(true)
	if err := path.Parse(template); err != nil {
		return "", err
	}
	objects, err := c.Get(ctx, ref)
	if err != nil {
		return "", err
	}
	data := (&unstructured.UnstructuredList{Items: objects}).UnstructuredContent()
	if ref.Name != "" {
		data = objects[0].Object
	}
	var text strings.Builder
	err = path.Execute(&text, data)
	return text.String(), err
}

// Patch sends a JSON merge patch to the objects that ref names, or to their subresource.
func (c *Client) Patch(ctx context.Context, ref Ref, patch string, subresource ...string) error {
	return c.forEachObject(ctx, ref, func(resource dynamic.ResourceInterface, name string) error {
		_, err := resource.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
		return err
	})
}

// Delete deletes the objects that ref names. Their dependents are deleted in the background, if the controllers run.
func (c *Client) Delete(ctx context.Context, ref Ref) error {
	options := metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		PropagationPolicy:  new(metav1.DeletePropagationBackground),
	}
	return c.forEachObject(ctx, ref, func(resource dynamic.ResourceInterface, name string) error {
		return resource.Delete(ctx, name, options)
	})
}

// forEachObject returns an error when nothing matches, so that a test cannot pass without changing anything.
func (c *Client) forEachObject(
	ctx context.Context,
	ref Ref,
	change func(resource dynamic.ResourceInterface, name string) error,
) error {
	resource, err := c.getResourceClient(ref)
	if err != nil {
		return err
	}
	objects, err := c.Get(ctx, ref)
	if err != nil {
		return err
	}
	if len(objects) == 0 {
		return fmt.Errorf("no %s in %s match %q", ref.Resource, ref.Namespace, ref.Selector)
	}
	for _, object := range objects {
		if err := change(resource, object.GetName()); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) getResourceClient(ref Ref) (dynamic.ResourceInterface, error) {
	kind, err := c.mapper.KindFor(schema.ParseGroupResource(ref.Resource).WithVersion(""))
	if err != nil {
		return nil, err
	}
	return c.getResourceClientForKind(kind, ref.Namespace)
}

func (c *Client) getResourceClientForKind(
	kind schema.GroupVersionKind,
	namespace string,
) (dynamic.ResourceInterface, error) {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		namespace = ""
	}
	return c.dynamic.Resource(mapping.Resource).Namespace(namespace), nil
}
