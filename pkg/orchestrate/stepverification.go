package orchestrate

import (
	"cmp"
	"context"
	"iter"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// verifyStep returns each change's latest result at the first failure, or once the first count have concluded and the
// others have been looked at.
func (w *waves) verifyStep(ctx context.Context, label Progress, changes []Change, count int) ([]verify.Result, error) {
	counter := newProgressCounter(w.report, label.at(StageRollingOut, 0, count))
	follow := func(ctx context.Context, change Change) iter.Seq[verify.Result] {
		return w.Verifier.Follow(ctx, change.describeWave(), w.options.getDurations(change.Tenant))
	}
	return verifyChanges(ctx, changes, count, counter, follow)
}

// verifyChanges implements verifyStep. The error is a panic, which ends the verification of every change.
func verifyChanges(
	ctx context.Context,
	changes []Change,
	count int,
	counter *progressCounter,
	follow func(context.Context, Change) iter.Seq[verify.Result],
) ([]verify.Result, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var mutex sync.Mutex
	results, isFinished, finishedCount := make([]verify.Result, len(changes)), make([]bool, len(changes)), 0
	update := func(index int, apps verify.Result) {
		mutex.Lock()
		defer mutex.Unlock()
		if ctx.Err() != nil {
			return
		}
		if isFinished[index] {
			finishedCount--
		}
		results[index] = apps
		if index < count {
			isFinished[index] = apps.IsConcluded()
			counter.update(changes[index].Tenant.Name, apps)
		} else {
			isFinished[index] = isFinished[index] || !apps.IsChecking()
		}
		if isFinished[index] {
			finishedCount++
		}
		if apps.HasFailed() || finishedCount == len(changes) {
			cancel()
		}
	}
	errs := parallel.Each(len(changes), changes, func(index int, change Change) error {
		hasReturned := false
		defer func() {
			if !hasReturned { // the others would wait for this change for ever
				cancel()
			}
		}()
		for apps := range follow(ctx, change) {
			update(index, apps)
		}
		hasReturned = true
		return nil
	})
	return results, cmp.Or(errs...)
}
