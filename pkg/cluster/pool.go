// Package cluster makes every request that tiersecret sends to a Kubernetes API server.
// Every write is conditional on the resourceVersion that was read. Only custom resources and Helm's capabilities need
// discovery.
package cluster

import (
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// MaxInFlight limits the concurrent requests to one API server, across all contexts.
// It fits one HTTP/2 connection, and the default priority levels of API Priority and Fairness.
const MaxInFlight = 64

// Options configure a Pool.
type Options struct {
	// Load returns the client configuration and the display name of a context; "" is the current context.
	Load func(context string) (*rest.Config, string, error)
	// Timeout limits each request, including its retries and its credential plugin. It does not apply to a watch.
	Timeout time.Duration
	// Log is called once per request, never with a body.
	Log func(format string, args ...any)
	// NewDiscoverer returns the Discoverer of a context. If it is nil, each method that needs discovery fails.
	NewDiscoverer func(config *rest.Config, httpClient *http.Client) (Discoverer, error)
}

// Pool shares one Client per context.
type Pool struct {
	options          Options
	clients          parallel.Memo[string, *Client]
	inFlightByServer parallel.Memo[string, *semaphore.Weighted]
}

// NewPool returns a Pool that creates its clients on demand.
func NewPool(options Options) *Pool { return &Pool{options: options} }

// Client sends requests to the cluster of one context.
type Client struct {
	// Context is the display name. Server is equal for two contexts of one cluster.
	Context, Server string

	rest *rest.RESTClient
	// unstructured decodes JSON of any kind.
	unstructured *rest.RESTClient
	timeout      time.Duration
	inFlight     *semaphore.Weighted
	discoverer   Discoverer
	discovery    discoveryCache
	user         userCache
}

// GetClient returns the client of a context; "" is the current context.
func (p *Pool) GetClient(context string) (*Client, error) {
	return p.clients.Get(context, func() (*Client, error) {
		config, name, err := p.options.Load(context)
		if err != nil {
			return nil, err
		}
		client, err := p.newClient(config, name)
		if err != nil {
			return nil, usererror.New("cannot use context %s: %w", name, err).
				Hint("check that `kubectl get namespaces` works with it")
		}
		return client, nil
	})
}

func (p *Pool) newClient(config *rest.Config, name string) (*Client, error) {
	config.QPS = -1 // the server's flow control and inFlight are the limits
	config.UserAgent = "tiersecret"
	config.WarningHandlerWithContext = rest.NoWarnings{} // an admission warning can quote the value
	config.GroupVersion = &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = codecs()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return loggingTransport{
			next: &singleDialTransport{next: next, connected: make(chan struct{})},
			log:  p.options.Log,
		}
	})
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if config.ExecProvider != nil || config.AuthProvider != nil {
		httpClient.Transport = cancelableTransport{next: httpClient.Transport}
	}
	client := &Client{
		Context:  name,
		Server:   config.Host,
		timeout:  p.options.Timeout,
		inFlight: p.getInFlightSemaphore(config.Host),
	}
	client.rest, err = rest.RESTClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	client.unstructured, err = rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(config), httpClient)
	if err != nil {
		return nil, err
	}
	client.discoverer, err = p.newDiscoverer(config, httpClient)
	return client, err
}

func (p *Pool) newDiscoverer(config *rest.Config, httpClient *http.Client) (Discoverer, error) {
	if p.options.NewDiscoverer == nil {
		return missingDiscoverer{}, nil
	}
	return p.options.NewDiscoverer(config, httpClient)
}

// getInFlightSemaphore returns the semaphore that all clients of the server at host share.
func (p *Pool) getInFlightSemaphore(host string) *semaphore.Weighted {
	serverKey := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(host), "/"), ":443")
	inFlight, _ := p.inFlightByServer.Get(serverKey, func() (*semaphore.Weighted, error) {
		return semaphore.NewWeighted(MaxInFlight), nil
	})
	return inFlight
}
