package faults

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
)

// subscribeWebhook makes the fixture count the notifications of deliveries.
func (fx *tenantFixture) subscribeWebhook() {
	bodies := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body) // a killed run can send a part
		bodies <- string(body)
	}))
	fx.t.Cleanup(server.Close)
	fx.notifications = bodies
	fx.sandbox.Env = append(fx.sandbox.Env, "HOOK_URL="+server.URL)
	fx.writeFile("tiersecret.yaml", "notifications: [{urlFromEnv: HOOK_URL, events: [delivered]}]\n")
}

// The requests that record a notification follow the delivery. None of their faults may fail the run, or lose or repeat
// the notification.
func TestNotificationFaults(t *testing.T) {
	silent := newImmutableScenario().runBaseline(t)
	r := newImmutableScenario().withPreparation("notified", (*tenantFixture).subscribeWebhook).runBaseline(t)
	var cases []sweepCase
	for _, at := range r.result.requests {
		for _, fault := range listRequestFaults() {
			endsRun := slices.Contains(fault.exitCodes, exitKilled)
			isApplicable := fault.appliesTo == nil || fault.appliesTo(at)
			if slices.Contains(silent.result.requests, at) || endsRun || !isApplicable {
				continue
			}
			fault.exitCodes = []int{exitOK}
			cases = append(cases, sweepCase{at.String() + " " + fault.name, func(t *testing.T) {
				t.Helper()
				fx := fault.run(t, r, at)
				if count := len(fx.notifications); count != 1 {
					t.Fatalf("the webhook got %d notifications, expected 1", count)
				}
				fx.assertNoCanary("the notification", <-fx.notifications)
			}})
		}
	}
	runSweep(t, 6, cases)
}

func TestFreezeFaults(t *testing.T) {
	freeze := scenario{
		name:    "freeze",
		options: tenantOptions{immutable: true},
		command: []string{"freeze", "--reason=x"},
	}
	unfreeze := freeze.withPreparation("unfreeze", func(fx *tenantFixture) { fx.mustRun(freeze.command...) })
	unfreeze.command = []string{"unfreeze"}
	for _, s := range []scenario{freeze, unfreeze} {
		t.Run(s.name, func(t *testing.T) {
			baseline := s.runBaseline(t)
			if isFrozen := baseline.expectedState.Recorded.FreezeReason != ""; isFrozen != (s.name == "freeze") {
				t.Fatalf("after %s, the tenant is frozen: %t", s.name, isFrozen)
			}
			runSweep(t, 3, baseline.listRequestFaultCases())
		})
	}
}
