package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

const configMaps = "configmaps"

// GetConfigMap returns nil if the ConfigMap does not exist.
func (c *Client) GetConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	var object corev1.ConfigMap
	err := c.do(ctx, request{verb: verbGet, resource: configMaps, namespace: namespace, name: name}, &object)
	if err != nil {
		return nil, ignoreNotFound(err)
	}
	return &object, nil
}

// WriteConfigMap creates an object that has no resourceVersion, and otherwise updates it.
func (c *Client) WriteConfigMap(ctx context.Context, object *corev1.ConfigMap) (*corev1.ConfigMap, error) {
	var written corev1.ConfigMap
	return &written, c.do(ctx, newWriteRequest(configMaps, object, false), &written)
}

// DeleteConfigMap deletes the object unless it has changed since it was read.
func (c *Client) DeleteConfigMap(ctx context.Context, object *corev1.ConfigMap) error {
	return ignoreNotFound(
		c.do(
			ctx,
			newDeleteRequest(configMaps, object.Namespace, object.Name, object.UID, object.ResourceVersion, false),
			nil,
		),
	)
}
