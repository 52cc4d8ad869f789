// Package notify tells people what runs have done, through Kubernetes Events and webhooks. It derives a Notice from each
// Summary and verdict, and publishes it in the background, so that no delivery or rollback waits for one.
package notify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// Notice is one thing to tell about one tenant. It contains no secret value.
type Notice struct {
	Subject plan.Subject
	// Reason is that of the Kubernetes Event, and Event that of the notification. Either is empty if there is none.
	Reason Reason
	Event  config.Event
	// Topic has one occurrence at a time, which Mark identifies as in state.Notified. A notice with an empty
	// Mark says that the topic's condition has ended.
	Topic, Mark string
	// Group is equal for the notices that one notification may combine.
	Group    string
	Revision int
	// Wave is 0 unless the notice is about the verdict of a wave.
	Wave       int
	Apps, Keys []string
	// RollbackTime is set for a verdict about a rollback that another verification has started, at that time. That one
	// has the fuller notice, with the cause and the whole wave.
	RollbackTime time.Time
	// Headline follows the tenants' names. Text is one sentence about this tenant, and Cause what led to it.
	Headline, Text, Cause string
}

// Reason is the reason of a Kubernetes Event.
type Reason string

// The reasons.
const (
	ReasonDelivered  Reason = "Delivered"
	ReasonRejected   Reason = "Rejected"
	ReasonFailed     Reason = "Failed"
	ReasonUnverified Reason = "Unverified"
	ReasonRolledBack Reason = "RolledBack"
	ReasonRestored   Reason = "Restored"
	ReasonResumed    Reason = "Resumed"
	ReasonFrozen     Reason = "Frozen"
	ReasonUnfrozen   Reason = "Unfrozen"
	ReasonPruned     Reason = "Pruned"
)

// computeMark returns the mark of a condition.
func computeMark(condition string) string {
	digest := sha256.Sum256([]byte(condition))
	return hex.EncodeToString(digest[:8])
}

func (n Notice) buildKubernetesEvent() cluster.Event {
	warnings := []Reason{ReasonRejected, ReasonFailed, ReasonUnverified, ReasonRolledBack}
	return cluster.Event{
		Namespace: n.Subject.Namespace,
		Tenant:    n.Subject.Tenant,
		IsWarning: slices.Contains(warnings, n.Reason),
		Reason:    string(n.Reason),
		Message:   n.Text,
	}
}

// newNotice returns a notice about the tenant's latest revision.
func newNotice(s summary.Summary, topic string) Notice {
	keys := s.Latest.ListKeys()
	return Notice{
		Subject:  s.Subject,
		Topic:    topic,
		Mark:     state.FormatRevisionMark(s.Latest),
		Group:    fmt.Sprintf("%q", keys),
		Revision: s.Latest.Number,
		Apps:     s.Latest.Changes.ListApps(),
		Keys:     keys,
	}
}

// newEventNotice returns a notice that is only a Kubernetes Event.
func newEventNotice(s summary.Summary, reason Reason, text string) Notice {
	return Notice{Subject: s.Subject, Reason: reason, Topic: string(reason), Mark: computeMark(text), Text: text}
}
