package rollout

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// update is a tenant's newest verdict.
type update struct {
	index   int
	verdict verdict
}

// watch returns each change's verdict once all have an outcome and have baked. In a run with waves, the first failure
// ends it.
func (r *run) watch(ctx context.Context, w wave, changes []change) []verdict {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	watchCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	updates := make(chan update)
	startSlots := make(chan struct{}, r.Inspector.Parallelism)
	deadline := time.Now().Add(w.timeout)
	for index, change := range changes {
		watcher := &tenantWatcher{
			change:       change,
			deadline:     deadline,
			syncDeadline: deadline,
			timeout:      w.timeout,
			send: func(v verdict) {
				select {
				case updates <- update{index, v}:
				case <-watchCtx.Done():
				}
			},
		}
		watchers.Go(func() {
			err := usererror.Catch(
				func() error { return watcher.run(watchCtx, r.Inspector, r.request.Operation.HintFlags, startSlots) },
			)
			if err != nil {
				watcher.send(verdict{outcome: OutcomeFailed, err: err})
			}
		})
	}
	return r.collectVerdicts(ctx, w, len(changes), updates)
}

// collectVerdicts needs each change to have an outcome once before the bake and once after it, but not all of them
// at the same time: in a large fleet, some pod is always starting.
func (r *run) collectVerdicts(ctx context.Context, w wave, count int, updates <-chan update) []verdict {
	verdicts, hasOutcomeNow := make([]verdict, count), make([]bool, count)
	var bakeEnd <-chan time.Time // nil until the bake starts
	for progress, isBaked := w.newProgress(StageRollingOut, 0, count), false; ; {
		r.report(progress)
		select {
		case next := <-updates:
			if hasOutcomeNow[next.index] = next.verdict.outcome != ""; hasOutcomeNow[next.index] &&
				verdicts[next.index].err == nil {
				verdicts[next.index] = next.verdict
			}
		case <-bakeEnd:
			isBaked, progress = true, w.newProgress(StageRollingOut, 0, count)
			for index, hasOutcome := range hasOutcomeNow {
				if !hasOutcome {
					verdicts[index] = verdict{}
				}
			}
		case <-ctx.Done():
			return abandonVerdicts(verdicts, ctx.Err())
		}
		progress.DoneCount = len(
			slices.DeleteFunc(slices.Clone(verdicts), func(v verdict) bool { return v.outcome == "" }),
		)
		switch {
		case w.number > 0 && slices.ContainsFunc(verdicts, func(v verdict) bool { return v.err != nil }):
			return abandonVerdicts(verdicts, nil)
		case progress.DoneCount < count:
		case isBaked || w.bakeTime == 0 || !slices.ContainsFunc(verdicts, func(v verdict) bool { return v.outcome == OutcomePassed }):
			return verdicts
		case bakeEnd == nil:
			progress, bakeEnd = w.newProgress(StageBaking, count, count), time.After(w.bakeTime)
			progress.Deadline = time.Now().Add(w.bakeTime)
		}
	}
}

// abandonVerdicts marks the changes that have not failed as unverified, with err as their error.
func abandonVerdicts(verdicts []verdict, err error) []verdict {
	for index := range verdicts {
		if verdicts[index].err == nil {
			verdicts[index].outcome, verdicts[index].err = OutcomeWaiting, err
		}
	}
	return verdicts
}
