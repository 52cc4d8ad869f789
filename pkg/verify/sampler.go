package verify

import (
	"context"
	"sync"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// sampler runs the checks of one verification in the background, so that none delays a verdict about the pods.
type sampler struct {
	checker Checker
	// queueTimeout is how long a run may wait for the runs of other apps and tenants.
	queueTimeout time.Duration
	// finished has room for one run of each monitor.
	finished   chan finishedRun
	goroutines sync.WaitGroup
}

type finishedRun struct {
	monitor *monitor
	sample  Sample
}

func newSampler(checker Checker, queueTimeout time.Duration, monitorCount int) *sampler {
	return &sampler{checker: checker, queueTimeout: queueTimeout, finished: make(chan finishedRun, monitorCount)}
}

func (s *sampler) startRuns(ctx context.Context, monitors []*monitor) {
	for _, m := range monitors {
		s.goroutines.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, s.queueTimeout+m.check.Timeout)
			defer cancel()
			var sample Sample
			err := usererror.Catch(func() error {
				sample = s.checker.Run(ctx, m.check, m.scope)
				return nil
			})
			if err != nil {
				sample = Sample{
					Outcome: OutcomeError,
					Detail:  "cannot run: " + err.Error(),
					Hint:    usererror.GetHint(err),
				}
			}
			s.finished <- finishedRun{m, sample}
		})
	}
}

// recordRuns records first, and every other run that has finished.
func (s *sampler) recordRuns(first finishedRun) {
	now := time.Now()
	first.monitor.record(first.sample, now)
	for len(s.finished) > 0 {
		run := <-s.finished
		run.monitor.record(run.sample, now)
	}
}
