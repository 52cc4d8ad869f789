package argocd

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	argoapp "github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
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
	deferralRefreshing  deferral = "was still busy with an earlier refresh"
	deferralSyncing     deferral = "is running a sync"
	deferralSyncWindow  deferral = argoapp.SyncWindowBlocker
	deferralRenderError deferral = "failed to render"
	deferralUnrendered  deferral = "has not completed its refresh"
)

// syncer makes one Argo CD deploy published entries. It is safe for concurrent use.
type syncer struct {
	client cluster.ArgoCDClient
	// lastProgress is when a refresh was last requested or seen to complete, for any tenant.
	lastProgress atomic.Pointer[time.Time]
}

// requestSync makes an automated Application render again and run a full sync. A manual one is only refreshed.
// application must have been read after its entries were published. Unless there is a deferral or an error, the caller
// must still wait for the render.
func (s *syncer) requestSync(ctx context.Context, application cluster.Application) (deferral, error) {
	defer s.recordProgress()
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
	application, err := s.waitUntilIdle(ctx, application)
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
	return reason, s.client.RequestFullSync(ctx, name, application.Metadata.ResourceVersion)
}

// waitUntilIdle reads the Application again until isBrieflyBusy is false or maxPolls is reached. It returns the zero
// value if it was deleted.
func (s *syncer) waitUntilIdle(
	ctx context.Context,
	application cluster.Application,
) (_ cluster.Application, err error) {
	for poll := 0; err == nil && isBrieflyBusy(application) && poll < maxPolls; poll++ {
		if err = parallel.Sleep(ctx, pollInterval); err == nil {
			application, err = s.client.GetApplication(ctx, application.Metadata.Name)
		}
	}
	return application, err
}

// isBrieflyBusy reports whether a refresh or a sync delays the request, and can be expected to end within seconds.
func isBrieflyBusy(application cluster.Application) bool {
	switch {
	case !application.IsAutomated(), application.Operation == nil, application.IsAwaitingRetry():
		return application.IsRefreshing()
	default:
		return !application.IsAwaitingResource() && !application.IsAwaitingWindow()
	}
}
