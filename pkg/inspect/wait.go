package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

const (
	// statusDebounceInterval coalesces consecutive watch events into one evaluation.
	statusDebounceInterval = 100 * time.Millisecond
	reloadInterval         = 5 * time.Second
	retryInterval          = time.Second
	// maxConsecutiveFailures applies to errors other than an outage, which is retried until the timeout.
	// An API server that is starting can respond with 401 or 403 for a moment.
	maxConsecutiveFailures = 5
)

// WaitOptions make Status wait. The zero value does not.
type WaitOptions struct {
	Timeout time.Duration
	// ReportWaiting receives a tenant's status while it is watched, from one goroutine at a time.
	ReportWaiting func(Result)
}

func waitForAll(
	ctx context.Context,
	deadline time.Time,
	readers map[string]*statusReader,
	results []Result,
	reportWaiting func(Result),
) {
	var mutex sync.Mutex
	report := func(result Result) {
		mutex.Lock()
		defer mutex.Unlock()
		reportWaiting(result)
	}
	errs := parallel.Each(len(results), results, func(index int, result Result) error {
		if result.Err != nil || !status.ShouldContinueWaiting(result.Details.Status) {
			return result.Err
		}
		return readers[result.Subject.Tenant].wait(ctx, deadline, &results[index], report)
	})
	for index, err := range errs {
		results[index].Err = err
	}
}

// wait watches the workloads and pods. It reads the source, the Secrets and the deliveries again every reloadInterval
// and before it concludes, because the read-only role cannot watch them.
func (r *statusReader) wait(ctx context.Context, deadline time.Time, result *Result, report func(Result)) error {
	waitCtx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	cache := r.client.StartWatch(waitCtx, r.tenant.Namespace, r.listings)
	reloadTicker := time.NewTicker(reloadInterval)
	defer reloadTicker.Stop()
	initial := r.input.Apps
	var lastErr error
	for failureCount, delay := 0, statusDebounceInterval; ; {
		isReloadDue := lastErr != nil
		if lastErr == nil {
			report(*result)
			select {
			case <-cache.Changed:
			case <-reloadTicker.C:
				isReloadDue = true
			case <-waitCtx.Done():
			}
		}
		if parallel.Sleep(waitCtx, delay) != nil {
			break
		}
		r.listings = cache.GetListings()
		next := *result
		err := r.evaluate(&next)
		if isReloadDue || err == nil && !status.ShouldContinueWaiting(next.Details.Status) {
			err = r.reloadInput(waitCtx, initial, &next)
		}
		if waitCtx.Err() != nil {
			break
		}
		if lastErr, delay = err, retryInterval; err == nil {
			*result, failureCount, delay = next, 0, statusDebounceInterval
		} else if !errors.Is(err, cluster.ErrUnavailable) {
			failureCount++
		}
		if failureCount == maxConsecutiveFailures ||
			err == nil && !status.ShouldContinueWaiting(result.Details.Status) {
			return err
		}
	}
	if ctx.Err() == nil {
		result.Warnings = append(result.Warnings, "timed out waiting for the rollout")
	}
	return cmp.Or(ctx.Err(), lastErr)
}

// reloadInput evaluates the current state. initial is the state at the start of the wait.
func (r *statusReader) reloadInput(ctx context.Context, initial []status.AppInput, result *Result) error {
	sessions, err := observe.OpenSessions(ctx, r.inspector.Deliveries, []config.Tenant{r.tenant}, r.operation)
	if err != nil {
		return err
	}
	defer observe.CloseSessions(sessions)
	run, err := r.readInput(ctx, r.newRequest(sessions), result)
	if err != nil {
		return err
	}
	initialInjections := make(map[string]naming.Injection, len(initial))
	for _, app := range initial {
		initialInjections[app.Name] = app.Injection
	}
	// A source version saved during the wait is not part of the rollout until a run writes its Secret.
	hasNewerVersion := r.input.SourceInvalid
	r.input.SourceInvalid = false
	r.input.Apps = slices.DeleteFunc(
		r.input.Apps,
		func(app status.AppInput) bool { _, existed := initialInjections[app.Name]; return !existed },
	)
	for index := range r.input.Apps {
		app := &r.input.Apps[index]
		awaited := initialInjections[app.Name]
		switch {
		case app.SecretState == status.SecretMissing && awaited.Secret == "":
			app.Injection, app.SecretState, app.Delivery.Current, hasNewerVersion = awaited, status.SecretCurrent, true, true
		case app.SecretState == status.SecretOutdated && run.Snapshot.Secrets.Get(awaited.Secret) != nil:
			app.SecretState, hasNewerVersion = status.SecretCurrent, true
		}
		app.IsRedelivering = app.Injection != awaited
	}
	if hasNewerVersion {
		result.Warnings = append(
			result.Warnings,
			"the source changed during the wait, and its new version is not applied",
		)
	}
	r.readApplications(ctx, run.Connection.Bindings)
	return r.evaluate(result)
}
