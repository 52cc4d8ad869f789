package argocd

import (
	"context"
	"errors"
	"slices"
	"time"

	argoapp "github.com/tiersecret/kubectl-tiersecret/pkg/argocd/application"
	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

// The delay before a tenant's next read doubles each time that a refresh is found incomplete.
const (
	minRenderPollDelay = 25 * time.Millisecond
	maxRenderPollDelay = 500 * time.Millisecond
)

// waitForRenders reads the Applications of syncs until each has completed its refresh, and sets their deferrals.
//
// It reads one at a time, in rotation, and sleeps only after an incomplete refresh. So a fleet costs one read per
// Application, and two a second for each tenant that is being waited for. It stops waiting once this Argo CD has
// completed no refresh, for any tenant, for the request timeout.
func (s *syncer) waitForRenders(ctx context.Context, syncs []*applicationSync) error {
	queue := slices.Clone(syncs)
	for _, sync := range queue {
		sync.deferral = deferralUnrendered
	}
	for delay := minRenderPollDelay; len(queue) > 0; {
		sync := queue[0]
		queue = queue[1:]
		isComplete, err := s.pollRender(ctx, sync)
		isStalled := s.isStalled()
		switch {
		case err != nil && (isStalled || !errors.Is(err, cluster.ErrUnavailable)):
			return err
		case isComplete, isStalled:
			continue
		}
		queue = append(queue, sync)
		if err := parallel.Sleep(ctx, delay); err != nil {
			return err
		}
		delay = min(2*delay, maxRenderPollDelay)
	}
	return nil
}

// pollRender reads the Application once, and sets the deferral of sync if its result is known.
func (s *syncer) pollRender(ctx context.Context, sync *applicationSync) (isComplete bool, _ error) {
	application, err := s.client.GetApplication(ctx, sync.name)
	if err != nil || application.IsRefreshing() {
		return false, err
	}
	s.recordProgress()
	if sync.isRepeated || !mayBeCachedRender(application) {
		sync.deferral = classifyRender(application)
		return true, nil
	}
	reason, err := s.requestSync(ctx, application)
	if err != nil {
		return false, err
	}
	sync.isRepeated = true
	if reason != "" {
		sync.deferral = reason
	}
	return reason != "", nil
}

// classifyRender returns the deferral of an Application whose requested refresh is complete.
// Argo CD also completes a refresh that failed, and then keeps the previous render in its cache.
func classifyRender(application cluster.Application) deferral {
	_, hasRenderError := argoapp.FindRenderError(application)
	switch {
	case hasRenderError:
		return deferralRenderError
	case argoapp.IsBlockedBySyncWindow(application):
		return deferralSyncWindow
	default:
		return ""
	}
}

// mayBeCachedRender reports whether a completed refresh has found nothing to sync. Either the entry is deployed already,
// or the refresh failed and an ordinary one, served from the cache, has since cleared the error. The Application does
// not tell which, so the request is repeated once.
func mayBeCachedRender(application cluster.Application) bool {
	hasSynced := application.IsAutomated() && application.Status.OperationState.Phase != ""
	return application.Status.Sync.Status == "Synced" && application.Operation == nil && !hasSynced
}

func (s *syncer) recordProgress() { s.lastProgress.Store(new(time.Now())) }

func (s *syncer) isStalled() bool {
	return time.Since(*s.lastProgress.Load()) >= s.client.GetRequestTimeout()
}
