package orchestrate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Supervisor verifies tenants' own changes, and rolls back those that fail. It is safe for concurrent use. Rollbacks that
// coincide share one commit.
type Supervisor struct {
	*Runner

	options             Options
	rollbacks, verdicts *batcher

	mutex sync.Mutex
	// supervised has what Start is verifying.
	supervised map[supervisedApp]bool
}

// supervisedApp is an app with the latest revision that changed it.
type supervisedApp struct {
	tenant, app string
	revision    int
}

// NewSupervisor returns a Supervisor that has no work yet.
func (r *Runner) NewSupervisor(options Options) *Supervisor {
	return &Supervisor{
		Runner:     r,
		options:    options,
		rollbacks:  &batcher{reconciler: r.Reconciler, kind: operation.Rollback},
		verdicts:   &batcher{reconciler: r.Reconciler, kind: operation.RecordVerdict},
		supervised: map[supervisedApp]bool{},
	}
}

// Start supervises, in the background, those of the change's apps that are unverified and that no earlier call monitors.
// The results go to ReportResults.
func (s *Supervisor) Start(ctx context.Context, group *sync.WaitGroup, change Change) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	own := change.Progress.Own
	getKey := func(app string) supervisedApp {
		return supervisedApp{tenant: change.Tenant.Name, app: app, revision: slices.Max(own.Revisions.List(app))}
	}
	change.Progress.Own = own.Filter(func(app string) bool { return !s.supervised[getKey(app)] })
	apps := change.Progress.Own.ListApps()
	if len(apps) == 0 {
		return
	}
	for _, app := range apps {
		s.supervised[getKey(app)] = true
	}
	group.Go(func() {
		err := usererror.Catch(func() error {
			s.supervise(ctx, change, s.options.getDurations(change.Tenant), nil)
			return nil
		})
		if err != nil {
			s.reportResults(Result{Tenant: change.Tenant.Name, Outcome: OutcomeUnverified, Err: err})
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		for _, app := range apps {
			delete(s.supervised, getKey(app))
		}
	})
}

// supervise concludes the change's own verification. counter may be nil.
func (s *Supervisor) supervise(
	ctx context.Context,
	change Change,
	durations verify.Options,
	counter *progressCounter,
) Result {
	own := change.Progress.Own
	if len(change.Progress.Rejected) > 0 && own.Equal(change.selectRollback()) {
		durations.BakeTime, durations.Checks = 0, nil // the earlier value has run before
	}
	apps := s.await(ctx, change.describe(own), durations, counter)
	if ctx.Err() != nil {
		return Result{Tenant: change.Tenant.Name, Outcome: OutcomeUnverified, Err: ctx.Err()}
	}
	conclusion := apps.BuildConclusion(own.Revisions)
	revisions := change.listReversible(own, conclusion.FailedApps)
	willRollBack := s.options.rollsBack() && len(revisions) > 0
	result := newResult(change, apps, willRollBack)
	if willRollBack {
		s.reportFailure(change, apps)
		if change.hasEdit(revisions) {
			counter.reportRollback()
		}
		s.rollBack(ctx, change, reconcile.TenantOptions{Revisions: revisions}, conclusion, &result)
	} else {
		result.Err = errors.Join(result.Err, s.record(ctx, change, conclusion))
	}
	s.reportResults(result)
	return result
}

// await returns the first conclusive result.
func (s *Supervisor) await(
	ctx context.Context,
	change verify.Change,
	durations verify.Options,
	counter *progressCounter,
) verify.Result {
	var apps verify.Result
	for apps = range s.Verifier.Follow(ctx, change, durations) {
		counter.update(change.Tenant.Name, apps)
		if apps.IsConcluded() {
			break
		}
	}
	return apps.Abandon()
}

// record writes the conclusion into the tenant's state.
func (s *Supervisor) record(ctx context.Context, change Change, conclusion state.Conclusion) error {
	if _, err := s.verdicts.reconcile(ctx, change, reconcile.TenantOptions{Conclusion: conclusion}); err != nil {
		return usererror.New("cannot record the verdict, so the next run verifies the change again: %w", err)
	}
	return nil
}

// rollBack takes back what selection selects, records the conclusion that called for it, and verifies the rollback.
func (s *Supervisor) rollBack(
	ctx context.Context,
	change Change,
	selection reconcile.TenantOptions,
	conclusion state.Conclusion,
	result *Result,
) {
	selection.KnownValues = change.listOverwritten()
	selection.Reason = "automatic: the shared change failed in another tenant"
	if len(conclusion.FailedApps) > 0 {
		selection.Reason = "automatic: " + wording.FormatList(conclusion.FailedApps) + " failed"
	}
	rollback, err := s.rollbacks.reconcile(ctx, change, selection)
	result.Err = errors.Join(result.Err, s.record(ctx, change, conclusion))
	if err != nil {
		result.recordRollbackError(change, rollback, err)
		return
	}
	result.Rollback, result.Outcome = rollback, OutcomeRollingBack
	change.Delivery, change.Progress = rollback, rollback.GetLastAttempt().Plan.Progress
	if change.Progress.IsProposed {
		return
	}
	verification := change.selectRollback()
	durations := verify.Options{Timeout: s.options.getDurations(change.Tenant).Timeout}
	result.RollbackApps = s.await(ctx, change.describe(verification), durations, nil)
	if ctx.Err() != nil {
		result.Err = errors.Join(result.Err, ctx.Err())
		return
	}
	if outcome := GetOutcome(result.RollbackApps); outcome == OutcomePassed || outcome == OutcomeNoPods {
		result.Outcome = OutcomeRolledBack
	}
	conclusion = result.RollbackApps.BuildConclusion(verification.Revisions)
	result.Err = errors.Join(result.Err, s.record(ctx, change, conclusion))
}

func (r *Result) recordRollbackError(change Change, rollback reconcile.Result, err error) {
	failures := describeFailures(change, r.Apps, false) // nothing is held after all
	if errors.Is(err, resolve.ErrOnlyRotation) {
		r.Err = errors.Join(failures, usererror.New("nothing is rolled back: %w", err))
		return
	}
	if len(rollback.Attempts) == 0 {
		rollback.Attempts = []reconcile.Attempt{{Err: err}}
	}
	r.Rollback, r.Outcome = rollback, OutcomeFailed
	r.Err = errors.Join(failures, usererror.New("the rollback failed: %w", err))
}

// reportFailure reports a failure that is about to be rolled back.
func (r *Runner) reportFailure(change Change, apps verify.Result) {
	result := newResult(change, apps, false)
	result.AwaitsRollback = true
	r.reportResults(result)
}

func (r *Runner) reportResults(results ...Result) {
	if r.ReportResults != nil {
		r.ReportResults(results)
	}
}
