package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster/apidiscovery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

func newPool(config *rest.Config, timeout time.Duration) *cluster.Pool {
	load := func(context string) (*rest.Config, string, error) { return rest.CopyConfig(config), context, nil }
	return cluster.NewPool(cluster.Options{
		Load:          load,
		Timeout:       timeout,
		Log:           func(string, ...any) {},
		NewDiscoverer: apidiscovery.New,
	})
}

func getClient(t *testing.T, pool *cluster.Pool, context string) *cluster.Client {
	t.Helper()
	client, err := pool.GetClient(context)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// blockingTransport counts the requests, and blocks each until its context ends.
type blockingTransport struct{ count *atomic.Int64 }

func (b blockingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if trace := httptrace.ContextClientTrace(request.Context()); trace != nil && trace.GotConn != nil {
		trace.GotConn(httptrace.GotConnInfo{})
	}
	b.count.Add(1)
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestInFlightLimitIsPerServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var count atomic.Int64
		pool := newPool(&rest.Config{Host: "http://127.0.0.1", Transport: blockingTransport{&count}}, time.Hour)
		ctx, cancel := context.WithCancel(t.Context())
		var requests sync.WaitGroup
		for i := range 4 * cluster.MaxInFlight {
			client := getClient(t, pool, fmt.Sprint("context-", i%16))
			requests.Go(func() { _, _ = client.GetNamespaceUID(ctx, "t") })
		}
		synctest.Wait()
		if actual := count.Load(); actual != cluster.MaxInFlight {
			t.Errorf("got %d requests in flight, expected %d", actual, cluster.MaxInFlight)
		}
		cancel()
		requests.Wait()
	})
}

func TestHungCredentialPluginEndsWithTheContext(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	// The plugin runs until the test's temporary directory is removed.
	marker := filepath.Join(t.TempDir(), "running")
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	config := &rest.Config{Host: server.URL, ExecProvider: &api.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", `while [ -e "$0" ]; do sleep 0.1; done`, marker},
	}}

	_, err := getClient(t, newPool(config, 50*time.Millisecond), "").GetNamespaceUID(t.Context(), "t")
	if err == nil || !strings.Contains(err.Error(), "timed out") {
		t.Errorf("got error %v, expected a timeout", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(50*time.Millisecond, cancel)
	_, err = getClient(t, newPool(config, time.Hour), "").GetNamespaceUID(ctx, "t")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, expected %v", err, context.Canceled)
	}
}

func TestListReadsEveryPage(t *testing.T) {
	server := startCluster(t)
	const objectCount = 501
	var manifests strings.Builder
	for i := range objectCount {
		fmt.Fprintf(
			&manifests,
			"---\napiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: r%03d}\nspec: {reference: secret-%d}\n",
			i,
			i,
		)
	}
	if err := server.Apply(t.Context(), "default", manifests.String()); err != nil {
		t.Fatal(err)
	}
	client := getClient(t, newPool(server.Admin.NewRESTConfig(), time.Minute), "")
	objects, err := client.ListObjects(t.Context(), "default", workloadstate.KindRollout)
	if err != nil || len(objects) != objectCount {
		t.Errorf("got %d objects and error %v, expected %d", len(objects), err, objectCount)
	}
	references, err := client.FindSecretReferences(t.Context(), "default", []string{"secret-500", "secret-501"})
	if actual := fmt.Sprint(references.Active); err != nil || actual != "map[secret-500:rollout/r500]" {
		t.Errorf("got references %s and error %v, expected only the one on the second page", actual, err)
	}
}
