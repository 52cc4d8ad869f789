// Package proxy intercepts the requests between the binary and its servers, to record them, delay them and inject
// faults.
package proxy

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// Recorder records the requests of all the proxies started from it, in one sequence.
// The zero value forwards every request.
type Recorder struct {
	mu       sync.Mutex
	requests []Request
	latency  time.Duration
	hook     Hook
}

// DrainRequests returns the requests since the last call, in order of arrival.
func (t *Recorder) DrainRequests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	drained := t.requests
	t.requests = nil
	return drained
}

// SetLatency delays every later request.
func (t *Recorder) SetLatency(latency time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latency = latency
}

// SetHook calls hook for every later request. A nil hook removes it.
func (t *Recorder) SetHook(hook Hook) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hook = hook
}

// Proxy is a server on loopback.
type Proxy struct {
	server *httptest.Server
}

// StartKubeProxy starts a proxy that serves HTTPS and HTTP/2, as an API server does. It forwards bearer tokens.
func (t *Recorder) StartKubeProxy(upstream http.Handler) *Proxy {
	server := t.newServer(Kube, upstream)
	server.EnableHTTP2 = true
	server.StartTLS()
	return &Proxy{server}
}

// StartAWSProxy starts a proxy for AWS's JSON protocols.
func (t *Recorder) StartAWSProxy(upstream http.Handler) *Proxy {
	server := t.newServer(AWS, upstream)
	server.Start()
	return &Proxy{server}
}

// NewReverseProxy returns an upstream that forwards to target. A nil transport means http.DefaultTransport.
func NewReverseProxy(target *url.URL, transport http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport,
		ErrorLog:  newDiscardLogger(),
	}
}

// URL returns the proxy's address.
func (p *Proxy) URL() string { return p.server.URL }

// CA returns the certificate of a Kube proxy, in PEM.
func (p *Proxy) CA() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
}

// Close stops the proxy, ending watches and hung requests.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

type connectionKey struct{}

func (t *Recorder) newServer(service Service, upstream http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, err := parseRequest(service, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		exchange := &Exchange{Request: request, upstream: upstream, w: w, r: r}
		latency, hook := t.record(request)
		time.Sleep(latency)
		if hook != nil {
			hook(exchange)
		}
		if !exchange.isHandled {
			upstream.ServeHTTP(w, r)
		}
	}))
	server.Config.ErrorLog = newDiscardLogger()
	server.Config.ConnContext = func(ctx context.Context, connection net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, connection)
	}
	return server
}

func (t *Recorder) record(request Request) (time.Duration, Hook) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = append(t.requests, request)
	return t.latency, t.hook
}

// newDiscardLogger suppresses the errors about closed connections, which fault injection causes on purpose.
func newDiscardLogger() *log.Logger { return log.New(io.Discard, "", 0) }
