package watch

import (
	"cmp"
	"context"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/rollout"
)

// runWaves advances the shared sources, which a pass never does if the tenants have waves. It holds no lock while it
// waits.
func (l *loop) runWaves(ctx context.Context) {
	clients := l.clients.Load()
	inspector := clients.Inspector
	inspector.Deliveries = l.checkouts.wrapReader(inspector.Deliveries)
	runner := &rollout.Runner{
		Reconciler:     waveReconciler{clients.Reconciler, l, clients},
		Inspector:      &inspector,
		ReportProgress: l.reportProgress,
	}
	options := rollout.Options{NoWait: true, Timeout: l.RolloutTimeout, UsesWaves: true}
	var results []rollout.Result
	err := usererror.Catch(func() (err error) {
		results, err = runner.Run(ctx, l.newRequest(clients, func(string) bool { return true }), options)
		return err
	})
	if ctx.Err() != nil {
		return
	}
	l.waveError.record(l.Logger, err, "the waves stopped", "the waves no longer stop")
	var events []cluster.Event
	for _, result := range results {
		if len(result.Delivery.Attempts) > 0 {
			o := newOutcome(result.Delivery, l.Operation, err)
			o.Err, o.Warnings = cmp.Or(result.Err, o.Err), result.Notes
			o.IsRejected = o.IsRejected || result.Outcome == rollout.OutcomeRolledBack && result.Err != nil
			events = append(events, l.reportTransition(o, l.tracker.recordWave(o))...)
		}
	}
	l.createEvents(ctx, clients, events)
}

// reportProgress logs each stage once. Every run delivers to each wave, even without a change, so only the deliveries
// are logged of that stage.
func (l *loop) reportProgress(progress rollout.Progress) {
	progress.DoneCount = 0
	if progress.Stage == rollout.StageDelivering || progress == l.lastProgress {
		return
	}
	l.lastProgress = progress
	attributes := []any{
		"wave",
		progress.Wave,
		"waves",
		progress.WaveCount,
		"stage",
		string(progress.Stage),
		"tenants",
		progress.TotalCount,
	}
	if !progress.Deadline.IsZero() {
		attributes = append(attributes, "until", progress.Deadline.Round(time.Second))
	}
	l.Logger.Info("wave", attributes...)
}

// waveReconciler reports the writes of each step of a run in waves as they happen, because the run can take hours.
type waveReconciler struct {
	rollout.Reconciler

	loop    *loop
	clients *Clients
}

func (r waveReconciler) Reconcile(ctx context.Context, request reconcile.Request) ([]reconcile.Result, error) {
	results, err := r.Reconciler.Reconcile(ctx, request)
	var events []cluster.Event
	var writtenTenants []string
	for _, result := range results {
		o := newOutcome(result, request.Operation, err)
		events = append(events, r.loop.reportWrites(o)...)
		if o.HasWrittenState() && o.Err == nil {
			writtenTenants = append(writtenTenants, o.Tenant)
		}
	}
	r.loop.createEvents(ctx, r.clients, events)
	if len(writtenTenants) > 0 {
		r.loop.triggered.add(writtenTenants...) // a pass updates their gauges
	}
	return results, err
}

// awaitsWave reports whether the loop's own run in waves is what a tenant needs.
func (l *loop) awaitsWave(subject plan.Subject) bool { return l.RunsWaves && subject.AwaitsWave }
