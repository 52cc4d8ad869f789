package reconcile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

const (
	maxAttempts = 6
	// baseBackoff doubles with each attempt, and bounds a random delay that separates two runs that conflicted.
	baseBackoff = 25 * time.Millisecond
	// quotaUpdateDelay grows with each attempt, and lets the quota controller count deleted Secrets.
	quotaUpdateDelay = 300 * time.Millisecond
)

// ErrSourceVersionChanged means that a source no longer has the version that a plan was computed from.
var ErrSourceVersionChanged = errors.New("changed during the run")

// errQuotaFreed marks a quota error after which the same attempt deleted Secrets.
var errQuotaFreed = errors.New("orphans were deleted afterwards")

// history has each tenant's attempts so far.
type history map[string][]Attempt

// Reconcile plans and, unless the operation is a preview, applies. It repeats both for the tenants that had a conflict,
// for at most maxAttempts attempts. The results are sorted by tenant, and are valid even if the error stopped the whole
// run.
func (r *Reconciler) Reconcile(ctx context.Context, request Request) ([]Result, error) {
	attempts := history{}
	for attemptCount := 1; ; attemptCount++ {
		err := r.runPass(ctx, &request, attempts)
		isFinished := !slices.ContainsFunc(
			slices.Collect(maps.Keys(attempts)),
			func(tenant string) bool { return !attempts.isFinished(tenant) },
		)
		if err != nil || isFinished || attemptCount == maxAttempts {
			return attempts.listResults(), err
		}
		delay := rand.N(baseBackoff << attemptCount)
		if slices.ContainsFunc(slices.Collect(maps.Keys(attempts)), attempts.awaitsQuota) {
			delay += quotaUpdateDelay * time.Duration(attemptCount)
		}
		_ = parallel.Sleep(ctx, delay) // the next pass reports a cancellation
	}
}

func (r *Reconciler) runPass(ctx context.Context, request *Request, attempts history) error {
	batch, err := r.planWithChecks(ctx, request, attempts)
	defer batch.Close() //nolint:staticcheck // the batch is valid after an error too
	var results []Attempt
	if err == nil && !request.Operation.IsPreview() {
		results = r.Apply(ctx, batch)
	} else {
		for _, tenant := range batch.Tenants {
			results = append(
				results,
				Attempt{Plan: tenant.Plan, Err: cmp.Or(tenant.Err, tenant.Rejection), IsRejected: tenant.IsRejected},
			)
		}
	}
	for index, tenant := range batch.Tenants {
		attempts[tenant.Tenant.Name] = append(attempts[tenant.Tenant.Name], results[index])
	}
	return err
}

// isFinished reports whether the tenant has an attempt that is not worth repeating.
func (h history) isFinished(tenant string) bool {
	attempts := h[tenant]
	return len(attempts) > 0 && !isRetryable(attempts[len(attempts)-1].Err) && !h.awaitsQuota(tenant)
}

// awaitsQuota reports whether the tenant's quota was still full in its last attempt, although it has deleted Secrets.
func (h history) awaitsQuota(tenant string) bool {
	attempts := h[tenant]
	lastErr := attempts[len(attempts)-1].Err
	return errors.Is(lastErr, cluster.ErrQuotaExceeded) && !errors.Is(lastErr, context.Canceled) &&
		slices.ContainsFunc(attempts, func(attempt Attempt) bool { return errors.Is(attempt.Err, errQuotaFreed) })
}

func isRetryable(err error) bool {
	return !errors.Is(err, context.Canceled) &&
		(errors.Is(err, cluster.ErrConflict) || errors.Is(err, delivery.ErrConflict) || errors.Is(err, ErrSourceVersionChanged))
}

// describeRetry returns nil before the tenant's first attempt.
func (h history) describeRetry(tenant string) *operation.Retry {
	if len(h[tenant]) == 0 {
		return nil
	}
	retry := &operation.Retry{}
	for _, attempt := range h[tenant] {
		for _, event := range attempt.Events {
			mayBeDone := event.Outcome == plan.OutcomeDone || event.Outcome == plan.OutcomeUnknown
			if event.Change.Kind == plan.KindDeletion && mayBeDone {
				retry.DeletedSecrets = append(retry.DeletedSecrets, event.Change.Name)
			}
		}
	}
	return retry
}

func (h history) listResults() []Result {
	results := make([]Result, 0, len(h))
	for _, tenant := range slices.Sorted(maps.Keys(h)) {
		results = append(results, Result{Tenant: tenant, Attempts: h[tenant]})
	}
	return results
}
