package faults

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

// echoResponse is a response that quotes a secret value, as a webhook, a gateway or a faulty server may.
type echoResponse struct {
	name    string
	respond func(writer http.ResponseWriter, r *http.Request, quote string, server http.Handler)
}

func listEchoResponses() []echoResponse {
	body := func(code int, contentType string, format func(quote string) string) func(http.ResponseWriter, *http.Request, string, http.Handler) {
		return func(writer http.ResponseWriter, _ *http.Request, quote string, _ http.Handler) {
			writer.Header().Set("Content-Type", contentType)
			writer.WriteHeader(code)
			_, _ = io.WriteString(writer, format(quote)) // the client may have disconnected
		}
	}
	verbatim := func(quote string) string { return quote }
	all := []echoResponse{
		{"text for JSON", body(http.StatusOK, "application/json", verbatim)},
		{"text for protobuf", body(http.StatusOK, "application/vnd.kubernetes.protobuf", verbatim)},
		{"gateway error page", body(http.StatusBadGateway, "text/html", verbatim)},
		{"plain text 403", body(http.StatusForbidden, "text/plain", verbatim)},
		{"unexpected kind", body(http.StatusOK, "application/json", func(quote string) string {
			return fmt.Sprintf(`{"apiVersion":"v1","kind":%[1]q,"CreatedDate":%[1]q,"SecretBinary":%[1]q}`, quote)
		})},
		{"warning header", func(writer http.ResponseWriter, r *http.Request, quote string, server http.Handler) {
			writer.Header().Set("Warning", fmt.Sprintf("299 - %q", quote))
			server.ServeHTTP(writer, r)
		}},
		{"wrong content encoding", func(writer http.ResponseWriter, _ *http.Request, quote string, _ http.Handler) {
			writer.Header().Set("Content-Encoding", "gzip")
			_, _ = io.WriteString(writer, quote) // the client may have disconnected
		}},
	}
	for _, c := range []struct {
		code int
		aws  string
	}{
		{http.StatusBadRequest, "InvalidRequestException"},
		{http.StatusForbidden, "AccessDeniedException"},
		{http.StatusUnprocessableEntity, "ValidationException"},
		{http.StatusInternalServerError, "InternalServiceError"},
	} {
		all = append(
			all,
			echoResponse{fmt.Sprint("error ", c.code), body(c.code, "application/json", func(quote string) string {
				// The body is both a Kubernetes Status and an AWS error.
				text, _ := json.Marshal(map[string]any{ // strings and a number always marshal
					"apiVersion": "v1",
					"kind":       "Status",
					"status":     "Failure",
					"code":       c.code,
					"__type":     c.aws,
					"message":    quote,
					"details":    map[string]any{"causes": []any{map[string]string{"message": quote}}},
				})
				return string(text)
			})},
		)
	}
	return all
}

// Only the requests for Secrets and for the source give a server a value to quote.
func TestEchoedValuesAreRedacted(t *testing.T) {
	kube := func(method, suffix string) func(*http.Request) bool {
		return func(r *http.Request) bool { return r.Method == method && strings.HasSuffix(r.URL.Path, suffix) }
	}
	var cases []sweepCase
	for _, target := range []struct {
		name    string
		matches func(*http.Request) bool
	}{
		{"source", isAWSRequest},
		{"list", kube(http.MethodGet, "/secrets")},
		{"get", kube(http.MethodGet, "-info")},
		{"create", kube(http.MethodPost, "/secrets")},
		{"update", kube(http.MethodPut, "-info")},
		{"delete", kube(http.MethodDelete, "-info")},
	} {
		for _, e := range listEchoResponses() {
			cases = append(
				cases,
				sweepCase{target.name + " " + e.name, func(t *testing.T) { t.Helper(); e.run(t, target.matches) }},
			)
		}
	}
	// A non-HTTP response needs a hijacked connection, so HTTP/1, which only the AWS SDK uses here.
	raw := echoResponse{respond: func(writer http.ResponseWriter, _ *http.Request, quote string, _ http.Handler) {
		if connection, _, err := http.NewResponseController(writer).Hijack(); err == nil {
			defer connection.Close()
			fmt.Fprintf(connection, "%s\r\n\r\n", strings.ReplaceAll(quote, " ", "_"))
		}
	}}
	cases = append(cases, sweepCase{"source not HTTP", func(t *testing.T) { t.Helper(); raw.run(t, isAWSRequest) }})
	runSweep(t, len(cases), cases)
}

func isAWSRequest(r *http.Request) bool { return r.Header.Get("X-Amz-Target") != "" }

// run relies on tenantFixture.run to search the output for the value.
func (e echoResponse) run(t *testing.T, matches func(*http.Request) bool) {
	t.Helper()
	fx := newFixture(t, tenantOptions{})
	value := getCurrentVersion().formatValue(changedApp)
	quote := fmt.Sprintf("cannot handle %s (%s)", value, base64.StdEncoding.EncodeToString([]byte(value)))
	var echoed atomic.Bool
	before := fx.observeState()
	direct := func(request) {} // the response needs the unbuffered connection
	o := fx.run(
		invocation{
			command:   []string{"apply", "--prune"},
			intercept: direct,
			middleware: func(server http.Handler) http.Handler {
				return http.HandlerFunc(func(writer http.ResponseWriter, r *http.Request) {
					if !matches(r) {
						server.ServeHTTP(writer, r)
						return
					}
					echoed.Store(true)
					e.respond(writer, r, quote, server)
				})
			},
		},
	)
	if !echoed.Load() {
		t.Error("the run sent no such request")
	}
	fx.assertExitCode(o, nil)
	fx.assertSafetyInvariants(before, fx.observeState())
}
