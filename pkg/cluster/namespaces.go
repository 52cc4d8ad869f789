package cluster

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
)

const namespaces = "namespaces"

// GetNamespaceUID returns "" for a namespace that does not exist.
func (c *Client) GetNamespaceUID(ctx context.Context, name string) (string, error) {
	var namespace corev1.Namespace
	err := c.do(ctx, request{verb: verbGet, resource: namespaces, name: name}, &namespace)
	return string(namespace.UID), ignoreNotFound(err)
}

// CreateNamespace returns the UID of the namespace, also if another client created it concurrently.
func (c *Client) CreateNamespace(ctx context.Context, name string, dryRun bool) (string, error) {
	var created corev1.Namespace
	err := c.do(ctx, newWriteRequest(namespaces, &corev1.Namespace{Name: name}, dryRun), &created)
	if errors.Is(err, ErrConflict) {
		if uid, getErr := c.GetNamespaceUID(ctx, name); uid != "" || getErr != nil {
			return uid, getErr
		}
	}
	return string(created.UID), err
}
