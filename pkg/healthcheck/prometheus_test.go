package healthcheck

import (
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

func newRunner() *Runner {
	variables := map[string]string{"TOKEN": "CANARY-token\r\n", "TWO_LINES": "CANARY\ntoken"}
	return &Runner{Getenv: func(name string) string { return variables[name] }}
}

func newScope() config.CheckScope {
	return config.CheckScope{Tenant: "t", Namespace: "ns", App: "web.v2"}
}

func newQueryCheck(url string) config.HealthCheck {
	query := &config.PrometheusCheck{
		URL:                url,
		Query:              "errors",
		Min:                new(0.0),
		Max:                new(0.1),
		BearerTokenFromEnv: "TOKEN",
	}
	return config.HealthCheck{Name: "errors", Timeout: time.Minute, Prometheus: query}
}

func startServer(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func formatResult(resultType, result string) string {
	return fmt.Sprintf(`{"status":"success","data":{"resultType":%q,"result":%s}}`, resultType, result)
}

func formatVector(numbers ...string) string {
	for index, number := range numbers {
		numbers[index] = fmt.Sprintf(`{"metric":{"url":"CANARY"},"value":[1,%q]}`, number)
	}
	return formatResult("vector", "["+strings.Join(numbers, ",")+"]")
}

// expectSample runs the check. expected is the start of the outcome and the detail.
func expectSample(t *testing.T, check config.HealthCheck, expected string) {
	t.Helper()
	sample := newRunner().Run(t.Context(), check, newScope())
	if actual := string(sample.Outcome) + ": " + sample.Detail; !strings.HasPrefix(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	if strings.Contains(sample.Detail+sample.Hint, "CANARY") {
		t.Errorf("the sample %+v has a secret", sample)
	}
}

func TestResponses(t *testing.T) {
	const histogram = `[{"metric":{},"histogram":[1,{"count":"1","sum":"1","buckets":[]}]}]`
	const queryError = `{"status":"error","errorType":"bad_data","error":"CANARY"}`
	for _, testCase := range []struct {
		statusCode     int
		body, expected string
	}{
		{200, formatVector("0", "0.1"), "passed"},
		{200, formatResult("scalar", `[1,"0.05"]`), "passed"},
		{200, formatVector("0.4333333333"), "failed: returned 0.433333, above its max of 0.1"},
		{200, formatVector("0.10000001"), "failed: returned 0.10000001, above its max of 0.1"},
		{200, formatVector("-1"), "failed: returned -1, below its min of 0"},
		{200, formatVector("+Inf"), "failed: returned +Inf, above"},
		{200, formatVector("0", "0.5", "NaN"), "failed: returned 0.5, above its max of 0.1 (1 of 3 series)"},
		{200, formatVector("2", "7", "0"), "failed: returned 7, above its max of 0.1 (2 of 3 series)"},
		{200, formatVector(), "no-data: returned no data"},
		{200, formatVector("NaN"), "no-data: returned NaN"},
		{200, formatVector("0", "NaN"), "no-data: returned NaN (1 of 2 series)"},
		{200, formatResult("matrix", "[]"), "error: returned a range"},
		{200, formatResult("vector", histogram), "error: returned a range, a string or a histogram"},
		{200, formatResult("vector", "[null]"), "error"},
		{200, formatResult("string", `[1,"CANARY"]`), "error"},
		{200, `{"status":"success"}`, "error"},
		{200, "<html>CANARY", "error: got no valid response"},
		{200, strings.Repeat(" ", maxResponseBytes+1), "error: got a response of more than"},
		{400, queryError, "error: got HTTP status 400 from Prometheus, which rejects the query"},
		{401, "CANARY", "error: got HTTP status 401"},
		{503, "CANARY", "error: got HTTP status 503"},
	} {
		expectSample(t, newQueryCheck(startServer(t, func(writer http.ResponseWriter, _ *http.Request) {
			writer.WriteHeader(testCase.statusCode)
			_, _ = io.WriteString(writer, testCase.body)
		})), testCase.expected)
	}
}

func TestRequestHasNamesAndToken(t *testing.T) {
	check := newQueryCheck(startServer(t, func(writer http.ResponseWriter, request *http.Request) {
		actual := []string{request.URL.Path, request.FormValue("query"), request.Header.Get("Authorization")}
		if fmt.Sprint(actual) != `[/t/api/v1/query up{namespace="ns",pod=~"web\\.v2-.*"} Bearer CANARY-token]` {
			t.Errorf("got the request %q", actual)
		}
		_, _ = io.WriteString(writer, formatVector("0"))
	}) + "/{tenant}/")
	check.Prometheus.Query = `up{namespace="{namespace}",pod=~"{app}-.*"}`
	expectSample(t, check, "passed")
}

func TestRedirectIsNotFollowed(t *testing.T) {
	other := startServer(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	for _, statusCode := range []int{301, 302, 307, 308} {
		check := newQueryCheck(startServer(t, http.RedirectHandler(other+"/CANARY", statusCode).ServeHTTP))
		expectSample(t, check, fmt.Sprintf("error: got HTTP status %d from Prometheus, and follows no", statusCode))
	}
}

func TestUnresponsiveServer(t *testing.T) {
	for _, sendsHeader := range []bool{false, true} {
		check := newQueryCheck(startServer(t, func(writer http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			if sendsHeader {
				_ = http.NewResponseController(writer).Flush()
			}
			<-request.Context().Done()
		}))
		check.Timeout = 100 * time.Millisecond
		expectSample(t, check, "timed-out: did not finish within 100ms")
	}
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	expectSample(t, newQueryCheck(stopped.URL), "error: cannot reach Prometheus: connect: connection refused")
}

func TestCAFile(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(writer http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(writer, formatVector("0"))
	}))
	defer server.Close()
	check := newQueryCheck(server.URL)
	expectSample(t, check, "error: cannot verify the certificate")
	check.Prometheus.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	expectSample(t, check, "error: cannot run: cannot read caFile")
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for content, expected := range map[string]string{
		certificate: "passed",
		"\ufeff" + strings.ReplaceAll(certificate, "\n", "\r\n"): "passed",
		"": "error: cannot run: caFile",
	} {
		if err := os.WriteFile(check.Prometheus.CAFile, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		expectSample(t, check, expected)
	}
}
