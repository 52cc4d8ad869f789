package loop

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
)

const (
	// maxPendingReceives bounds the results of Receive that await their pass. Further messages stay in the queue.
	maxPendingReceives = 100
	// consistencyDelay precedes one more pass for a tenant that did not read its event's version, because Secrets
	// Manager is eventually consistent.
	consistencyDelay = 2 * time.Second
)

// The values of the label "result" of a queue message.
const (
	messageMatched   = "matched"
	messageIgnored   = "ignored"
	messageMalformed = "malformed"
)

// consumeEvents handles messages, and then polls the queue until ctx is canceled.
func (l *loop) consumeEvents(ctx context.Context, queue Queue, messages []awssource.Message) {
	var pending errgroup.Group
	pending.SetLimit(maxPendingReceives)
	backoff := newBackoff(l.Interval)
	for ctx.Err() == nil {
		if len(messages) > 0 {
			currentQueue, received := queue, messages
			pending.Go(func() error { return l.handleMessages(ctx, currentQueue, received) })
		}
		var err error
		if messages, err = queue.Receive(ctx, awssource.MaxQueueWait); ctx.Err() != nil {
			break
		}
		l.receiveError.record(
			l.Logger, err, "cannot receive events; the interval still applies", "receiving events again",
		)
		if err == nil {
			backoff.Forget("")
		} else if parallel.Sleep(
			ctx,
			backoff.When(""),
		) == nil {
			queue = l.NewClients().Queue
		}
	}
	_ = pending.Wait() // its only error is the cancellation
}

// handleMessages deletes the messages once their tenants have been attempted. A failed attempt is retried without its
// message.
func (l *loop) handleMessages(ctx context.Context, queue Queue, messages []awssource.Message) error {
	if versionsByTenant := l.matchTenants(messages); len(versionsByTenant) > 0 {
		select {
		case <-l.triggered.add(slices.Collect(maps.Keys(versionsByTenant))...):
		case <-ctx.Done():
			return ctx.Err()
		}
		for tenant, versions := range versionsByTenant {
			if slices.ContainsFunc(
				versions,
				func(version string) bool { return version != "" && !l.tracker.hasRead(tenant, version) },
			) {
				l.triggered.keys.AddAfter(tenant, consistencyDelay)
			}
		}
	}
	if err := queue.Delete(ctx, messages); ctx.Err() == nil {
		l.deleteError.record(l.Logger, err, "cannot delete events, so they will repeat", "deleting events again")
	}
	return ctx.Err()
}

// matchTenants returns, for each tenant that reads the source of an event, the versions that those events name.
func (l *loop) matchTenants(messages []awssource.Message) map[string][]string {
	versionsByTenant := map[string][]string{}
	for _, message := range messages {
		event, err := awssource.ParseEvent(message.Body)
		result := messageIgnored
		for _, tenant := range l.inventory.findTenants(event.Ref) {
			versionsByTenant[tenant], result = append(versionsByTenant[tenant], event.Version), messageMatched
		}
		if err != nil && !errors.Is(err, awssource.ErrUnrelatedEvent) {
			result = messageMalformed
			l.Logger.Warn("discarding a malformed message", "id", message.ID, "error", err.Error())
		}
		l.counters.messages.WithLabelValues(result).Inc()
	}
	return versionsByTenant
}
