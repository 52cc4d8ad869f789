package loop

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// newIdleLoop returns a loop without workers, whose state a test sets.
func newIdleLoop(t *testing.T) *loop {
	t.Helper()
	l := newLoop(Options{Interval: time.Minute, NewClients: func() Clients { return Clients{} }})
	t.Cleanup(l.shutDownQueues)
	return l
}

func sendRequest(t *testing.T, l *loop, path string) *httptest.ResponseRecorder {
	t.Helper()
	response := httptest.NewRecorder()
	l.newHandler().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, http.NoBody))
	return response
}

func TestHealthFailsOnlyWhenPassIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newIdleLoop(t)
		time.Sleep(l.Interval + stallTimeout)
		before := sendRequest(t, l, "/healthz").Code
		time.Sleep(time.Second)
		overdue := sendRequest(t, l, "/healthz").Code
		l.recordFleetError(nil, true)
		after := sendRequest(t, l, "/healthz").Code
		if before != http.StatusOK || overdue != http.StatusServiceUnavailable || after != http.StatusOK {
			t.Errorf("got the codes %d, %d and %d, expected 200, 503 and 200", before, overdue, after)
		}
	})
}

func TestUnappliedSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, start, err := newIdleLoop(t), time.Now(), errors.New("error")
		saveAt := func(seconds int) plan.Subject {
			return plan.Subject{SavedAt: start.Add(time.Duration(seconds) * time.Second)}
		}
		// The steps are 60 seconds apart.
		for _, step := range []struct {
			name     string
			outcome  outcome
			expected string
		}{
			{"applied", outcome{Subject: saveAt(-1000)}, "0"},
			{"a failure without a newer version", outcome{Subject: saveAt(-1000), Err: err}, "0"},
			{"an unreadable source", outcome{Err: err}, "0"},
			{"an invalid version", outcome{Subject: saveAt(170), Err: err, IsRejected: true}, "10"},
			{"a second invalid version", outcome{Subject: saveAt(230), Err: err, IsRejected: true}, "70"},
			{"corrected", outcome{Subject: saveAt(290)}, "0"},
			{"an old version is current again, and fails", outcome{Subject: saveAt(-1000), Err: err}, "60"},
			{"applied again", outcome{Subject: saveAt(-1000)}, "0"},
			{"awaiting a wave", outcome{SavedAt: saveAt(450).SavedAt, AwaitsWave: true}, "30"},
		} {
			step.outcome.Tenant = "a"
			l.tracker.record(step.outcome, time.Now())
			_, rest, _ := strings.Cut(
				sendRequest(t, l, "/metrics").Body.String(),
				`tiersecret_unapplied_seconds{tenant="a"} `,
			)
			if actual, _, _ := strings.Cut(rest, "\n"); actual != step.expected {
				t.Errorf("%s: got %q seconds, expected %s", step.name, actual, step.expected)
			}
			time.Sleep(time.Minute)
		}
	})
}
