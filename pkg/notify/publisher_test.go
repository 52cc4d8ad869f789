package notify_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// fleet stands for what replicas share: the tenants' states, and a webhook.
type fleet struct {
	mutex    sync.Mutex
	notified map[string]state.Notified
	messages []notify.Message
	webhook  notify.Webhook
}

func newFleet(t *testing.T, events ...config.Event) *fleet {
	t.Helper()
	f := &fleet{notified: map[string]state.Notified{}}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var message notify.Message
		if err := json.UnmarshalRead(request.Body, &message); err != nil {
			t.Error(err)
		}
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.messages = append(f.messages, message)
	}))
	t.Cleanup(server.Close)
	f.webhook = newWebhook(t, server.URL, events...)
	f.webhook.Timeout = time.Minute
	return f
}

// publish is one process. A tenant named "new" has no state.
func (f *fleet) publish(t *testing.T, notices ...notify.Notice) {
	t.Helper()
	publisher := notify.NewPublisher(notify.Options{
		ListWebhooks: func() ([]notify.Webhook, error) { return []notify.Webhook{f.webhook}, nil },
		RecordNotified: func(_ context.Context, updates map[string]state.Notified) map[string]state.Notified {
			f.mutex.Lock()
			defer f.mutex.Unlock()
			earlier := map[string]state.Notified{}
			for tenant, update := range updates {
				if tenant != "new" {
					earlier[tenant], f.notified[tenant] = f.notified[tenant], f.notified[tenant].Merge(update)
				}
			}
			return earlier
		},
		ReportWebhookError: func(err error) { t.Error(err) },
	})
	publisher.Publish(t.Context(), notices...)
	publisher.Close()
}

// describeMessages returns the event and the tenants of each message, and clears them.
func (f *fleet) describeMessages() string {
	var lines []string
	for _, message := range f.messages {
		lines = append(lines, fmt.Sprint(message.Event, " ", message.Tenants))
	}
	f.messages = nil
	return strings.Join(lines, "; ")
}

func newNotice(tenant string, event config.Event, mark, group string) notify.Notice {
	return notify.Notice{
		Subject:  plan.Subject{Tenant: tenant},
		Event:    event,
		Topic:    string(event),
		Mark:     mark,
		Group:    group,
		Headline: string(event),
	}
}

func TestPublishCombinesAndFiltersNotices(t *testing.T) {
	t.Parallel()
	var distinct []notify.Notice
	for tenant := range strings.SplitSeq("abcdefghijk", "") {
		distinct = append(distinct, newNotice(tenant, config.EventRejected, "1", tenant))
	}
	rollback := newNotice("a", config.EventRolledBack, "3", "wave")
	secondary := newNotice("a", config.EventRolledBack, "3", "keys")
	secondary.RollbackTime = time.Now().Add(time.Hour)
	earlier := secondary
	earlier.Mark = state.FormatRevisionMark(state.Revision{Time: time.Unix(3, 0)})
	for name, test := range map[string]struct {
		events   []config.Event
		notices  []notify.Notice
		expected string
	}{
		"a wave": {
			notices:  []notify.Notice{newNotice("b", config.EventRolledBack, "7", "wave"), rollback},
			expected: "rolled-back [a b]",
		},
		"separate incidents": {notices: distinct[:2], expected: "rejected [a]; rejected [b]"},
		"too many to read":   {notices: distinct, expected: "rejected [a b c d e f g h i j k]"},
		"a later verdict about a wave's rollback": {
			notices:  []notify.Notice{secondary, newNotice("b", config.EventRolledBack, "7", "wave"), rollback},
			expected: "rolled-back [a b]",
		},
		"the same, if the rollback's process has ended": {notices: []notify.Notice{secondary}, expected: "rolled-back [a]"},
		"the same, after another rollback": {
			notices:  []notify.Notice{earlier, newNotice("a", config.EventRolledBack, state.FormatRevisionMark(state.Revision{Time: time.Unix(7, 0)}), "")},
			expected: "rolled-back [a]",
		},
		"a repetition":           {notices: []notify.Notice{rollback, rollback}, expected: "rolled-back [a]"},
		"not a default event":    {notices: []notify.Notice{newNotice("a", config.EventPassed, "1", "")}},
		"a tenant with no state": {notices: []notify.Notice{newNotice("new", config.EventFailed, "1", "")}, expected: "failed [new]"},
		"a rollback implies a failure": {
			events:   []config.Event{config.EventFailed},
			notices:  []notify.Notice{rollback, distinct[1]},
			expected: "failed [a]",
		},
	} {
		f := newFleet(t, test.events...)
		f.publish(t, test.notices...)
		if actual := f.describeMessages(); actual != test.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, test.expected)
		}
	}
}

func TestConcurrentReplicasSendOneNotification(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	var replicas sync.WaitGroup
	for range 8 {
		replicas.Go(func() {
			f.publish(
				t,
				newNotice("a", config.EventRolledBack, "3", ""),
				newNotice("b", config.EventRolledBack, "5", ""),
			)
		})
	}
	replicas.Wait()
	if actual := f.describeMessages(); actual != "rolled-back [a b]" {
		t.Errorf("got %q, expected one notification", actual)
	}
}

func TestConditionIsSentAgainOnlyAfterItHasEnded(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	rejected := summary.Summary{Tenant: "a", Err: errors.New("invalid"), IsRejected: true}
	failing := summary.Summary{Tenant: "a", Err: errors.New("timeout")}
	healthy, awaitingWave := summary.Summary{Tenant: "a"}, summary.Summary{Tenant: "a", AwaitsWave: true}
	for index, step := range []struct {
		kind     operation.Kind
		summary  summary.Summary
		expected string
	}{
		{operation.Sync, rejected, "rejected [a]"},
		{operation.Sync, rejected, ""},
		{operation.Rollback, healthy, ""},
		{operation.Heal, healthy, ""},
		{operation.Sync, awaitingWave, ""},
		{operation.Sync, failing, "failed [a]"},
		{operation.Sync, failing, ""},
		{operation.Sync, rejected, ""},
		{operation.Sync, failing, "failed [a]"},
		{operation.Apply, healthy, ""},
		{operation.Sync, rejected, "rejected [a]"},
		{operation.Rollback, failing, ""},
	} {
		step.summary.Notified = f.notified["a"]
		f.publish(t, notify.DescribeProblems(step.summary, operation.Operation{Kind: step.kind})...)
		if actual := f.describeMessages(); actual != step.expected {
			t.Errorf("step %d: got %q, expected %q", index, actual, step.expected)
		}
	}
}

func TestUsersTextStaysInTheCodeBlock(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	notice := newNotice("a", config.EventFailed, "1", "")
	notice.Text, notice.Keys = "\n``` @channel <!here> &lt;", []string{"<https://example.com|x>"}
	f.publish(t, notice)
	const expected = "tiersecret: a: failed\n```\n\\n''' @channel &lt;!here&gt; &amp;lt;\n" +
		"Keys: &lt;https://example.com|x&gt;\n```"
	if message := f.messages[0]; message.Text != expected || !slices.Equal(message.Keys, notice.Keys) {
		t.Errorf("got %q with the keys %q, expected %q", message.Text, message.Keys, expected)
	}
}
