package verify

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// evaluator turns a sequence of observations and samples into verdicts. It performs no I/O, and reads no clock.
type evaluator struct {
	apps     []appEvaluator
	monitors []*monitor
}

func newEvaluator(change Change, options Options, start time.Time) *evaluator {
	e := &evaluator{}
	for _, app := range slices.Sorted(maps.Keys(change.Injections)) {
		e.apps = append(e.apps, appEvaluator{
			change:   &change,
			options:  options,
			deadline: start.Add(options.Timeout),
			result:   AppResult{App: app},
		})
	}
	e.monitors = attachMonitors(change, options.Checks, e.apps)
	return e
}

// advance returns the apps after an observation whose apps are sorted. It does not change e.
func (e *evaluator) advance(observed observation) []appEvaluator {
	byPods := make([]appEvaluator, len(e.apps))
	for index, app := range observed.apps {
		byPods[index] = e.apps[index].advance(app, observed)
	}
	next := slices.Clone(byPods)
	for index, app := range byPods {
		next[index].result = applyChecks(app, byPods)
		next[index].hasPassed = app.hasPassed || next[index].result.Verdict == state.VerdictPassed
	}
	return next
}

func (e *evaluator) update(observed observation) { e.apps = e.advance(observed) }

// hasNewObjection reports whether update would find a reason, other than that of the last update, not to pass an app.
func (e *evaluator) hasNewObjection(observed observation) bool {
	for index, app := range e.advance(observed) {
		last, next := e.apps[index].result, app.result
		isObjection := next.HasFailed() || next.Verdict != "" && next.IsUnverified()
		if isObjection && next.Verdict != last.Verdict {
			return true
		}
	}
	return false
}

// getDelay returns the time until a verdict can change without a new observation, or a check is due.
func (e *evaluator) getDelay(now time.Time) time.Duration {
	delay := time.Duration(math.MaxInt64)
	for _, app := range e.apps {
		for _, instant := range []time.Time{app.deadline, app.result.BakeEnd, app.graceEnd} {
			if app.result.Verdict == "" && !instant.IsZero() && instant.After(app.updatedAt) {
				delay = min(delay, instant.Sub(now))
			}
		}
	}
	for _, m := range e.monitors {
		if start, isScheduled := m.getNextStart(e.apps); isScheduled {
			delay = min(delay, start.Sub(now))
		}
	}
	return delay
}

// startDueChecks returns the monitors for which the caller must run the check, and record the sample.
func (e *evaluator) startDueChecks(now time.Time) []*monitor {
	var due []*monitor
	for _, m := range e.monitors {
		if start, isScheduled := m.getNextStart(e.apps); isScheduled && !now.Before(start) {
			m.isRunning, m.runStart = true, now
			due = append(due, m)
		}
	}
	return due
}

func (e *evaluator) getResult() Result {
	result := make(Result, len(e.apps))
	for index, app := range e.apps {
		result[index] = app.result
	}
	return result
}
