package cli

import (
	"context"
	"errors"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// listWebhooks returns the config file's webhooks. After an error, it still returns those that have a URL.
func (o *tenantOptions) listWebhooks() ([]notify.Webhook, error) {
	file, err := config.Load(o.configPath)
	if err != nil {
		return nil, err
	}
	return notify.NewWebhooks(file.Notifications, o.Getenv)
}

// validateWebhooks rejects a run that could not tell anyone of a failure. It never stops a rollback or a restore.
func (o *tenantOptions) validateWebhooks() error {
	op := o.operation
	if op.Mode != operation.ModeApply || !op.Kind.DeliversSources() {
		return nil
	}
	_, err := o.listWebhooks()
	return err
}

// newPublisher returns a Publisher that prints its failures as warnings.
func (o *reconcileOptions) newPublisher() *notify.Publisher {
	printWarning := func(err error) {
		for _, part := range usererror.Split(err) {
			o.console.Printf("warning: %s", part)
		}
	}
	var once sync.Once
	return notify.NewPublisher(notify.Options{
		CreateEvent:  o.observer.Clusters.CreateEvent,
		ListWebhooks: o.listWebhooks,
		RecordNotified: func(ctx context.Context, updates map[string]state.Notified) map[string]state.Notified {
			reconciler := reconcile.New(o.observer, o.checker, o.parallelism, nil)
			return notify.RecordNotified(ctx, reconciler, o.newSelector(), updates)
		},
		ReportEventError: func(_ string, err error) {
			if !errors.Is(err, cluster.ErrForbidden) { // the permission to create Events is optional
				once.Do(func() { printWarning(err) })
			}
		},
		ReportWebhookError: printWarning,
	})
}
