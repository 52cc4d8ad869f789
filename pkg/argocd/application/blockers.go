package application

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
)

const (
	// SyncWindowBlocker is the predicate for an Application for which IsBlockedBySyncWindow is true.
	SyncWindowBlocker = "is blocked by a sync window"

	generatePathsAnnotation = "argocd.argoproj.io/manifest-generate-paths"
)

// IsBlockedBySyncWindow reports whether a sync window keeps Argo CD from syncing the Application.
//
// Argo CD records no condition for that. But it starts an automated sync before it stores the result of a comparison,
// and a window is the only reason not to that leaves no trace in the Application. So no AppProject is read, and the
// result also holds for the windows of a global project, and for an Application outside Argo CD's namespace.
func IsBlockedBySyncWindow(application cluster.Application) bool {
	if application.Operation != nil {
		return application.IsAwaitingWindow()
	}
	_, hasOtherReason := application.FindCondition("SyncError", "AutoSyncPausedWarning")
	isDeleted := !application.Metadata.DeletionTimestamp.IsZero()
	if !application.IsAutomated() || application.IsRefreshing() || hasOtherReason || isDeleted {
		return false
	}
	return hasObjectToApply(application) && isRevisionUnattempted(application)
}

func hasObjectToApply(application cluster.Application) bool {
	if application.Status.Sync.Status != "OutOfSync" {
		return false
	}
	for _, resource := range application.Status.Resources {
		if resource.Status == "OutOfSync" && !resource.RequiresPruning {
			return true
		}
	}
	return false
}

// isRevisionUnattempted reports whether Argo CD's last comparison saw a revision that it had not tried to sync.
func isRevisionUnattempted(application cluster.Application) bool {
	operation := application.Status.OperationState
	if operation.Phase == "" {
		return true
	}
	// With this annotation, a commit that changes only other paths counts as attempted.
	if application.Metadata.Annotations[generatePathsAnnotation] != "" {
		return false
	}
	compared, synced := application.Status.Sync, operation.SyncResult
	isSameRevision := compared.Revision == synced.Revision && slices.Equal(compared.Revisions, synced.Revisions)
	isComparedAfterSync := application.Status.ReconciledAt.After(operation.FinishedAt)
	return !isSameRevision && isComparedAfterSync
}
