package config

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Event is what a notification is about.
type Event string

// The events.
const (
	EventRejected   Event = "rejected"
	EventFailed     Event = "failed"
	EventRolledBack Event = "rolled-back"
	EventUnverified Event = "unverified"
	EventDelivered  Event = "delivered"
	EventPassed     Event = "passed"
)

// Notification is a webhook, with the events that it receives.
type Notification struct {
	// URLFromEnv names the environment variable that has the URL, which is a secret.
	URLFromEnv string `yaml:"urlFromEnv"`
	// Events is nil for the default ones.
	Events []Event `yaml:"events"`
}

func listDefaultEvents() []Event {
	return []Event{EventRejected, EventFailed, EventRolledBack, EventUnverified}
}

// Receives reports whether the webhook subscribes to the event.
func (n Notification) Receives(event Event) bool {
	if n.Events == nil {
		return slices.Contains(listDefaultEvents(), event)
	}
	return slices.Contains(n.Events, event)
}

// validateNotifications never quotes urlFromEnv, where the URL itself may have been pasted.
func validateNotifications(notifications []Notification) error {
	var knownEvents []string
	for _, event := range append(listDefaultEvents(), EventDelivered, EventPassed) {
		knownEvents = append(knownEvents, string(event))
	}
	for index, notification := range notifications {
		if len(content.IsCIdentifier(notification.URLFromEnv)) > 0 {
			return usererror.New("notification %d: urlFromEnv is not the name of an environment variable", index+1).
				Hint("write it as urlFromEnv: SLACK_WEBHOOK_URL, and keep the URL out of the file")
		}
		for _, event := range notification.Events {
			if !slices.Contains(knownEvents, string(event)) {
				return usererror.New("notification %d: unknown event %q", index+1, event).
					Hint("%s", suggest.FormatNearest(string(event), knownEvents))
			}
		}
	}
	return nil
}
