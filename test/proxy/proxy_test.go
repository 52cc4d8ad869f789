package proxy_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/test/proxy"
)

func TestHook(t *testing.T) {
	const noResponse = 0
	for name, test := range map[string]struct {
		hook      func(e *proxy.Exchange, cancel func())
		code      int
		forwarded bool
	}{
		"forward":       {func(*proxy.Exchange, func()) {}, http.StatusCreated, true},
		"reject":        {func(e *proxy.Exchange, _ func()) { e.Reject(http.StatusConflict) }, http.StatusConflict, false},
		"drop":          {func(e *proxy.Exchange, _ func()) { e.DropConnection() }, noResponse, false},
		"hang":          {func(e *proxy.Exchange, cancel func()) { cancel(); e.BlockUntilCanceled() }, noResponse, false},
		"drop response": {func(e *proxy.Exchange, _ func()) { e.DropResponse() }, noResponse, true},
		"callback":      {func(e *proxy.Exchange, _ func()) { e.ForwardWithCallback(func() {}) }, http.StatusCreated, true},
	} {
		t.Run(name, func(t *testing.T) {
			var forwarded atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				forwarded.Store(true)
				w.WriteHeader(http.StatusCreated)
			}))
			defer server.Close()
			var recorder proxy.Recorder
			kubeProxy := recorder.StartKubeProxy(
				proxy.NewReverseProxy(&url.URL{Scheme: "http", Host: server.Listener.Addr().String()}, nil),
			)
			defer kubeProxy.Close()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			recorder.SetHook(func(e *proxy.Exchange) { test.hook(e, cancel) })

			code := sendPost(ctx, t, kubeProxy, "/api?labelSelector=a%3Db")
			if code != test.code || forwarded.Load() != test.forwarded {
				t.Errorf("code %d, forwarded %t; expected %d, %t", code, forwarded.Load(), test.code, test.forwarded)
			}
			expected := []proxy.Request{{Service: proxy.Kube, Verb: http.MethodPost, Target: "/api?labelSelector=a=b"}}
			if actual := recorder.DrainRequests(); !slices.Equal(actual, expected) {
				t.Errorf("recorded %v, expected %v", actual, expected)
			}
		})
	}
}

// sendPost returns the response's status code, or 0 if there is no response.
func sendPost(ctx context.Context, t *testing.T, kubeProxy *proxy.Proxy, path string) int {
	t.Helper()
	client, err := rest.HTTPClientFor(&rest.Config{CAData: kubeProxy.CA()})
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, kubeProxy.URL()+path, http.NoBody)
	if err != nil {
		t.Fatal(err)
	}
	response, err := client.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if response.ProtoMajor != 2 {
		t.Errorf("the proxy used %s, expected HTTP/2", response.Proto)
	}
	return response.StatusCode
}
