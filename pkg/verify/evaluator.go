package verify

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// evaluator turns a sequence of observations into verdicts. It performs no I/O, and reads no clock.
type evaluator struct {
	apps []appEvaluator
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
	return e
}

// update takes an observation whose apps are sorted.
func (e *evaluator) update(observed observation) {
	for index, app := range observed.apps {
		e.apps[index] = e.apps[index].advance(app, observed)
	}
}

// hasNewObjection reports whether update would find a reason, other than that of the last update, not to pass an app.
func (e *evaluator) hasNewObjection(observed observation) bool {
	for index, app := range observed.apps {
		last, next := e.apps[index].result, e.apps[index].advance(app, observed).result
		isObjection := next.HasFailed() || next.Verdict != "" && next.IsUnverified()
		if isObjection && next.Verdict != last.Verdict {
			return true
		}
	}
	return false
}

// getDelay returns the time until a verdict can change without a new observation.
func (e *evaluator) getDelay(now time.Time) time.Duration {
	delay := time.Duration(math.MaxInt64)
	for _, app := range e.apps {
		for _, instant := range []time.Time{app.deadline, app.result.BakeEnd, app.graceEnd} {
			if app.result.Verdict == "" && !instant.IsZero() && instant.After(app.updatedAt) {
				delay = min(delay, instant.Sub(now))
			}
		}
	}
	return delay
}

// listUnchecked returns the apps that have passed as far as their pods show, and whose checks have not run.
func (e *evaluator) listUnchecked() []string {
	var apps []string
	for _, app := range e.apps {
		if app.result.Verdict == state.VerdictPassed && !app.isChecked {
			apps = append(apps, app.result.App)
		}
	}
	return apps
}

func (e *evaluator) recordCheck(name string, verdict state.Verdict, detail string) {
	app := &e.apps[slices.IndexFunc(e.apps, func(app appEvaluator) bool { return app.result.App == name })]
	app.isChecked, app.result.Verdict, app.result.Detail = true, verdict, detail
	if verdict == state.VerdictUnverified {
		app.result.Cause = CauseUnreadable
	}
}

func (e *evaluator) getResult() Result {
	result := make(Result, len(e.apps))
	for index, app := range e.apps {
		result[index] = app.result
	}
	return result
}
