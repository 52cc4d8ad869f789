package cluster_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

const fakeRequestTimeout = 30 * time.Second

// Besides HTTP status codes, fakeServer.statusByPath takes statusHang for a request that gets no response.
const statusHang = -1

// fakeServer is an in-memory API server that has discovery documents, and an empty list for every resource.
type fakeServer struct {
	// isAggregated selects aggregated discovery, in which an API whose path is in statusByPath is stale.
	isAggregated bool

	mutex        sync.Mutex
	statusByPath map[string]int
	paths        []string
}

// listFakeGroups returns the groups of a fakeServer. Only the less preferred version of example.com has Queue.
func listFakeGroups() []apidiscoveryv2.APIGroupDiscovery {
	newResource := func(kind string, scope apidiscoveryv2.ResourceScope, verb string) apidiscoveryv2.APIResourceDiscovery {
		return apidiscoveryv2.APIResourceDiscovery{
			Resource:     strings.ToLower(kind) + "s",
			ResponseKind: &metav1.GroupVersionKind{Kind: kind},
			Scope:        scope,
			Verbs:        []string{verb},
		}
	}
	newVersion := func(name string, resources ...apidiscoveryv2.APIResourceDiscovery) apidiscoveryv2.APIVersionDiscovery {
		return apidiscoveryv2.APIVersionDiscovery{Version: name, Resources: resources}
	}
	newGroup := func(name string, versions ...apidiscoveryv2.APIVersionDiscovery) apidiscoveryv2.APIGroupDiscovery {
		return apidiscoveryv2.APIGroupDiscovery{Name: name, Versions: versions}
	}
	worker := newResource("Worker", apidiscoveryv2.ScopeNamespace, "list")
	worker.Subresources = []apidiscoveryv2.APISubresourceDiscovery{
		{Subresource: "scale", ResponseKind: &metav1.GroupVersionKind{Kind: "Scale"}, Verbs: []string{"list"}},
	}
	queue := newResource("Queue", apidiscoveryv2.ScopeNamespace, "list")
	region := newResource("Region", apidiscoveryv2.ScopeCluster, "list")
	review := newResource("Review", apidiscoveryv2.ScopeNamespace, "create")
	return []apidiscoveryv2.APIGroupDiscovery{
		newGroup("", newVersion("v1", newResource("Pod", apidiscoveryv2.ScopeNamespace, "list"))),
		newGroup("example.com", newVersion("v2", worker, region, review), newVersion("v1", worker, queue)),
		newGroup("metrics.k8s.io", newVersion("v1", newResource("Sample", apidiscoveryv2.ScopeNamespace, "list"))),
	}
}

func (s *fakeServer) newClient(t *testing.T) *cluster.Client {
	t.Helper()
	return getClient(t, newPool(&rest.Config{Host: "http://127.0.0.1", Transport: s}, fakeRequestTimeout), "test")
}

func (s *fakeServer) setStatuses(statusByPath map[string]int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.statusByPath = statusByPath
}

func (s *fakeServer) getStatus(requestPath string) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.statusByPath[requestPath]
}

// listPaths returns the sorted paths of the requests so far that start with prefix and end with suffix.
func (s *fakeServer) listPaths(prefix, suffix string) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(slices.Sorted(slices.Values(s.paths)), func(requestPath string) bool {
		return !strings.HasPrefix(requestPath, prefix) || !strings.HasSuffix(requestPath, suffix)
	})
}

func (s *fakeServer) RoundTrip(request *http.Request) (*http.Response, error) {
	s.mutex.Lock()
	s.paths = append(s.paths, request.URL.Path)
	s.mutex.Unlock()
	if trace := httptrace.ContextClientTrace(request.Context()); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{})
	}

	recorder := httptest.NewRecorder()
	switch status := s.getStatus(request.URL.Path); status {
	case 0:
		contentType, document := s.buildDocument(request.URL.Path)
		recorder.Header().Set("Content-Type", contentType)
		if err := json.NewEncoder(recorder).Encode(document); err != nil {
			return nil, err
		}
	case statusHang:
		<-request.Context().Done()
		return nil, request.Context().Err()
	default:
		http.Error(recorder, "a proxy's error page with CANARY", status)
	}
	return recorder.Result(), nil
}

func (s *fakeServer) buildDocument(requestPath string) (contentType string, document any) {
	const jsonType = "application/json"
	groups := listFakeGroups()
	switch {
	case requestPath == "/version":
		return jsonType, map[string]string{"gitVersion": "v1.38.0"}
	case strings.Contains(requestPath, "/namespaces/"):
		return jsonType, buildEmptyList(requestPath)
	case requestPath == "/api" && s.isAggregated:
		return discovery.AcceptV2, apidiscoveryv2.APIGroupDiscoveryList{Items: groups[:1]}
	case requestPath == "/api":
		return jsonType, metav1.APIVersions{Versions: []string{"v1"}}
	case requestPath == "/apis" && s.isAggregated:
		return discovery.AcceptV2, apidiscoveryv2.APIGroupDiscoveryList{Items: s.markStale(groups[1:])}
	case requestPath == "/apis":
		groupList, _, _ := discovery.SplitGroupsAndResources(apidiscoveryv2.APIGroupDiscoveryList{Items: groups[1:]})
		return jsonType, groupList
	}
	_, resourceLists, _ := discovery.SplitGroupsAndResources(apidiscoveryv2.APIGroupDiscoveryList{Items: groups})
	for groupVersion, list := range resourceLists {
		if requestPath == "/apis/"+groupVersion.String() || requestPath == "/api/"+groupVersion.String() {
			return jsonType, list
		}
	}
	return jsonType, nil
}

func (s *fakeServer) markStale(groups []apidiscoveryv2.APIGroupDiscovery) []apidiscoveryv2.APIGroupDiscovery {
	for _, group := range groups {
		for index, version := range group.Versions {
			if s.getStatus(path.Join("/apis", group.Name, version.Version)) != 0 {
				group.Versions[index].Freshness = apidiscoveryv2.DiscoveryFreshnessStale
			}
		}
	}
	return groups
}

// buildEmptyList returns the response to a list request, with the kind that the client's scheme requires.
func buildEmptyList(requestPath string) map[string]any {
	apiPath, _, _ := strings.Cut(requestPath, "/namespaces/")
	apiVersion := strings.TrimPrefix(strings.TrimPrefix(apiPath, "/apis/"), "/api/")
	list := map[string]any{"apiVersion": apiVersion, "kind": "List", "items": []any{}}
	const typedKinds = "Pod ReplicaSet ControllerRevision Job CronJob DaemonSet StatefulSet Deployment"
	for kind := range strings.FieldsSeq(typedKinds) {
		if path.Base(requestPath) == strings.ToLower(kind)+"s" {
			list["kind"] = kind + "List"
		}
	}
	return list
}
