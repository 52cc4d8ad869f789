package notify_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

func newWebhook(t *testing.T, address string, events ...config.Event) notify.Webhook {
	t.Helper()
	notifications := []config.Notification{{URLFromEnv: "HOOK", Events: events}}
	webhooks, err := notify.NewWebhooks(notifications, func(string) string { return address + "/" + canary.Marker })
	if err != nil {
		t.Fatal(err)
	}
	return webhooks[0]
}

func TestSendRetriesOnlyTransientFailures(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		statusCodes   []int
		expectedError string
	}{
		"success":           {[]int{204}, ""},
		"a transient error": {[]int{500, 429, 200}, ""},
		"a lasting error":   {[]int{503, 503, 503}, "HTTP status 503"},
		"a revoked URL":     {[]int{404}, "HTTP status 404"},
		"a redirect":        {[]int{307}, "HTTP status 307"},
		"a redirect to GET": {[]int{302}, "HTTP status 302"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requestCount atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
				response.Header().Set("Location", "/elsewhere")
				response.WriteHeader(test.statusCodes[min(int(requestCount.Add(1)), len(test.statusCodes))-1])
			}))
			defer server.Close()
			webhook := newWebhook(t, server.URL)
			webhook.Timeout = time.Minute
			err := webhook.Send(t.Context(), notify.Message{})
			actual := strings.TrimPrefix(usererror.FormatLine(err), "cannot notify the webhook in HOOK: ")
			if actual != test.expectedError || int(requestCount.Load()) != len(test.statusCodes) {
				t.Errorf("got %q after %d requests, expected %q", actual, requestCount.Load(), test.expectedError)
			}
		})
	}
}

func TestSendErrorHasNoPartOfTheURL(t *testing.T) {
	t.Parallel()
	block := http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body) // only then does the server notice a disconnection
		<-request.Context().Done()
	})
	disconnect := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for expected, test := range map[string]struct {
		server  *httptest.Server
		timeout time.Duration
	}{
		"no response within 50ms":                 {httptest.NewServer(block), 50 * time.Millisecond},
		"the connection failed":                   {httptest.NewServer(disconnect), time.Minute},
		"the server's certificate is not trusted": {httptest.NewTLSServer(block), time.Minute},
	} {
		t.Cleanup(test.server.Close)
		webhook := newWebhook(t, test.server.URL)
		webhook.Timeout = test.timeout
		err := webhook.Send(t.Context(), notify.Message{})
		if actual := usererror.FormatLine(err); actual != "cannot notify the webhook in HOOK: "+expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestNewWebhooksValidatesTheURL(t *testing.T) {
	t.Parallel()
	for address, isValid := range map[string]bool{
		"https://chat.example/CANARY":     true,
		"https://chat.example/CANARY\r\n": true,
		"":                                false,
		`"https://chat.example/CANARY"`:   false,
		"chat.example/CANARY":             false,
		"file:///CANARY":                  false,
		"https://chat.example/%zzCANARY":  false,
	} {
		notifications := []config.Notification{{URLFromEnv: "HOOK"}}
		webhooks, err := notify.NewWebhooks(notifications, func(string) string { return address })
		if isValid != (err == nil) || isValid != (len(webhooks) == 1) || strings.Contains(fmt.Sprint(err), "CANARY") {
			t.Errorf("%q: got %d webhooks and the error %v", address, len(webhooks), err)
		}
	}
}
