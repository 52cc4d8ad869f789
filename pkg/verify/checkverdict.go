package verify

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// applyChecks returns the result of an app after its health checks. apps have the results of their pods alone.
// A failure counts at once. Any other verdict needs a run of each check that started after the bake.
func applyChecks(app appEvaluator, apps []appEvaluator) AppResult {
	result := app.result
	if result.HasFailed() || !app.wasReady {
		return result
	}
	var objections []AppResult
	isPending := false
	for _, m := range app.monitors {
		failure := m.describeFailure(app, apps)
		if m.hasFailed() && failure.HasFailed() && app.hasValue {
			return failure
		}
		isUnconfirmed := m.sample.Outcome == OutcomeFailed && failure.HasFailed()
		_, isActive := m.getBakeEnd(apps)
		result.IsChecking = result.IsChecking || isActive && (isUnconfirmed || m.sample.Outcome == "")
		switch {
		case isUnconfirmed, m.sampleStart.Before(app.getBakeEnd()):
			isPending = true
		case m.sample.Outcome == OutcomeFailed:
			objections = append(objections, failure)
		case m.sample.Outcome != OutcomePassed:
			objections = append(objections, m.describeMissingResult(app))
		}
	}
	switch {
	case result.Verdict != state.VerdictPassed, app.hasPassed:
	case isPending:
		result.Verdict, result.Note, result.BakeEnd = "", "", app.getBakeEnd()
	case len(objections) > 0:
		return objections[0]
	}
	return result
}

// describeFailure returns the app's result if the check fails. It is unverified if something else explains that.
func (m *monitor) describeFailure(app appEvaluator, apps []appEvaluator) AppResult {
	result := app.newCheckResult(m.describe(m.failure), m.failure.Hint)
	if m.failureCount == 0 {
		return result
	}
	baseline := app.change.Baseline
	if slices.Contains(baseline.FailingChecks.List(result.App), m.check.Name) {
		result.Cause = CauseAlreadyUnhealthy
		result.Detail += ", and had not passed before the change either"
		return result
	}
	blamed := assignBlame(result, app.status, baseline)
	for _, index := range m.appIndexes { // a check of the whole tenant can fail from the new image of any app
		if other := &apps[index]; blamed.HasFailed() && other.hasNewImage() {
			result.Cause = CauseNewImage
			result.Detail = other.result.App + " has a new image, which can be the cause: " + result.Detail
			return result
		}
	}
	if blamed.HasFailed() {
		blamed.Health = status.HealthFailed
	}
	return blamed
}

func (m *monitor) describeMissingResult(app appEvaluator) AppResult {
	result := app.newCheckResult(m.describe(m.sample), m.sample.Hint)
	result.Cause = CauseUnreadable
	return result
}

func (e appEvaluator) newCheckResult(detail, hint string) AppResult {
	return AppResult{
		App:     e.result.App,
		Verdict: state.VerdictUnverified,
		Detail:  detail,
		Hint:    hint,
		Health:  e.result.Health,
		HasPods: e.result.HasPods,
	}
}

func (e appEvaluator) hasNewImage() bool {
	baseline, app := e.change.Baseline, e.result.App
	return baseline.NewApps.Contains(app) || findNewImage(e.status, baseline.Images.List(app)) != ""
}
