package application

import (
	"context"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// Describe returns the state of the named Application, or the zero value if the tenant has none of that name.
// since is when the delivery or the wait began. listValues is called only if a message of Argo CD must be redacted.
// If it fails, the message is omitted.
func (c Client) Describe(
	ctx context.Context,
	name string,
	since time.Time,
	listValues func(context.Context) ([]payload.Payload, error),
) (status.Application, error) {
	argoCD, name, err := c.locate(name)
	if err != nil {
		return status.Application{}, err
	}
	application, found, err := c.getApplication(ctx, argoCD, name)
	if !found {
		return status.Application{}, err
	}
	input := summaryInput{
		application:   application,
		since:         since,
		usesPlugin:    c.Tenant.ArgoCD != nil,
		isRollingSync: new(SetCache).IsRollingSync(ctx, argoCD, application),
	}
	return input.summarize(func(message string) string {
		values, err := listValues(ctx)
		if err != nil {
			return ""
		}
		return sanitizeMessage(message, values)
	}), nil
}

type summaryInput struct {
	application               cluster.Application
	since                     time.Time
	usesPlugin, isRollingSync bool
}

// summarize passes each message of Argo CD through sanitize, which returns "" to omit it.
func (in summaryInput) summarize(sanitize func(message string) string) status.Application {
	application := in.application
	summary := status.Application{
		Name:     application.Metadata.Name,
		IsManual: !application.IsAutomated() && !in.isRollingSync,
	}
	renderError, hasRenderError := FindRenderError(application)
	operation := application.Status.OperationState
	hasSyncFailed := operation.Phase == "Failed" || operation.Phase == "Error" || application.IsAwaitingRetry()
	switch {
	case in.isRollingSync && in.usesPlugin && application.Operation == nil:
		summary.Blocker = DescribeRollingSync(application)
	case IsBlockedBySyncWindow(application):
		summary.Blocker = SyncWindowBlocker
	}
	switch {
	case hasRenderError:
		isOutdated := application.IsRefreshing() || in.mayPredateCommit(application.Status.ReconciledAt)
		summary.Failure = appendMessage("failed to render", renderError.Message, sanitize)
		summary.MayRecover = isOutdated || !isPermanent(renderError)
	case hasSyncFailed:
		summary.Failure = appendMessage("failed to sync", operation.Message, sanitize)
		summary.MayRecover = application.Operation != nil || in.mayPrecedeAnotherSync()
	}
	return summary
}

// mayPredateCommit reports whether a result from that time can be the previous commit's, which it is with Git delivery
// until Argo CD polls the repository.
func (in summaryInput) mayPredateCommit(resultTime time.Time) bool {
	return !in.usesPlugin && !resultTime.IsZero() && resultTime.Before(in.since)
}

// mayPrecedeAnotherSync reports whether the failed sync can be that of an earlier delivery than the awaited one.
func (in summaryInput) mayPrecedeAnotherSync() bool {
	operation := in.application.Status.OperationState
	isFromBefore := !in.usesPlugin && operation.FinishedAt.Before(in.since)
	return isFromBefore || in.application.IsRefreshing() || wasTerminated(operation)
}

func appendMessage(predicate, message string, sanitize func(string) string) string {
	if message != "" {
		message = sanitize(message)
	}
	if message == "" {
		return predicate
	}
	return predicate + ": " + message
}
