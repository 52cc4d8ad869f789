package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// maxEventMessageBytes is the limit of the events.k8s.io API.
const maxEventMessageBytes = 1024

// Event is a Kubernetes Event about a tenant's state Secret.
type Event struct {
	Namespace, Tenant string
	IsWarning         bool
	Reason, Message   string
}

// CreateEvent creates the Event unless an equal one exists, so that replicas and restarts do not repeat it.
func (c *Client) CreateEvent(ctx context.Context, event Event) error {
	stateName := state.FormatName(event.Tenant)
	digest := sha256.Sum256([]byte(event.Reason + event.Message))
	now := metav1.Now()
	object := &corev1.Event{
		Name:      fmt.Sprintf("%s.%x", stateName, digest[:8]),
		Namespace: event.Namespace,
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1",
			Kind:       "Secret",
			Namespace:  event.Namespace,
			Name:       stateName,
		},
		Type:           corev1.EventTypeNormal,
		Reason:         event.Reason,
		Message:        strings.ToValidUTF8(event.Message[:min(len(event.Message), maxEventMessageBytes)], ""),
		Source:         corev1.EventSource{Component: secret.Manager},
		FirstTimestamp: now,
		LastTimestamp:  now,
		Count:          1,
	}
	if event.IsWarning {
		object.Type = corev1.EventTypeWarning
	}
	if err := c.do(ctx, newWriteRequest("events", object, false), nil); !errors.Is(err, ErrConflict) {
		return err
	}
	return nil
}

// CreateEvent creates the Event in the cluster of a context.
func (p *Pool) CreateEvent(ctx context.Context, contextName string, event Event) error {
	client, err := p.GetClient(contextName)
	if err != nil {
		return err
	}
	return client.CreateEvent(ctx, event)
}
