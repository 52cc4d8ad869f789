package notify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// outageWindow is how long after one tenant another can begin to fail from the same outage.
const outageWindow = time.Minute

// sendBatch records each notification in the state of its first tenant, and sends it unless it was recorded already.
// That write is conditional, so only one of two replicas sends. If it fails, the notification is sent nonetheless.
func (p *Publisher) sendBatch(ctx context.Context, notices []Notice) error {
	webhooks, err := p.options.ListWebhooks()
	var endings, subscribed []Notice
	for _, notice := range notices {
		isReceiver := func(webhook Webhook) bool { return webhook.selectEvent(notice.Event) != "" }
		if notice.Mark == "" {
			endings = append(endings, notice)
			p.endOutage(notice)
		} else if slices.ContainsFunc(webhooks, isReceiver) {
			subscribed = append(subscribed, notice)
		}
	}

	groups := groupNotices(subscribed)
	var firstNotices, otherNotices []Notice
	for _, members := range groups {
		firstNotices = append(firstNotices, members[0])
	}
	earlier := p.recordNotices(ctx, firstNotices)
	var messages []Message
	for _, members := range groups {
		first := members[0]
		recorded, isWritable := earlier[first.Subject.Tenant]
		isRecorded := recorded.Covers(first.Topic, first.Mark)
		if !p.joinOutage(first) && !isRecorded {
			messages = append(messages, members.buildMessage())
		}
		if isWritable {
			otherNotices = append(otherNotices, members[1:]...)
		}
	}

	errs := parallel.Each(len(webhooks), webhooks, func(_ int, webhook Webhook) error {
		return sendMessages(ctx, webhook, messages)
	})
	p.recordNotices(ctx, slices.Concat(otherNotices, p.omitRecurred(endings, len(webhooks) > 0)))
	return errors.Join(append(errs, err)...)
}

// joinOutage reports whether the notice is about an outage that an earlier batch has notified. Otherwise, a failure
// starts one. An outage can begin during a pass, so that the remaining tenants fail only in the next.
func (p *Publisher) joinOutage(notice Notice) bool {
	if notice.Topic != topicError {
		return false
	}
	isKnown := time.Since(p.outageStart) < outageWindow
	if !isKnown {
		p.outageStart = time.Now()
	}
	return isKnown
}

func (p *Publisher) endOutage(ending Notice) {
	if ending.Topic == topicError {
		p.outageStart = time.Time{}
	}
}

// omitRecurred returns the endings that a state may have to record: not those of a condition that has begun again.
func (p *Publisher) omitRecurred(endings []Notice, hasWebhooks bool) []Notice {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.DeleteFunc(endings, func(ending Notice) bool {
		mayBeRecorded := hasWebhooks || ending.Subject.Notified[ending.Topic] != ""
		return !mayBeRecorded || p.published[ending.Subject.Tenant][ending.Topic] != ""
	})
}

func (p *Publisher) recordNotices(ctx context.Context, notices []Notice) map[string]state.Notified {
	if len(notices) == 0 {
		return nil
	}
	updates := map[string]state.Notified{}
	for _, notice := range notices {
		tenant := notice.Subject.Tenant
		if updates[tenant] == nil {
			updates[tenant] = state.Notified{}
		}
		updates[tenant][notice.Topic] = notice.Mark
	}
	return p.options.RecordNotified(ctx, updates)
}

// sendMessages stops at the first failure, so that a webhook that never answers costs one timeout.
func sendMessages(ctx context.Context, webhook Webhook, messages []Message) error {
	for _, message := range messages {
		message.Event = webhook.selectEvent(message.Event)
		if message.Event == "" {
			continue
		}
		if err := webhook.Send(ctx, message); err != nil {
			return err
		}
	}
	return nil
}
