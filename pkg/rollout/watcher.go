package rollout

import (
	"context"
	"errors"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/inspect"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

const (
	// debounceInterval coalesces consecutive watch events into one evaluation.
	debounceInterval = 100 * time.Millisecond
	// firstReloadDelay doubles. It applies only while an app is not deployed, which Argo CD's Application may explain.
	firstReloadDelay = 5 * time.Second
	retryInterval    = time.Second
)

// tenantWatcher sends a verdict whenever one tenant's pods change.
type tenantWatcher struct {
	change

	// deadline starts at syncDeadline. A change that had an outcome and becomes unready gets another timeout.
	deadline, syncDeadline time.Time
	timeout                time.Duration
	send                   func(verdict)
}

// run returns when the change has failed or ctx ends. startSlots limits how many watchers read their tenant
// concurrently.
func (t *tenantWatcher) run(
	ctx context.Context,
	inspector *inspect.Inspector,
	hintFlags string,
	startSlots chan struct{},
) error {
	startSlots <- struct{}{}
	guards := []operation.Guard{operation.GuardEmpty, operation.GuardUnknownApps}
	follower, err := inspector.StartFollowing(
		ctx, t.tenant, operation.Operation{LiftedGuards: guards, HintFlags: hintFlags},
	)
	<-startSlots
	if err != nil {
		return newWatchError(err)
	}
	reloadDelay, reloadAt := firstReloadDelay, time.Now().Add(firstReloadDelay)
	for hasOutcome := false; ctx.Err() == nil; {
		if hasOutcome {
			t.deadline = time.Now().Add(t.timeout)
		}
		current, err := t.evaluate(ctx, follower, false)
		isReloadDue := current.hasUndeployedApp && time.Now().After(reloadAt)
		if err == nil && (current.err != nil || isReloadDue) {
			// Another run may have delivered a newer value, against which the pods must be compared.
			current, err = t.evaluate(ctx, follower, true)
			reloadDelay, reloadAt = 2*reloadDelay, time.Now().Add(2*reloadDelay)
		}
		wakeAt := t.deadline
		switch {
		case err == nil && current.outcome != "":
			wakeAt = time.Now().Add(t.timeout)
		case err != nil && time.Now().After(t.deadline):
			return newWatchError(err)
		case err != nil:
			current, wakeAt = verdict{}, time.Now().Add(retryInterval)
		case current.hasUndeployedApp && reloadAt.Before(wakeAt):
			wakeAt = reloadAt
		}
		if t.send(current); current.outcome == OutcomeFailed {
			return nil
		}
		select {
		case <-follower.GetChanges():
		case <-time.After(time.Until(wakeAt)):
		case <-ctx.Done():
		}
		hasOutcome, _ = current.outcome != "", parallel.Sleep(ctx, debounceInterval)
	}
	return nil
}

func (t *tenantWatcher) evaluate(ctx context.Context, follower *inspect.Follower, reload bool) (verdict, error) {
	var reloadErr error
	if reload {
		reloadErr = follower.Reload(ctx)
	}
	apps, err := follower.Evaluate()
	current := evaluateChange(
		t.plan.Progress,
		apps,
		timeouts{ofSync: time.Now().After(t.syncDeadline), ofRollout: time.Now().After(t.deadline)},
	)
	if current.isCausedByChange && err == nil {
		return current, nil // a failure counts even if the source cannot be read again
	}
	return current, errors.Join(err, reloadErr)
}

func newWatchError(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	return usererror.New("cannot watch the rollout, so it is neither verified nor rolled back: %w", err)
}
