package cluster

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// discoveryTTL lets the tenants of one run share discovery, and a long-running process notice a new CRD.
const discoveryTTL = time.Minute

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

// discoveryCache holds the successful discovery responses by path.
type discoveryCache struct {
	mutex     sync.Mutex
	expiry    time.Time
	responses *parallel.Memo[string, []byte]
}

func (d *discoveryCache) get(path string, fetch func() ([]byte, error)) ([]byte, error) {
	d.mutex.Lock()
	if time.Now().After(d.expiry) {
		d.responses, d.expiry = new(parallel.Memo[string, []byte]), time.Now().Add(discoveryTTL)
	}
	responses := d.responses
	d.mutex.Unlock()
	body, err := responses.Get(path, fetch)
	if err != nil {
		d.mutex.Lock()
		d.expiry = time.Time{}
		d.mutex.Unlock()
	}
	return body, err
}

// discoverResources returns the resources of the API groups that includeGroup accepts, each in its most preferred version.
// It does not use client-go's discovery package, which links every API type and would slow each start of the plugin.
func (c *Client) discoverResources(ctx context.Context, includeGroup func(group string) bool) ([]resource, error) {
	var groups metav1.APIGroupList
	if err := getDiscoveryDocument(ctx, c, "/apis", &groups); err != nil {
		return nil, err
	}
	var groupVersions []string
	for _, group := range groups.Groups {
		for _, version := range group.Versions { // in order of preference
			if includeGroup(group.Name) {
				groupVersions = append(groupVersions, version.GroupVersion)
			}
		}
	}
	lists, err := parallel.Map(MaxInFlight, groupVersions, func(groupVersion string) (list metav1.APIResourceList, err error) {
		return list, ignoreNotFound(getDiscoveryDocument(ctx, c, "/apis/"+groupVersion, &list))
	})
	var resources []resource
	seenKinds := map[string]bool{}
	for _, list := range lists {
		group, _, _ := strings.Cut(list.GroupVersion, "/")
		for _, found := range list.APIResources {
			kind := workloadstate.QualifyKind(group, found.Kind)
			if found.Namespaced && slices.Contains(found.Verbs, string(verbList)) && !strings.Contains(found.Name, "/") && !seenKinds[kind] {
				seenKinds[kind] = true
				resources = append(resources, resource{kind: kind, apiPath: "/apis/" + list.GroupVersion, name: found.Name, isUnstructured: true})
			}
		}
	}
	return resources, err
}

func getDiscoveryDocument[T any](ctx context.Context, c *Client, path string, document *T) error {
	body, err := c.discovery.get(path, func() (body []byte, err error) {
		err = c.send(ctx, request{verb: verbGet, resource: path}, func(ctx context.Context) error {
			result := c.unstructured.Get().AbsPath(path).Do(ctx)
			body, _ = result.Raw() // Error returns the same error, with the server's status
			return result.Error()
		})
		return body, err
	})
	if err != nil {
		return err
	}
	return json.Unmarshal(body, document)
}
