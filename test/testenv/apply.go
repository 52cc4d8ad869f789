package testenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Apply applies manifests server-side, with namespace as the default namespace.
// A status is applied too, because no kubelet or Rollouts controller would write it.
// RBAC objects are in effect on return.
func (c *Client) Apply(ctx context.Context, namespace, manifests string) error {
	objects, err := c.apply(ctx, namespace, manifests)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GroupVersionKind().Group == "rbac.authorization.k8s.io"
	}) {
		return c.waitForRBAC(ctx)
	}
	return nil
}

// CreateNamespace creates a namespace unless it exists.
func (c *Client) CreateNamespace(ctx context.Context, name string) error {
	return c.Apply(ctx, "", fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %q}", name))
}

// DecodeManifests parses a stream of YAML or JSON manifests.
func DecodeManifests(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	// The separator prevents flow-style YAML from being detected as JSON.
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader("---\n" + manifests))
	for {
		var object *unstructured.Unstructured
		switch err := decoder.Decode(&object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case object != nil:
			objects = append(objects, object)
		}
	}
}

func (c *Client) apply(ctx context.Context, namespace, manifests string) ([]*unstructured.Unstructured, error) {
	objects, err := DecodeManifests(manifests)
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 {
		return nil, errors.New("there is no manifest to apply")
	}
	for _, object := range objects {
		if err := c.applyOne(ctx, cmp.Or(object.GetNamespace(), namespace), object); err != nil {
			return nil, fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return objects, nil
}

func (c *Client) applyOne(ctx context.Context, namespace string, object *unstructured.Unstructured) error {
	resource, err := c.getResourceClientForKind(object.GroupVersionKind(), namespace)
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: "testenv", Force: true}
	if _, err := resource.Apply(ctx, object.GetName(), object, options); err != nil || object.Object["status"] == nil {
		return err
	}
	// For a kind without the subresource, the first apply has already stored the status.
	if _, err := resource.ApplyStatus(ctx, object.GetName(), object, options); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
