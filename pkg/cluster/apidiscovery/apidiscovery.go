// Package apidiscovery implements cluster.Discoverer with client-go's discovery client.
//
// That client links every Kubernetes API type, which would slow each start of the Argo CD sidecar. It is therefore
// not in package cluster, which the sidecar imports.
package apidiscovery

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

type discoverer struct{ client *discovery.DiscoveryClient }

// New returns a Discoverer that sends its requests through httpClient.
func New(config *rest.Config, httpClient *http.Client) (cluster.Discoverer, error) {
	client, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return discoverer{client: client}, nil
}

func (d discoverer) GetServerVersion(ctx context.Context) (string, error) {
	info, err := d.client.ServerVersionWithContext(ctx)
	if err != nil {
		return "", err
	}
	return info.GitVersion, nil
}

func (d discoverer) ListAPIs(ctx context.Context) ([]cluster.API, error) {
	// The client's method of the same name would repeat the whole discovery if any group is unavailable.
	groups, resourceLists, err := discovery.ServerGroupsAndResourcesWithContext(ctx, d.client)
	failures, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !isPartial {
		return nil, err
	}
	return append(listServedAPIs(groups, resourceLists), listFailedAPIs(failures)...), nil
}

// listServedAPIs returns resourceLists in the order of groups, whose versions are in order of preference.
func listServedAPIs(groups []*metav1.APIGroup, resourceLists []*metav1.APIResourceList) []cluster.API {
	resourcesByGroupVersion := map[string][]metav1.APIResource{}
	for _, list := range resourceLists {
		resourcesByGroupVersion[list.GroupVersion] = list.APIResources
	}
	var apis []cluster.API
	for _, group := range groups {
		for _, version := range group.Versions {
			if resources, isServed := resourcesByGroupVersion[version.GroupVersion]; isServed {
				groupVersion := schema.GroupVersion{Group: group.Name, Version: version.Version}
				apis = append(apis, cluster.API{GroupVersion: groupVersion, Resources: resources})
			}
		}
	}
	return apis
}

// listFailedAPIs returns failures sorted by group and version.
func listFailedAPIs(failures map[schema.GroupVersion]error) []cluster.API {
	groupVersions := slices.SortedFunc(maps.Keys(failures), func(a, b schema.GroupVersion) int {
		return strings.Compare(a.String(), b.String())
	})
	var apis []cluster.API
	for _, groupVersion := range groupVersions {
		err := failures[groupVersion]
		if errors.As(err, new(discovery.StaleGroupVersionError)) {
			err = cluster.ErrStaleAPI
		}
		apis = append(apis, cluster.API{GroupVersion: groupVersion, Err: err})
	}
	return apis
}
