package verify

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

const (
	// gracePeriod is how long a condition that waiting cannot fix must last. Objects of different kinds are watched
	// separately, so they can contradict each other for a moment.
	gracePeriod = 3 * time.Second
	// maxStartupTime bounds how long a pod must have been running, and unready, to count as failed at the timeout.
	maxStartupTime = 5 * time.Minute
)

// appEvaluator is what has been seen of one app. It is a value: advance returns the next one.
type appEvaluator struct {
	change  *Change
	options Options
	result  AppResult
	// monitors have the health checks that cover the app.
	monitors []*monitor

	updatedAt, deadline time.Time
	// bakeStart is zero until the app is ready, and again after a restart.
	bakeStart time.Time
	// graceEnd is zero unless the app has a condition that is not waited for.
	graceEnd time.Time

	wasDeployed, wasReady, hasPassed bool
	pods                             podHistory

	// These fields are of the last observation. hasValue means that the workloads have the change's value, and that no
	// revision has replaced it. isReady means that their pods are ready too.
	status            status.App
	hasValue, isReady bool
}

// advance applies an observation, and gives the result that the pods call for.
// A failure is final, and a pass yields only to a failure.
func (e appEvaluator) advance(app status.App, observed observation) appEvaluator {
	if e.result.HasFailed() {
		return e
	}
	e.updatedAt, e.status, e.result.IsChecking = observed.now, app, false
	isReplaced := observed.replacedBy[app.App] > 0
	e.hasValue = app.IsDeployed() && observed.err == nil && !isReplaced
	if observed.err == nil {
		e.pods = e.pods.advance(app)
	}
	if e.pods.isDisrupted {
		e.bakeStart = time.Time{}
	}
	failure, hasFailure := e.findFailure(app, observed)
	switch {
	case hasFailure && (failure.HasFailed() || !e.hasPassed):
		e.result = failure
	case e.hasPassed:
	case isReplaced:
		detail := fmt.Sprintf("revision %d has replaced its value", observed.replacedBy[app.App])
		e.result = AppResult{App: app.App, Verdict: state.VerdictUnverified, Cause: CauseReplaced, Detail: detail}
	default:
		e = e.await(app, observed)
	}
	e.isReady = !hasFailure && !isReplaced && app.GetDecisiveCondition().Health == status.HealthReady
	e.result.HasPods = observed.err != nil || slices.ContainsFunc(app.Workloads, func(workload status.Workload) bool {
		return workload.Replicas > 0 || len(workload.Pods) > 0
	})
	e.result.IsBehindRejectedSync = observed.isBehindRejectedSync[app.App]
	e.result.IsRefreshed = slices.Contains(observed.refreshedApps, app.App)
	e.wasDeployed = e.wasDeployed || app.IsDeployed() && observed.err == nil
	return e
}

// findFailure returns the result of an app whose pods have failed with the value.
func (e appEvaluator) findFailure(app status.App, observed observation) (AppResult, bool) {
	condition := app.GetDecisiveCondition()
	result := AppResult{App: app.App, Detail: condition.Detail, Hint: condition.Fix, Health: status.HealthFailed}
	switch {
	case !e.hasValue:
		return AppResult{}, false
	case condition.Health == status.HealthFailed:
	case e.pods.repeatedRestart != "":
		result.Detail, result.Hint = e.pods.repeatedRestart, e.change.FormatCommand("status")
	case condition.Health == status.HealthUnready && e.hasStartupExpired(app, observed.now):
		result.Detail = "at the timeout, " + condition.Detail
		result.Hint, result.HasTimedOut = "check the app's logs and its readiness probe", true
	default:
		return AppResult{}, false
	}
	return assignBlame(result, app, e.change.Baseline), true
}

// hasStartupExpired does not blame a pod that has only just been started when the timeout ends.
func (e appEvaluator) hasStartupExpired(app status.App, now time.Time) bool {
	var unreadyDuration time.Duration
	for _, workload := range app.Workloads {
		for _, pod := range workload.Pods {
			if container, isNeverReady := pod.FindNeverReady(); isNeverReady {
				unreadyDuration = max(unreadyDuration, now.Sub(container.Started))
			}
		}
	}
	if e.change.IsRepeated && unreadyDuration >= e.options.Timeout {
		return true
	}
	return !now.Before(e.deadline) && unreadyDuration >= min(e.options.Timeout/2, maxStartupTime)
}

// await updates the result of an app that has not failed.
func (e appEvaluator) await(app status.App, observed observation) appEvaluator {
	condition, now := app.GetDecisiveCondition(), observed.now
	e.result = AppResult{App: app.App, Detail: condition.Detail, Hint: condition.Fix, Health: condition.Health}
	if e.isWorthWaiting(app, observed) {
		e.graceEnd = time.Time{}
	} else if e.graceEnd.IsZero() {
		e.graceEnd = now.Add(gracePeriod)
	}
	switch condition.Health {
	case status.HealthIdle:
		e.result.Verdict, e.result.Cause = state.VerdictUnverified, CauseIdle
		e.result.Detail = "it is not meant to have pods now"
		return e
	case status.HealthReady:
		return e.bake(app, now)
	case status.HealthTimedPause:
		e.deadline = now.Add(e.options.Timeout)
	default:
	}
	isGraceOver := !e.graceEnd.IsZero() && !now.Before(e.graceEnd)
	if isGraceOver || !now.Before(e.deadline) {
		e.result = e.describeUnverified(app, observed.err)
	}
	return e
}

func (e appEvaluator) isWorthWaiting(app status.App, observed observation) bool {
	health := app.GetDecisiveCondition().Health
	isMissing := !app.IsDeployed() && len(app.Workloads) == 0
	switch {
	case observed.err != nil:
		return errors.Is(observed.err, cluster.ErrUnavailable) && !e.change.IsRepeated
	case !app.IsDeployed() && e.wasDeployed, isMissing && e.change.Baseline.UnhealthyApps.Contains(app.App):
		return false
	case health == status.HealthStalled:
		return !e.change.IsRepeated
	default:
		return health < status.HealthPaused
	}
}

// bake updates the result of an app that is ready. A pod that is merely added does not start the bake again.
func (e appEvaluator) bake(app status.App, now time.Time) appEvaluator {
	if !e.wasReady {
		e.wasReady, e.deadline = true, now.Add(e.options.BakeTime+e.options.Timeout)
	}
	if e.bakeStart.IsZero() {
		e.bakeStart = now
	}
	switch bakeEnd := e.getBakeEnd(); {
	case !now.Before(bakeEnd):
		e.result.Verdict, e.result.Note = state.VerdictPassed, describeMissingProbe(app)
	case !now.Before(e.deadline):
		e.result.Verdict, e.result.Cause = state.VerdictUnverified, CauseBlocked
		e.result.Detail = "its pods did not stay ready through the bake time"
	default:
		e.result.BakeEnd = bakeEnd
	}
	return e
}

func (e appEvaluator) getBakeEnd() time.Time { return e.bakeStart.Add(e.options.BakeTime) }

func (e appEvaluator) describeUnverified(app status.App, listErr error) AppResult {
	if listErr != nil {
		return describeUnreadable(app.App, listErr)
	}
	result := e.result
	result.Verdict, result.Cause = state.VerdictUnverified, CauseBlocked
	hasStaleWorkload := !app.IsDeployed() && len(app.Workloads) > 0
	switch {
	case result.Health == status.HealthPaused, hasStaleWorkload:
		result.Cause = CauseAwaitsOperator
	case e.change.Baseline.UnhealthyApps.Contains(app.App):
		result.Cause, result.Detail = CauseAlreadyUnhealthy, alreadyUnhealthyPrefix+result.Detail
	case !app.IsDeployed() && e.wasDeployed:
		result.Detail, result.Hint = "its workload has been deleted", ""
	}
	return result
}
