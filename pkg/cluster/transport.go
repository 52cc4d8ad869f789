package cluster

import (
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// loggingTransport replaces client-go's logging, which prints bodies at high verbosity and is therefore never enabled.
type loggingTransport struct {
	next http.RoundTripper
	log  func(format string, args ...any)
}

func (t loggingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	start := time.Now()
	response, err := t.next.RoundTrip(request)
	outcome := "no response"
	if err == nil {
		outcome = formatStatusCode(response.StatusCode)
		adjustRetryAfterHeader(request, response)
	}
	t.log(
		"%s %s: %s in %s", request.Method, request.URL.RequestURI(), outcome, time.Since(start).Round(time.Millisecond),
	)
	return response, err
}

// adjustRetryAfterHeader controls client-go's retries: it retries a response only if this header is set.
func adjustRetryAfterHeader(request *http.Request, response *http.Response) {
	const header = "Retry-After"
	switch {
	case response.StatusCode == http.StatusTooManyRequests && response.Header.Get(header) == "":
		response.Header.Set(header, "1") // a gateway may omit it
	case response.StatusCode >= http.StatusInternalServerError && request.Method != http.MethodGet:
		// The write may have been applied, and its retry would then be reported as a conflict.
		response.Header.Del(header)
	}
}

// singleDialTransport holds requests back until the first one has its connection, which they can then share.
// Otherwise each concurrent request would make its own TLS handshake before HTTP/2 is negotiated.
type singleDialTransport struct {
	next       http.RoundTripper
	hasStarted atomic.Bool
	connected  chan struct{}
}

func (t *singleDialTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if ctx := request.Context(); t.hasStarted.CompareAndSwap(false, true) {
		release := sync.OnceFunc(func() { close(t.connected) })
		defer release()
		request = request.WithContext(
			httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { release() }}),
		)
	} else {
		select {
		case <-t.connected:
		case <-ctx.Done():
		}
	}
	return t.next.RoundTrip(request)
}

// cancelableTransport returns when the request's context ends. client-go runs a credential plugin inside RoundTrip
// without a context, so a plugin that hangs would otherwise outlast the timeout and any signal.
type cancelableTransport struct{ next http.RoundTripper }

func (t cancelableTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	type result struct {
		response *http.Response
		err      error
	}
	results := make(chan result)
	go func() {
		response, err := t.next.RoundTrip(request)
		select {
		case results <- result{response, err}:
		case <-request.Context().Done():
			if err == nil {
				_ = response.Body.Close()
			}
		}
	}()
	select {
	case received := <-results:
		return received.response, received.err
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}
