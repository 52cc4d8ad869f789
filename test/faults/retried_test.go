package faults

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// On a storage timeout, the API server sends Retry-After for a write that may have been committed, and client-go
// retries it.
func TestCommittedWritesAreRetriedSafely(t *testing.T) {
	r := newPluginScenario().runBaseline(t)
	var cases []sweepCase
	for _, at := range slices.DeleteFunc(r.result.requests, func(s requestID) bool { return !s.isWrite() }) {
		cases = append(cases, sweepCase{at.String(), func(t *testing.T) {
			t.Helper()
			fx := r.newFixture(t)
			var seen atomic.Int64
			o, current := r.runWithFault(fx, invocation{middleware: func(server http.Handler) http.Handler {
				return http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
					path := request.URL.Path
					matches := request.Method == at.verb && strings.Contains(path, "/"+at.resource) &&
						strings.Contains(path, at.name)
					if !matches || seen.Add(1) != int64(at.occurrence) {
						server.ServeHTTP(writer, request)
						return
					}
					server.ServeHTTP(httptest.NewRecorder(), request)
					writer.Header().Set("Retry-After", "0")
					writer.WriteHeader(http.StatusGatewayTimeout)
				})
			}})
			if seen.Load() < int64(at.occurrence) {
				t.Errorf("the run never sent %s", at)
			}
			r.assertRerunConverges(fx, o, current)
		}})
	}
	runSweep(t, len(cases), cases)
}
