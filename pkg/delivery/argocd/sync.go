package argocd

import (
	"context"
	"errors"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

const (
	pollInterval = 200 * time.Millisecond
	// maxPolls limits each wait for a refresh or a sync to about 5 seconds.
	maxPolls = 25
	// maxPatchAttempts limits the retries after a conflict with the controller's status updates.
	maxPatchAttempts = 5
)

// deferral is the reason why a published entry may not be deployed yet, so that it must stay pending.
// It is a predicate for the subject "Application NAME". The zero value means that nothing is deferred.
type deferral string

// The deferrals.
const (
	deferralRefreshing deferral = "was still busy with an earlier refresh"
	deferralSyncing    deferral = "is running a sync"
	deferralSyncWindow deferral = "did not start a sync, as its project has a sync window"
)

// syncer makes one Argo CD deploy published entries. It is safe for concurrent use, and caches its reads of
// AppProjects.
type syncer struct {
	client cluster.ArgoCDClient

	hasSyncWindows parallel.Memo[string, bool]
}

// requestSync makes an automated Application render again and run a full sync. A manual one is only refreshed.
// application must have been read after its entries were published.
func (s *syncer) requestSync(ctx context.Context, application cluster.Application) (deferral, error) {
	for attempt := 1; ; attempt++ {
		reason, err := s.requestWhenIdle(ctx, application)
		if !errors.Is(err, cluster.ErrConflict) || attempt == maxPatchAttempts {
			return reason, err
		}
		application, err = s.client.GetApplication(ctx, application.Metadata.Name)
		if err != nil || application.Metadata.Name == "" {
			return "", err
		}
	}
}

func (s *syncer) requestWhenIdle(ctx context.Context, application cluster.Application) (deferral, error) {
	// A refresh in progress may have read the previous entry, and Argo CD merges a second request into it.
	application, err := s.pollWhile(ctx, application, func(a cluster.Application) bool {
		return a.IsRefreshing() || a.IsAutomated() && a.Operation != nil && !a.IsAwaitingRetry()
	})
	name := application.Metadata.Name
	var reason deferral
	if application.IsRefreshing() {
		reason = deferralRefreshing
	}
	switch {
	case err != nil || name == "":
		return "", err
	case !application.IsAutomated():
		return reason, s.client.RequestHardRefresh(ctx, name)
	case application.IsAwaitingRetry(): // the next attempt reads the refreshed manifests, and runs every hook
		return deferralSyncing, s.client.RequestHardRefresh(ctx, name)
	case application.Operation != nil: // refreshed manifests would be deployed without their PreSync hooks
		return deferralSyncing, nil
	}
	err = s.client.RequestFullSync(ctx, name, application.Metadata.ResourceVersion)
	if err != nil || reason != "" {
		return reason, err
	}
	return s.detectSyncWindow(ctx, application)
}

// detectSyncWindow observes whether the requested sync starts, if the project has sync windows.
// Argo CD enforces them in any case, so a project that RBAC hides is treated as having none.
func (s *syncer) detectSyncWindow(ctx context.Context, application cluster.Application) (deferral, error) {
	project := application.Spec.Project
	hasWindows, err := s.hasSyncWindows.Get(project, func() (bool, error) {
		if project == "" {
			return false, nil
		}
		return s.client.HasSyncWindows(ctx, project)
	})
	if errors.Is(err, cluster.ErrForbidden) {
		return "", nil
	}
	if err != nil || !hasWindows {
		return "", err
	}
	application.Metadata.Annotations = map[string]string{cluster.RefreshAnnotation: "hard"} // as just patched
	application, err = s.pollWhile(ctx, application, cluster.Application.IsRefreshing)
	hasStarted := application.Operation != nil || application.Status.OperationState.Phase != ""
	if err == nil && !application.IsRefreshing() && !hasStarted && application.Status.Sync.Status == "OutOfSync" {
		return deferralSyncWindow, nil
	}
	return "", err
}

// pollWhile reads the Application again until isBusy is false or maxPolls is reached. It returns the zero value if it
// was deleted.
func (s *syncer) pollWhile(
	ctx context.Context,
	application cluster.Application,
	isBusy func(cluster.Application) bool,
) (_ cluster.Application, err error) {
	for poll := 0; err == nil && isBusy(application) && poll < maxPolls; poll++ {
		if err = parallel.Sleep(ctx, pollInterval); err == nil {
			application, err = s.client.GetApplication(ctx, application.Metadata.Name)
		}
	}
	return application, err
}
