package application

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// maxPatchAttempts limits the retries after a conflict with the controller's status updates.
const maxPatchAttempts = 5

// TerminateSync terminates the Application's running sync if it is automated, has already applied workload, and
// hasRejectedValue is true. Such a sync can wait for ever for the workload's health, and no other starts meanwhile.
//
// hasRejectedValue must read the live workload. It is called after the Application is read, and the patch is
// conditional on that read, so the sync of the rollback itself is never terminated.
//
// With Git delivery, Argo CD then syncs the newest commit by itself. With the plugin, the pending entry must be
// requested again.
//
// isBlocking reports that such a sync was found. It has been terminated unless err is set, which wraps
// cluster.ErrForbidden if the patch is not permitted. A sync that is already terminating is not blocking.
func (c Client) TerminateSync(
	ctx context.Context,
	name string,
	workload workloadstate.Ref,
	hasRejectedValue func(context.Context) (bool, error),
) (isBlocking bool, err error) {
	argoCD, name, err := c.locate(name)
	if err != nil {
		return false, err
	}
	for attempt := 1; ; attempt++ {
		application, found, err := c.getApplication(ctx, argoCD, name)
		if !found || !isAutomatedSyncOf(application, c.Tenant.Namespace, workload) {
			return false, err
		}
		isRejected, err := hasRejectedValue(ctx)
		if err != nil || !isRejected {
			return false, err
		}
		needsRefresh := c.Tenant.ArgoCD == nil && !application.IsRefreshing()
		err = argoCD.TerminateOperation(ctx, name, application.Metadata.ResourceVersion, needsRefresh)
		if !errors.Is(err, cluster.ErrConflict) || attempt == maxPatchAttempts {
			return true, err
		}
	}
}

// isAutomatedSyncOf reports whether the Application is running an automated sync that has applied workload.
func isAutomatedSyncOf(application cluster.Application, namespace string, workload workloadstate.Ref) bool {
	operation := application.Status.OperationState
	applied := cluster.SyncedResource{Kind: workload.Kind, Namespace: namespace, Name: workload.Name, Status: "Synced"}
	return application.IsSyncing() &&
		operation.Operation.InitiatedBy.Automated &&
		slices.Contains(operation.SyncResult.Resources, applied)
}

// wasTerminated reports whether a failed sync was ended on request, which says nothing about the manifests.
func wasTerminated(operation cluster.OperationState) bool {
	return strings.HasPrefix(operation.Message, "Operation terminat")
}
