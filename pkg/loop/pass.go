package loop

import (
	"context"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
)

// runPass reconciles the tenants that keys name, and schedules the retries.
func (l *loop) runPass(ctx context.Context, keys []string) {
	start, clients := time.Now(), l.clients.Load()
	// A client keeps its kubeconfig and its static AWS credentials, which may have been replaced since they failed.
	retried := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !l.retries.isBackingOff(key) })
	if len(retried) > 0 {
		clients = new(l.NewClients())
	}
	isSelected, isFleetPass := l.newSelector(keys)
	var results []reconcile.Result
	err := usererror.Catch(func() (err error) {
		results, err = l.newReconciler(clients).Reconcile(ctx, l.newRequest(clients, isSelected))
		return err
	})
	outcomes := make([]outcome, len(results))
	for index, result := range results {
		outcomes[index] = newOutcome(result, l.Operation, err)
	}
	if ctx.Err() != nil {
		l.reportInterruption(outcomes)
		return
	}
	l.scheduleRetries(keys, outcomes)
	if slices.ContainsFunc(retried, func(key string) bool { return !l.retries.isBackingOff(key) }) {
		l.useClients(ctx, clients) // a tenant has recovered with them
	}
	l.recordFleetError(err, isFleetPass)
	l.reportOutcomes(ctx, start, outcomes)
	if err == nil {
		l.startVerifications(ctx, results)
		l.requestWaves(results)
	}
	l.counters.passSeconds.Observe(time.Since(start).Seconds())
	l.Logger.Debug(
		"finished a pass", "tenants", len(results), "duration", time.Since(start).Round(time.Millisecond).String(),
	)
}

// newSelector returns the predicate of a pass's tenants. A pass over the fleet omits those that are backing off.
//
// A limit or a conflict across tenants could be evaded by reconciling them in parts, so while one applies, every pass
// has all tenants.
func (l *loop) newSelector(keys []string) (isSelected func(tenant string) bool, isFleetPass bool) {
	slices.Sort(keys)
	switch {
	case l.Operation.MaxRollouts != nil || l.Operation.Only != nil || !l.isFleetAccepted.Load():
		return func(string) bool { return true }, true
	case slices.Contains(keys, allTenants):
		return func(tenant string) bool { return !l.retries.isBackingOff(tenant) }, true
	default:
		return func(tenant string) bool {
			_, found := slices.BinarySearch(keys, tenant)
			return found
		}, false
	}
}

func (l *loop) newRequest(clients *Clients, isSelected func(tenant string) bool) reconcile.Request {
	op := l.Operation
	if op.Kind != operation.Heal { // its apps fail already
		op.Verification = operation.VerificationIfDeployed
	}
	if l.Orchestration.UsesWaves {
		op.Admission.Stage = operation.StageOwn
	}
	return reconcile.Request{
		Tenants:    config.FilteredSelector{TenantSelector: l.inventory, IsSelected: isSelected},
		Operation:  op,
		Deliveries: l.checkouts.wrapPass(clients.Deliveries),
	}
}

// scheduleRetries backs off for the tenants that failed. A rejected tenant needs a fix, so it only remains in the
// periodic pass. A frozen one also gets a pass when its freeze expires.
func (l *loop) scheduleRetries(keys []string, outcomes []outcome) {
	isFailing := make(map[string]bool, len(outcomes))
	for _, key := range keys { // a tenant that has left the configuration has no outcome
		isFailing[key] = false
	}
	for _, outcome := range outcomes {
		isFailing[outcome.Tenant] = outcome.isFailure()
		if freeze := outcome.Freeze; freeze != nil && !freeze.Until.IsZero() { // the interval can be long
			l.followUps.keys.AddAfter(outcome.Tenant, max(time.Until(freeze.Until), baseBackoff))
		}
	}
	for tenant, isFailing := range isFailing {
		if isFailing {
			l.retries.keys.AddRateLimited(tenant)
		} else {
			l.retries.keys.Forget(tenant)
		}
	}
}

// recordFleetError records the error that rejected a whole pass, or nil.
func (l *loop) recordFleetError(err error, isFleetPass bool) {
	switch {
	case isFleetPass:
		l.isFleetAccepted.Store(err == nil)
		l.lastFleetPass.Store(new(time.Now()))
		l.fleetError.record(l.Logger, err, "the pass is rejected", "passes are accepted again")
	case err != nil:
		l.isFleetAccepted.Store(false)
		l.periodic.add(allTenants)
	}
}
