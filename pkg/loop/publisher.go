package loop

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// newPublisher returns a Publisher that uses the loop's current clients and its last valid configuration.
func (l *loop) newPublisher() *notify.Publisher {
	return notify.NewPublisher(notify.Options{
		CreateEvent: func(ctx context.Context, contextName string, event cluster.Event) error {
			return l.clients.Load().CreateEvent(ctx, contextName, event)
		},
		ListWebhooks: func() ([]notify.Webhook, error) {
			return notify.NewWebhooks(l.inventory.listFleet()[0].Notifications, l.Getenv)
		},
		RecordNotified: func(ctx context.Context, updates map[string]state.Notified) map[string]state.Notified {
			return notify.RecordNotified(ctx, l.clients.Load().Reconciler, l.inventory, updates)
		},
		ReportEventError: func(tenant string, err error) {
			if l.tracker.markEventFailure(tenant) { // the permission to create Events is optional
				l.Logger.With("tenant", tenant).Warn("cannot create Kubernetes Events", listErrorAttributes(err)...)
			}
		},
		ReportWebhookError: func(err error) { l.Logger.Warn("cannot notify", listErrorAttributes(err)...) },
	})
}

// newReconciler returns the clients' Reconciler, with its results published.
func (l *loop) newReconciler(clients *Clients) orchestrate.Reconciler {
	return notify.Reconciler{Reconciler: clients.Reconciler, Publisher: l.publisher}
}
