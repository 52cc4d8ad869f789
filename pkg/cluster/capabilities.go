package cluster

import (
	"context"
	"slices"
)

// GetCapabilities returns the server's version, and its APIs as Helm lists them: each GROUP/VERSION and each
// GROUP/VERSION/KIND. Like Helm, it omits an API whose discovery failed.
func (c *Client) GetCapabilities(ctx context.Context) (serverVersion string, apiVersions []string, err error) {
	err = c.send(ctx, request{verb: verbGet, resource: "/version"}, func(ctx context.Context) (err error) {
		serverVersion, err = c.discoverer.GetServerVersion(ctx)
		return err
	})
	if err != nil {
		return "", nil, err
	}
	apis, err := c.listAPIs(ctx)
	if err != nil {
		return "", nil, err
	}
	for _, api := range apis {
		groupVersion := api.GroupVersion.String()
		for _, resource := range api.Resources {
			if !isSubresource(resource) {
				apiVersions = append(apiVersions, groupVersion, groupVersion+"/"+resource.Kind)
			}
		}
	}
	slices.Sort(apiVersions)
	return serverVersion, slices.Compact(apiVersions), nil
}
