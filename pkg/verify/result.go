package verify

import (
	"slices"
	"strings"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

// Cause classifies why an app is unverified. Its values appear in the JSON report.
type Cause string

// The causes.
const (
	// CauseIdle means that the app is not meant to have pods now. It is only noted.
	CauseIdle Cause = "no-pods"
	// CauseAlreadyUnhealthy means that the app or its check was failing, or that it had no workload, before the change.
	CauseAlreadyUnhealthy Cause = "already-unhealthy"
	// CauseNewImage means that the app failed with an image that it had not run before the change.
	CauseNewImage Cause = "new-image"
	// CauseAwaitsOperator means that the change waits for a promotion, or for a sync in Argo CD.
	CauseAwaitsOperator Cause = "awaits-promotion-or-sync"
	// CauseReplaced means that a newer revision has given the app another value.
	CauseReplaced Cause = "replaced"
	// CauseUnreadable means that the cluster or a check cannot be read.
	CauseUnreadable Cause = "unreadable"
	// CauseBlocked is any other reason why the pods did not show whether the value works.
	CauseBlocked Cause = "blocked"
)

// AppResult is what is known about one app. It contains no secret value.
type AppResult struct {
	App string `json:"app"`
	// Verdict is empty while the app is rolling out or baking.
	Verdict state.Verdict `json:"verdict"`
	Cause   Cause         `json:"cause,omitempty"`
	// Detail says why the app has not passed, and Hint what to do about it.
	Detail string `json:"detail,omitempty"`
	Hint   string `json:"hint,omitempty"`
	// Note qualifies a pass.
	Note string `json:"note,omitempty"`

	Health status.Health `json:"-"`
	// HasPods reports that a workload of the app is meant to have pods, or that this is unknown.
	HasPods bool `json:"-"`
	// HasTimedOut marks a failure of a pod that was not ready at the timeout.
	HasTimedOut bool `json:"-"`
	// IsBehindRejectedSync marks a rollback that waits for a sync which this run may not terminate.
	IsBehindRejectedSync bool `json:"-"`
	// IsRefreshed reports that the verification had Argo CD render the app's pending entry.
	IsRefreshed bool `json:"-"`
	// IsChecking reports that a health check has yet to give its first result, or to confirm a failure.
	IsChecking bool `json:"-"`
	// BakeEnd is zero unless the app is baking.
	BakeEnd time.Time `json:"-"`
}

// IsUnverified reports whether a later run must look at the app again.
func (a AppResult) IsUnverified() bool {
	return a.Verdict == "" || a.Verdict == state.VerdictUnverified && a.Cause != CauseIdle
}

// HasFailed reports whether the app's verdict is failed.
func (a AppResult) HasFailed() bool { return a.Verdict == state.VerdictFailed }

// Result has an element for each app of a Change, sorted by app.
type Result []AppResult

// HasFailed reports whether any app has failed.
func (r Result) HasFailed() bool { return slices.ContainsFunc(r, AppResult.HasFailed) }

// HasCause reports whether an app is unverified for one of the causes.
func (r Result) HasCause(causes ...Cause) bool {
	return slices.ContainsFunc(r, func(app AppResult) bool { return slices.Contains(causes, app.Cause) })
}

// IsChecking reports whether a health check of any app is about to tell if it fails.
func (r Result) IsChecking() bool {
	return slices.ContainsFunc(r, func(app AppResult) bool { return app.IsChecking })
}

// IsConcluded reports whether an app has failed, or all have a verdict.
func (r Result) IsConcluded() bool {
	return r.HasFailed() || !slices.ContainsFunc(r, func(app AppResult) bool { return app.Verdict == "" })
}

// GetVerdict returns the verdict about all apps. Idle apps do not count, unless there are no others.
func (r Result) GetVerdict() state.Verdict {
	hasPassed := func(app AppResult) bool { return app.Verdict == state.VerdictPassed }
	switch {
	case r.HasFailed():
		return state.VerdictFailed
	case slices.ContainsFunc(r, AppResult.IsUnverified), !slices.ContainsFunc(r, hasPassed):
		return state.VerdictUnverified
	default:
		return state.VerdictPassed
	}
}

// GetBakeEnd returns when the last bake ends. It is zero unless every app without a verdict is baking.
func (r Result) GetBakeEnd() time.Time {
	var end time.Time
	for _, app := range r {
		if app.Verdict == "" && app.BakeEnd.IsZero() {
			return time.Time{}
		}
		if app.BakeEnd.After(end) {
			end = app.BakeEnd
		}
	}
	return end
}

// Abandon returns the result with each app that has no verdict as unverified, because nobody monitors it any longer.
func (r Result) Abandon() Result {
	abandoned := slices.Clone(r)
	for index, app := range abandoned {
		if app.Verdict == "" {
			abandoned[index].Verdict, abandoned[index].BakeEnd = state.VerdictUnverified, time.Time{}
		}
	}
	return abandoned
}

// Merge returns the apps of both results. An app that both have keeps its earlier verdict only if that is failed.
func (r Result) Merge(later Result) Result {
	merged := slices.Concat(later, r)
	slices.SortStableFunc(merged, func(a, b AppResult) int {
		if a.App == b.App && a.HasFailed() != b.HasFailed() {
			return strings.Compare(string(a.Verdict), string(b.Verdict)) // "failed" sorts first
		}
		return strings.Compare(a.App, b.App)
	})
	return slices.CompactFunc(merged, func(a, b AppResult) bool { return a.App == b.App })
}

// BuildConclusion returns what the state records of the result. revisions are those of the monitored verification.
func (r Result) BuildConclusion(revisions state.ByApp[int]) state.Conclusion {
	conclusion := state.Conclusion{Revisions: revisions}
	for _, app := range r {
		switch {
		case app.HasFailed():
			conclusion.FailedApps = append(conclusion.FailedApps, app.App)
		case app.Verdict == state.VerdictPassed:
			conclusion.PassedApps = append(conclusion.PassedApps, app.App)
		case app.Cause == CauseIdle:
			conclusion.IdleApps = append(conclusion.IdleApps, app.App)
		}
	}
	return conclusion
}
