package script

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

// webhook records the bodies of the notifications that it gets.
type webhook struct {
	mutex  sync.Mutex
	bodies []string
	// statusCode is 0 for no response.
	statusCode int
}

func (w *webhook) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // a partial body fails the script's assertion
	w.mutex.Lock()
	w.bodies = append(w.bodies, string(body))
	statusCode := w.statusCode
	w.mutex.Unlock()
	if statusCode == 0 {
		<-request.Context().Done()
		return
	}
	response.WriteHeader(statusCode)
}

// drainBodies returns the recorded bodies and clears them.
func (w *webhook) drainBodies() []string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	bodies := w.bodies
	w.bodies = nil
	return bodies
}

func runWebhookCommand(ts *testscript.TestScript, args []string) {
	ValidateArgs(ts, args, "VERB ARGUMENT")
	state := GetState(ts)
	switch verb, argument := args[0], args[1]; verb {
	case "start":
		state.webhook = &webhook{statusCode: http.StatusOK}
		server := httptest.NewServer(state.webhook)
		ts.Defer(server.Close)
		ts.Setenv(argument, server.URL+"/"+canary.Marker)
	case "respond":
		state.webhook.mutex.Lock()
		defer state.webhook.mutex.Unlock()
		state.webhook.statusCode = parseInt(ts, argument)
	case "expect":
		expectNotifications(ts, parseInt(ts, argument))
	default:
		ts.Fatalf("webhook has no verb %q", verb)
	}
}

func expectNotifications(ts *testscript.TestScript, expectedCount int) {
	state := GetState(ts)
	var bodies []string
	// An incident can need a delivery and a rollback by Argo CD. After the timeout, the count below is too low.
	_ = wait.PollUntilContextTimeout(
		state.Context,
		agentInterval,
		3*time.Minute,
		true,
		func(context.Context) (bool, error) {
			bodies = append(bodies, state.webhook.drainBodies()...)
			return len(bodies) >= expectedCount, nil
		},
	)
	text := strings.Join(bodies, "\n")
	fmt.Fprintln(ts.Stdout(), text)
	if len(bodies) != expectedCount || strings.Contains(text, canary.Marker) {
		for name, loop := range state.loops {
			ts.Logf("the log of %s:\n%s", name, loop.ReadLog())
		}
		ts.Fatalf("the webhook got %q, expected %d notifications without the canary", bodies, expectedCount)
	}
}
