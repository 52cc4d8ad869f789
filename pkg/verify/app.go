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

// appJudge is what has been seen of one app. It is a value: advance returns the next one.
type appJudge struct {
	change  *Change
	options Options
	result  AppResult

	updatedAt, deadline time.Time
	// bakeStart is zero until the app is ready, and again after a restart.
	bakeStart time.Time
	// graceEnd is zero unless the app has a condition that is not waited for.
	graceEnd time.Time

	wasDeployed, wasReady, isChecked bool
	pods                             podHistory
}

// advance applies an observation. A failure is final, and a pass yields only to a failure.
func (j appJudge) advance(app status.App, observed observation) appJudge {
	if j.result.HasFailed() {
		return j
	}
	j.updatedAt = observed.now
	if observed.err == nil {
		j.pods = j.pods.advance(app)
	}
	if j.pods.isDisrupted {
		j.bakeStart = time.Time{}
	}
	failure, hasFailure := j.findFailure(app, observed)
	switch {
	case hasFailure && (failure.HasFailed() || !j.isChecked):
		j.result = failure
	case j.isChecked:
	case observed.replacedBy[app.App] > 0:
		detail := fmt.Sprintf("revision %d has replaced its value", observed.replacedBy[app.App])
		j.result = AppResult{App: app.App, Verdict: state.VerdictUnverified, Cause: CauseReplaced, Detail: detail}
	default:
		j = j.await(app, observed)
	}
	j.result.HasPods = observed.err != nil || slices.ContainsFunc(app.Workloads, func(workload status.Workload) bool {
		return workload.Replicas > 0 || len(workload.Pods) > 0
	})
	j.result.IsBehindRejectedSync = observed.isBehindRejectedSync[app.App]
	j.wasDeployed = j.wasDeployed || app.IsDeployed() && observed.err == nil
	return j
}

// findFailure returns the result of an app whose pods have failed with the value.
func (j appJudge) findFailure(app status.App, observed observation) (AppResult, bool) {
	condition := app.GetDecisiveCondition()
	result := AppResult{App: app.App, Detail: condition.Detail, Hint: condition.Fix, Health: status.HealthFailed}
	switch {
	case !app.IsDeployed() || observed.err != nil || observed.replacedBy[app.App] > 0:
		return AppResult{}, false
	case condition.Health == status.HealthFailed:
	case j.pods.repeatedRestart != "":
		result.Detail, result.Hint = j.pods.repeatedRestart, j.change.FormatCommand("status")
	case condition.Health == status.HealthUnready && j.hasStartupExpired(app, observed.now):
		result.Detail = "at the timeout, " + condition.Detail
		result.Hint, result.HasTimedOut = "check the app's logs and its readiness probe", true
	default:
		return AppResult{}, false
	}
	return assignBlame(result, app, j.change.Baseline), true
}

// hasStartupExpired does not blame a pod that has only just been started when the timeout ends.
func (j appJudge) hasStartupExpired(app status.App, now time.Time) bool {
	var unreadyDuration time.Duration
	for _, workload := range app.Workloads {
		for _, pod := range workload.Pods {
			if container, isNeverReady := pod.FindNeverReady(); isNeverReady {
				unreadyDuration = max(unreadyDuration, now.Sub(container.Started))
			}
		}
	}
	if j.change.IsRepeated && unreadyDuration >= j.options.Timeout {
		return true
	}
	return !now.Before(j.deadline) && unreadyDuration >= min(j.options.Timeout/2, maxStartupTime)
}

// await updates the result of an app that has not failed.
func (j appJudge) await(app status.App, observed observation) appJudge {
	condition, now := app.GetDecisiveCondition(), observed.now
	j.result = AppResult{App: app.App, Detail: condition.Detail, Hint: condition.Fix, Health: condition.Health}
	if j.isWorthWaiting(app, observed) {
		j.graceEnd = time.Time{}
	} else if j.graceEnd.IsZero() {
		j.graceEnd = now.Add(gracePeriod)
	}
	switch condition.Health {
	case status.HealthIdle:
		j.result.Verdict, j.result.Cause = state.VerdictUnverified, CauseIdle
		j.result.Detail = "it is not meant to have pods now"
		return j
	case status.HealthReady:
		return j.bake(app, now)
	case status.HealthTimedPause:
		j.deadline = now.Add(j.options.Timeout)
	default:
	}
	isGraceOver := !j.graceEnd.IsZero() && !now.Before(j.graceEnd)
	if isGraceOver || !now.Before(j.deadline) {
		j.result = j.describeUnverified(app, observed.err)
	}
	return j
}

func (j appJudge) isWorthWaiting(app status.App, observed observation) bool {
	health := app.GetDecisiveCondition().Health
	isMissing := !app.IsDeployed() && len(app.Workloads) == 0
	switch {
	case observed.err != nil:
		return errors.Is(observed.err, cluster.ErrUnavailable) && !j.change.IsRepeated
	case !app.IsDeployed() && j.wasDeployed, isMissing && j.change.Baseline.UnhealthyApps.Contains(app.App):
		return false
	case health == status.HealthStalled:
		return !j.change.IsRepeated
	default:
		return health < status.HealthPaused
	}
}

// bake updates the result of an app that is ready. A pod that is merely added does not start the bake again.
func (j appJudge) bake(app status.App, now time.Time) appJudge {
	if !j.wasReady {
		j.wasReady, j.deadline = true, now.Add(j.options.BakeTime+j.options.Timeout)
	}
	if j.bakeStart.IsZero() {
		j.bakeStart = now
	}
	switch bakeEnd := j.bakeStart.Add(j.options.BakeTime); {
	case !now.Before(bakeEnd):
		j.result.Verdict, j.result.Note = state.VerdictPassed, describeMissingProbe(app)
	case !now.Before(j.deadline):
		j.result.Verdict, j.result.Cause = state.VerdictUnverified, CauseBlocked
		j.result.Detail = "its pods did not stay ready through the bake time"
	default:
		j.result.BakeEnd = bakeEnd
	}
	return j
}

func (j appJudge) describeUnverified(app status.App, listErr error) AppResult {
	if listErr != nil {
		return describeUnreadable(app.App, listErr)
	}
	result := j.result
	result.Verdict, result.Cause = state.VerdictUnverified, CauseBlocked
	hasStaleWorkload := !app.IsDeployed() && len(app.Workloads) > 0
	switch {
	case result.Health == status.HealthPaused, hasStaleWorkload:
		result.Cause = CauseAwaitsOperator
	case j.change.Baseline.UnhealthyApps.Contains(app.App):
		result.Cause, result.Detail = CauseAlreadyUnhealthy, alreadyUnhealthyPrefix+result.Detail
	case !app.IsDeployed() && j.wasDeployed:
		result.Detail, result.Hint = "its workload has been deleted", ""
	}
	return result
}
