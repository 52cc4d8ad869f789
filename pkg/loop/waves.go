package loop

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
)

// waveControl lets a shared rotation interrupt a run in waves, which would otherwise keep it waiting through its bakes.
type waveControl struct {
	mutex  sync.Mutex
	cancel context.CancelFunc
	// rotations has the fingerprints that the current run, or the next, delivers.
	rotations map[string]bool
}

func (c *waveControl) start(ctx context.Context) (context.Context, context.CancelFunc) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	ctx, c.cancel = context.WithCancel(ctx)
	return ctx, c.cancel
}

// interruptFor cancels the current run if one of changes is a rotation that it may not know.
func (c *waveControl) interruptFor(changes []resolve.SharedChange) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, change := range changes {
		if !change.IsRotation || c.rotations[change.Fingerprint] {
			continue
		}
		c.rotations[change.Fingerprint] = true
		if c.cancel != nil {
			c.cancel()
		}
	}
}

// finish forgets the rotations after a run that was not interrupted.
func (c *waveControl) finish() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	clear(c.rotations)
}

// requestWaves starts a run in waves if one of the results needs it.
func (l *loop) requestWaves(results []reconcile.Result) {
	isNeeded := false
	for _, result := range results {
		if planned := result.GetLastAttempt().Plan; l.awaitsWave(planned.Subject) {
			l.waveControl.interruptFor(planned.Progress.SharedChanges)
			isNeeded = true
		}
	}
	if isNeeded {
		l.waves.add(allTenants)
	}
}

// runWaves delivers the shared changes, which a pass never does if the tenants have waves. It holds no lock while it
// waits.
func (l *loop) runWaves(ctx context.Context) {
	clients := l.clients.Load()
	runner := l.newRunner(ctx, clients)
	runner.ReportProgress = l.reportProgress
	runCtx, cancel := l.waveControl.start(ctx)
	defer cancel()
	var results []orchestrate.Result
	err := usererror.Catch(func() (err error) {
		results, err = runner.Run(runCtx, l.newRequest(clients, func(string) bool { return true }), l.Orchestration)
		return err
	})
	if runCtx.Err() != nil {
		return
	}
	l.waveControl.finish()
	stopReason := ""
	for _, result := range results {
		stopReason = cmp.Or(stopReason, result.StopReason)
		if len(result.Delivery.Attempts) > 0 {
			o := newOutcome(result.Delivery, l.Operation, err)
			o.Warnings = nil
			l.reportTransition(ctx, o, l.tracker.recordWave(o))
		}
	}
	if stopReason != "" {
		err = cmp.Or(err, errors.New(stopReason))
	}
	l.waveError.record(l.Logger, err, "the waves stopped", "the waves no longer stop")
}

// reportProgress logs each stage of a wave once. The deliveries are logged as writes.
func (l *loop) reportProgress(progress orchestrate.Progress) {
	progress.DoneCount = 0
	if progress.Wave == 0 || progress.Stage == orchestrate.StageDelivering {
		return
	}
	if previous := l.lastProgress.Swap(&progress); previous != nil && *previous == progress {
		return
	}
	logger := l.Logger.With("wave", progress.Wave, "waves", progress.WaveCount)
	logger = logger.With("stage", string(progress.Stage), "tenants", progress.TotalCount)
	if !progress.Deadline.IsZero() {
		logger = logger.With("until", progress.Deadline.Round(time.Second))
	}
	logger.Info("wave")
}

// awaitsWave reports whether the loop's own run in waves is what a tenant needs.
func (l *loop) awaitsWave(subject plan.Subject) bool {
	return l.Orchestration.UsesWaves && subject.AwaitsWave
}
