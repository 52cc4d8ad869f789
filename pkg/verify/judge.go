package verify

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// judge turns a sequence of observations into verdicts. It performs no I/O, and reads no clock.
type judge struct {
	apps []appJudge
}

func newJudge(change Change, options Options, start time.Time) *judge {
	j := &judge{}
	for _, app := range slices.Sorted(maps.Keys(change.Injections)) {
		j.apps = append(j.apps, appJudge{
			change:   &change,
			options:  options,
			deadline: start.Add(options.Timeout),
			result:   AppResult{App: app},
		})
	}
	return j
}

// update takes an observation whose apps are sorted.
func (j *judge) update(observed observation) {
	for index, app := range observed.apps {
		j.apps[index] = j.apps[index].advance(app, observed)
	}
}

// hasNewObjection reports whether update would find a reason, other than that of the last update, not to pass an app.
func (j *judge) hasNewObjection(observed observation) bool {
	for index, app := range observed.apps {
		last, next := j.apps[index].result, j.apps[index].advance(app, observed).result
		isObjection := next.HasFailed() || next.Verdict != "" && next.IsUnverified()
		if isObjection && next.Verdict != last.Verdict {
			return true
		}
	}
	return false
}

// getDelay returns the time until a verdict can change without a new observation.
func (j *judge) getDelay(now time.Time) time.Duration {
	delay := time.Duration(math.MaxInt64)
	for _, app := range j.apps {
		for _, instant := range []time.Time{app.deadline, app.result.BakeEnd, app.graceEnd} {
			if app.result.Verdict == "" && !instant.IsZero() && instant.After(app.updatedAt) {
				delay = min(delay, instant.Sub(now))
			}
		}
	}
	return delay
}

// listUnchecked returns the apps that have passed as far as their pods show, and whose checks have not run.
func (j *judge) listUnchecked() []string {
	var apps []string
	for _, app := range j.apps {
		if app.result.Verdict == state.VerdictPassed && !app.isChecked {
			apps = append(apps, app.result.App)
		}
	}
	return apps
}

func (j *judge) recordCheck(name string, verdict state.Verdict, detail string) {
	app := &j.apps[slices.IndexFunc(j.apps, func(app appJudge) bool { return app.result.App == name })]
	app.isChecked, app.result.Verdict, app.result.Detail = true, verdict, detail
	if verdict == state.VerdictUnverified {
		app.result.Cause = CauseUnreadable
	}
}

func (j *judge) getResult() Result {
	result := make(Result, len(j.apps))
	for index, app := range j.apps {
		result[index] = app.result
	}
	return result
}
