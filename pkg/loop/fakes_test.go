package loop_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/loop"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
	"github.com/tiersecret/kubectl-tiersecret/test/fakeaws"
)

const (
	interval    = time.Minute
	fleetConfig = `{sources: ["aws-sm://platform", "aws-sm://{tenant}"], tenants: [a, b, c]}`
)

// fixture is a loop in a synctest bubble. It is the loop's Reconciler, Git delivery and queue, and records their calls.
type fixture struct {
	t       *testing.T
	options loop.Options
	start   time.Time
	// messages are the results of Receive.
	messages chan []awssource.Message

	mutex sync.Mutex
	calls []string
	// attempt returns a tenant's result. It is nil for an idle one.
	attempt func(ctx context.Context, tenant string) reconcile.Attempt
	passErr error
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{t: t, messages: make(chan []awssource.Message, 1000)}
	f.options = loop.Options{
		Tenants: config.FileSelector{
			Path:      filepath.Join(t.TempDir(), "tiersecret.yaml"),
			Selection: config.Selection{All: true},
		},
		Operation: operation.Operation{Kind: operation.Apply},
		Interval:  interval,
		Logger:    slog.New(slog.DiscardHandler),
		NewClients: func() loop.Clients {
			return loop.Clients{
				Reconciler:  f,
				Deliveries:  []delivery.Delivery{fakeDelivery{}},
				CreateEvent: f.createEvent,
				Queue:       f,
			}
		},
	}
	f.writeConfig(fleetConfig)
	return f
}

func (f *fixture) writeConfig(text string) {
	if err := os.WriteFile(f.options.Tenants.Path, []byte(text), 0o600); err != nil {
		f.t.Fatal(err)
	}
}

// startLoop returns when the first pass has ended or is blocked. stopLoop returns when Run has.
func (f *fixture) startLoop() (stopLoop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	f.start = time.Now()
	f.messages <- nil
	var running sync.WaitGroup
	running.Go(func() {
		if err := loop.Run(ctx, f.options); err != nil {
			f.t.Error(err)
		}
	})
	synctest.Wait()
	return func() {
		cancel()
		running.Wait()
	}
}

func (f *fixture) setBehavior(attempt func(ctx context.Context, tenant string) reconcile.Attempt, passErr error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.attempt, f.passErr = attempt, passErr
}

func (f *fixture) recordCall(format string, args ...any) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.calls = append(f.calls, fmt.Sprintf("%s %s", time.Since(f.start), fmt.Sprintf(format, args...)))
}

// assertCalls advances the clock, and compares the calls since the last assertion. Calls at one instant may have any
// order.
func (f *fixture) assertCalls(elapsed time.Duration, expected ...string) {
	f.t.Helper()
	time.Sleep(elapsed)
	synctest.Wait()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if !slices.Equal(slices.Sorted(slices.Values(f.calls)), slices.Sorted(slices.Values(expected))) {
		f.t.Errorf("got the calls %q, expected %q", f.calls, expected)
	}
	f.calls = nil
}

func (*fixture) SelectTenants(_ context.Context, request reconcile.Request) ([]config.Tenant, error) {
	return request.Tenants.ListSelected()
}

func (f *fixture) Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error) {
	sessions, err := observe.OpenSessions(ctx, request.Deliveries, nil, request.Operation)
	if err != nil {
		return nil, err
	}
	defer observe.CloseSessions(sessions)
	tenants, _ := request.Tenants.ListSelected()
	var names []string
	for _, tenant := range tenants {
		names = append(names, tenant.Name)
	}
	f.recordCall("reconcile %s", strings.Join(names, ","))
	f.mutex.Lock()
	attempt, passErr := f.attempt, f.passErr
	f.mutex.Unlock()
	results := make([]reconcile.Result, len(names))
	for index, name := range names {
		if results[index] = (reconcile.Result{Tenant: name, Attempts: make([]reconcile.Attempt, 1)}); attempt != nil {
			results[index].Attempts[0] = attempt(ctx, name)
		}
		results[index].Attempts[0].Plan.Subject.Tenant = name
	}
	return results, passErr
}

func (f *fixture) createEvent(_ context.Context, _ string, event cluster.Event) error {
	f.recordCall("event %s %s", event.Reason, event.Tenant)
	return nil
}

func (f *fixture) sendEvent(secretName string) {
	f.messages <- []awssource.Message{{ID: secretName, Body: fakeaws.FormatSecretEvent(secretName, "")}}
	synctest.Wait()
}

func (f *fixture) Receive(ctx context.Context, _ time.Duration) ([]awssource.Message, error) {
	select {
	case messages := <-f.messages:
		return messages, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (f *fixture) Delete(_ context.Context, messages []awssource.Message) error {
	f.recordCall("delete %s", messages[0].ID)
	return nil
}

type fakeDelivery struct{ delivery.Session }

func (d fakeDelivery) Open(context.Context, []config.Tenant, operation.Operation) (delivery.Session, error) {
	return d, nil
}

func (fakeDelivery) Close() {}
