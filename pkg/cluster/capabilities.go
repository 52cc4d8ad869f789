package cluster

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

// GetCapabilities returns the server's version, and its APIs as Helm lists them: each GROUP/VERSION and each GROUP/VERSION/KIND.
func (c *Client) GetCapabilities(ctx context.Context) (serverVersion string, apiVersions []string, err error) {
	var info version.Info
	var groups metav1.APIGroupList
	err = parallel.Do(
		func() error { return getDiscoveryDocument(ctx, c, "/version", &info) },
		func() error { return getDiscoveryDocument(ctx, c, "/apis", &groups) },
	)
	if err != nil {
		return "", nil, err
	}
	paths := []string{coreAPI}
	for _, group := range groups.Groups {
		for _, groupVersion := range group.Versions {
			paths = append(paths, "/apis/"+groupVersion.GroupVersion)
		}
	}
	// Like Helm, this omits a group whose aggregated server is unavailable.
	lists, _ := parallel.Map(MaxInFlight, paths, func(path string) (list metav1.APIResourceList, err error) {
		err = getDiscoveryDocument(ctx, c, path, &list)
		return list, err
	})
	for _, list := range lists {
		for _, resource := range list.APIResources {
			if !strings.Contains(resource.Name, "/") {
				apiVersions = append(apiVersions, list.GroupVersion, list.GroupVersion+"/"+resource.Kind)
			}
		}
	}
	slices.Sort(apiVersions)
	return info.GitVersion, slices.Compact(apiVersions), ctx.Err()
}
