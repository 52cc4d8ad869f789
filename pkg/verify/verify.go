// Package verify evaluates a delivered change by its pods and its health checks. It has the only loop that waits for them.
//
// It watches the cluster, and reads no source and no checkout. A change has passed only if pods were seen to run it, and
// has failed only if they failed and nothing else explains that. Anything else is unverified.
package verify

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// Change is what a tenant's pods are expected to run.
type Change struct {
	Tenant config.Tenant
	// Injections has an element for each app to verify.
	Injections state.Injections
	// Revision is the tenant's latest revision when the change was read. A later one can replace the change.
	Revision int
	Baseline state.Baseline
	// IsRepeated means that an earlier run has already waited for the change, so that only progress is waited for.
	IsRepeated bool
	// Rejected has the injections that a rollback replaces. A sync that Argo CD still runs for them is terminated.
	Rejected state.Injections
	// Applications names the Argo CD Application of apps whose workloads may not name it.
	Applications map[string]string
	// FormatCommand returns the command line that runs the named tiersecret command for this tenant.
	FormatCommand func(name string) string
}

// Options control a verification.
type Options struct {
	// Timeout is how long an app may take to become ready, and BakeTime how long it must then stay so.
	Timeout, BakeTime time.Duration
	// Checks run from the start of the bake until the verification ends, and once at the end of the bake.
	Checks []config.HealthCheck
}

// Verifier has no mutable state, and is safe for concurrent use.
type Verifier struct {
	Clusters *cluster.Pool
	// RequestSyncs asks Argo CD again to deploy a tenant's pending entries, and returns the apps whose entries are no
	// longer pending. It is nil for a command that only reads.
	RequestSyncs func(context.Context, config.Tenant) ([]string, error)
	// Checker may be nil if no Options have checks.
	Checker Checker
}

const (
	// debounceInterval coalesces consecutive watch events into one evaluation.
	debounceInterval = 100 * time.Millisecond
	// maxIdleInterval bounds the time between two evaluations, because a crash loop also ends by time alone.
	maxIdleInterval = 10 * time.Second
)

// Follow yields a Result whenever it may have changed, until ctx ends or the caller stops. It yields at least once.
// An app that has passed can still fail in a later Result.
func (v Verifier) Follow(ctx context.Context, change Change, options Options) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		observer, err := v.startObserver(ctx, change)
		if err != nil {
			yield(newUnreadableResult(change, err))
			return
		}
		evaluator := newEvaluator(change, options, time.Now())
		sampler := newSampler(v.Checker, options.Timeout, len(evaluator.monitors))
		defer func() { // no command may outlive the process
			cancel()
			sampler.goroutines.Wait()
		}()
		for {
			result := v.evaluate(ctx, observer, evaluator)
			if ctx.Err() != nil {
				yield(result.Abandon())
				return
			}
			if !yield(result) {
				return
			}
			sampler.startRuns(ctx, evaluator.startDueChecks(time.Now()))
			delay := min(maxIdleInterval, evaluator.getDelay(time.Now()), observer.getRefreshDelay())
			select {
			case <-observer.cache.Changed:
				_ = parallel.Sleep(ctx, debounceInterval) // the next evaluation notices a cancellation
			case run := <-sampler.finished:
				sampler.recordRuns(run)
			case <-time.After(delay):
			case <-ctx.Done():
			}
		}
	}
}

// evaluate reads what cannot be watched when that is due, and before it gives an app a verdict other than passed.
func (v Verifier) evaluate(ctx context.Context, observer *observer, evaluator *evaluator) Result {
	observed := observer.observe()
	if observer.isRefreshDue(observed) || evaluator.hasNewObjection(observed) {
		observer.refresh(ctx, observed)
		observed = observer.observe()
	}
	evaluator.update(observed)
	return evaluator.getResult()
}

// Look returns the first Result, which has no bake and no checks.
func (v Verifier) Look(ctx context.Context, change Change, timeout time.Duration) Result {
	for result := range v.Follow(ctx, change, Options{Timeout: timeout}) {
		return result
	}
	return nil
}

func newUnreadableResult(change Change, err error) Result {
	var result Result
	for _, app := range slices.Sorted(maps.Keys(change.Injections)) {
		result = append(result, describeUnreadable(app, err))
	}
	return result
}

func describeUnreadable(app string, err error) AppResult {
	return AppResult{
		App:     app,
		Verdict: state.VerdictUnverified,
		Cause:   CauseUnreadable,
		Detail:  "the cluster cannot be read: " + err.Error(),
		Hint:    usererror.GetHint(err),
		Health:  status.HealthBlocked,
	}
}
