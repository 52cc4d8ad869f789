package cluster_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

const (
	examplePath = "/apis/example.com/v1"
	metricsPath = "/apis/metrics.k8s.io/v1"
)

// searchReferences searches for a Secret that nothing references, which requires discovery.
func searchReferences(ctx context.Context, client *cluster.Client) error {
	_, err := client.FindSecretReferences(ctx, "t", []string{"unused"})
	return err
}

// runWithEachProtocol runs test with a fake clock, against a server with and one without aggregated discovery.
func runWithEachProtocol(t *testing.T, test func(t *testing.T, server *fakeServer)) {
	t.Helper()
	for name, isAggregated := range map[string]bool{"aggregated": true, "unaggregated": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, &fakeServer{isAggregated: isAggregated}) })
		})
	}
}

func TestDiscoveryListsEachKindInItsPreferredVersion(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, server *fakeServer) {
		t.Helper()
		if err := searchReferences(t.Context(), server.newClient(t)); err != nil {
			t.Fatal(err)
		}
		expected := []string{"/apis/example.com/v1/namespaces/t/queues", "/apis/example.com/v2/namespaces/t/workers"}
		if diff := cmp.Diff(expected, server.listPaths("/apis/example.com/", "s")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestDiscoveryFailure(t *testing.T) {
	for name, test := range map[string]struct {
		isAggregated bool
		path         string
		status       int
		// expectedError is empty if the search succeeds.
		expectedError string
	}{
		"stale relevant API": {
			true, examplePath, http.StatusServiceUnavailable,
			"cannot discover example.com/v1: its aggregated API server is unavailable",
		},
		"unavailable relevant API": {
			false, examplePath, http.StatusServiceUnavailable,
			"cannot get /apis/example.com/v1: 503 Service Unavailable",
		},
		"hanging relevant API":   {false, examplePath, statusHang, "cannot get /apis/example.com/v1: timed out"},
		"deleted relevant API":   {false, examplePath, http.StatusNotFound, ""},
		"stale metrics":          {true, metricsPath, http.StatusServiceUnavailable, ""},
		"unavailable metrics":    {false, metricsPath, http.StatusServiceUnavailable, ""},
		"hanging metrics":        {false, metricsPath, statusHang, ""},
		"unavailable group list": {true, "/apis", http.StatusBadGateway, "cannot get /apis: 502 Bad Gateway"},
		"hanging group list":     {true, "/apis", statusHang, "cannot get /apis: timed out"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &fakeServer{isAggregated: test.isAggregated}
				server.setStatuses(map[string]int{test.path: test.status})
				client := server.newClient(t)
				err := searchReferences(t.Context(), client)
				if test.expectedError == "" {
					if err != nil {
						t.Fatal(err)
					}
					return
				}
				if !errors.Is(err, cluster.ErrUnavailable) || err.Error() != test.expectedError {
					t.Errorf("got error %v, expected ErrUnavailable with the message %q", err, test.expectedError)
				}
				server.setStatuses(nil)
				if err := searchReferences(t.Context(), client); err != nil {
					t.Errorf("got error %v after the server recovered", err)
				}
			})
		})
	}
}

func TestCanceledDiscoveryIsNotCached(t *testing.T) {
	for _, path := range []string{"/apis", examplePath} {
		synctest.Test(t, func(t *testing.T) {
			server := &fakeServer{statusByPath: map[string]int{path: statusHang}}
			client := server.newClient(t)
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			if _, _, err := client.GetCapabilities(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got error %v, expected %v", path, err, context.Canceled)
			}
			server.setStatuses(nil)
			if err := searchReferences(t.Context(), client); err != nil {
				t.Errorf("%s: got error %v after the cancellation", path, err)
			}
		})
	}
}

func TestDiscoveryIsSharedUntilItExpires(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, server *fakeServer) {
		t.Helper()
		server.setStatuses(map[string]int{metricsPath: http.StatusServiceUnavailable})
		client := server.newClient(t)
		for _, step := range []struct {
			delay                  time.Duration
			expectedDiscoveryCount int
		}{{0, 1}, {time.Second, 1}, {time.Hour, 2}} {
			time.Sleep(step.delay)
			var searches sync.WaitGroup
			for range 8 {
				searches.Go(func() {
					if err := searchReferences(t.Context(), client); err != nil {
						t.Error(err)
					}
				})
			}
			searches.Wait()
			if actual := len(server.listPaths("", "/apis")); actual != step.expectedDiscoveryCount {
				t.Errorf("after %s: got %d discoveries, expected %d", step.delay, actual, step.expectedDiscoveryCount)
			}
		}
	})
}

func TestGetCapabilitiesOmitsSubresourcesAndUnavailableAPIs(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, server *fakeServer) {
		t.Helper()
		server.setStatuses(map[string]int{metricsPath: http.StatusServiceUnavailable})
		version, apiVersions, err := server.newClient(t).GetCapabilities(t.Context())
		if err != nil || version != "v1.38.0" {
			t.Fatalf("got version %q and error %v", version, err)
		}
		expected := strings.Fields(`
			example.com/v1 example.com/v1/Queue example.com/v1/Worker
			example.com/v2 example.com/v2/Region example.com/v2/Review example.com/v2/Worker
			v1 v1/Pod`)
		if diff := cmp.Diff(expected, apiVersions); diff != "" {
			t.Error(diff)
		}
	})
}

func TestSearchFailsWithoutDiscoverer(t *testing.T) {
	load := func(string) (*rest.Config, string, error) {
		return &rest.Config{Host: "http://127.0.0.1", Transport: &fakeServer{}}, "test", nil
	}
	pool := cluster.NewPool(cluster.Options{Load: load, Timeout: time.Hour, Log: func(string, ...any) {}})
	err := searchReferences(t.Context(), getClient(t, pool, ""))
	if err == nil || !strings.Contains(err.Error(), "no discovery client") {
		t.Errorf("got error %v, expected one that names the missing discovery client", err)
	}
}
