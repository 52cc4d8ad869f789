package notify

import (
	"context"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// batchWindow is how long a notification waits for others that it may be combined with.
const batchWindow = time.Second

// Options connect a Publisher. Its functions are called concurrently.
type Options struct {
	CreateEvent func(ctx context.Context, contextName string, event cluster.Event) error
	// ListWebhooks is called for each batch, because the config can change during a run.
	ListWebhooks func() ([]Webhook, error)
	// RecordNotified merges each tenant's update into its state, and returns what each state had before.
	// It omits a tenant whose state cannot be read or written.
	RecordNotified func(ctx context.Context, updates map[string]state.Notified) map[string]state.Notified
	// ReportEventError and ReportWebhookError get the failures, none of which affects a run.
	ReportEventError   func(tenant string, err error)
	ReportWebhookError func(err error)
}

// Publisher publishes notices in the background. It is safe for concurrent use, and must be closed.
type Publisher struct {
	options    Options
	start      time.Time
	goroutines sync.WaitGroup
	closing    chan struct{}

	mutex sync.Mutex
	// published has the marks of this process's notices, by tenant.
	published map[string]state.Notified
	queue     []Notice
	isSending bool

	// outageStart is when the last failure to deliver was notified. Only the goroutine that sends uses it.
	outageStart time.Time
}

// NewPublisher returns a Publisher that has published nothing.
func NewPublisher(options Options) *Publisher {
	return &Publisher{
		options:   options,
		start:     time.Now(),
		closing:   make(chan struct{}),
		published: map[string]state.Notified{},
	}
}

// Publish returns at once. It drops a notice that repeats the last one of its topic. What has happened is published
// even if ctx is canceled.
func (p *Publisher) Publish(ctx context.Context, notices ...Notice) {
	ctx = context.WithoutCancel(ctx)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	var events []Notice
	for _, notice := range notices {
		if notice.RollbackTime.After(p.start) { // its verification may still be running, here or in a replica
			p.deferNotice(ctx, notice)
			continue
		}
		isRepeated := !p.markPublished(notice.Subject.Tenant, notice.Topic, notice.Mark)
		isRecorded := notice.Subject.Notified.Covers(notice.Topic, notice.Mark)
		if notice.Reason != "" && !isRepeated {
			events = append(events, notice)
		}
		isEnded := notice.Mark == "" && (!isRepeated || !isRecorded)
		if isEnded || notice.Event != "" && !isRepeated && !isRecorded {
			p.queue = append(p.queue, notice)
		}
	}
	if len(events) > 0 {
		p.goroutines.Go(func() { p.createEvents(ctx, events) })
	}
	if len(p.queue) > 0 && !p.isSending {
		p.isSending = true
		p.goroutines.Go(func() { p.sendBatches(ctx) })
	}
}

// markPublished records the mark, and reports whether it is new. The caller must hold the mutex.
func (p *Publisher) markPublished(tenant, topic, mark string) (isNew bool) {
	isNew = !p.published[tenant].Covers(topic, mark)
	if isNew {
		p.published[tenant] = p.published[tenant].Merge(state.Notified{topic: mark})
	}
	return isNew
}

// deferNotice publishes the notice once a verification would have timed out. By then it is a repetition, unless the
// process that started the rollback has ended.
func (p *Publisher) deferNotice(ctx context.Context, notice Notice) {
	if !p.markPublished(notice.Subject.Tenant, "deferred "+notice.Topic, notice.Mark) {
		return
	}
	notice.RollbackTime = time.Time{}
	p.goroutines.Go(func() {
		select {
		case <-time.After(config.DefaultRolloutTimeout):
		case <-p.closing:
		}
		p.Publish(ctx, notice)
	})
}

// Close publishes what is queued, and waits for it. Publish must not be called afterwards.
func (p *Publisher) Close() {
	close(p.closing)
	p.goroutines.Wait()
}

func (p *Publisher) createEvents(ctx context.Context, notices []Notice) {
	errs := parallel.Each(cluster.MaxInFlight, notices, func(_ int, notice Notice) error {
		return p.options.CreateEvent(ctx, notice.Subject.ConfiguredContext, notice.buildKubernetesEvent())
	})
	for index, err := range errs {
		if err != nil {
			p.options.ReportEventError(notices[index].Subject.Tenant, err)
		}
	}
}

func (p *Publisher) sendBatches(ctx context.Context) {
	for isSending := true; isSending; {
		select {
		case <-time.After(batchWindow):
		case <-p.closing:
		}
		p.mutex.Lock()
		batch := p.queue
		p.queue = nil
		p.mutex.Unlock()

		if err := usererror.Catch(func() error { return p.sendBatch(ctx, batch) }); err != nil {
			p.options.ReportWebhookError(err)
		}

		p.mutex.Lock()
		isSending = len(p.queue) > 0
		p.isSending = isSending
		p.mutex.Unlock()
	}
}
