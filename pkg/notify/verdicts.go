package notify

import (
	"context"
	"errors"
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
)

// groupWave combines the tenants of a wave, whatever their pods have shown.
const groupWave = "wave"

// DescribeVerdict returns the notices about how a verification has ended.
func DescribeVerdict(result orchestrate.Result) []Notice {
	if len(result.Delivery.Attempts) == 0 || result.IsReplaced() || errors.Is(result.Err, context.Canceled) {
		return nil
	}
	notice := describeOutcome(result)
	if notice.Topic == "" {
		return nil
	}
	if result.Wave > 0 {
		notice.Wave, notice.Group = result.Wave, groupWave
	}
	if isRepeatedVerdict(result) { // a run that finds nothing new writes nothing
		notice.Reason = ""
	}
	return []Notice{notice}
}

// isRepeatedVerdict reports whether an earlier run has recorded the same verdict, and this one takes nothing back.
func isRepeatedVerdict(result orchestrate.Result) bool {
	progress := result.Delivery.GetLastAttempt().Plan.Progress
	recorded := progress.Own.Verdict
	if result.Wave > 0 {
		recorded = progress.Shared.Verdict
	}
	return recorded == result.Apps.GetVerdict() && len(result.Rollback.Attempts) == 0
}

func describeOutcome(result orchestrate.Result) Notice {
	s := summary.Summarize(result.Delivery, operation.Operation{})
	rollback := summary.Summarize(result.Rollback, operation.Operation{Kind: operation.Rollback})
	var notice Notice
	switch outcome := result.Outcome; {
	case outcome == orchestrate.OutcomeFailed:
		notice = describeFailure(s, result)
	case outcome == orchestrate.OutcomeRolledBack:
		notice = describeRollback(rollback, "a change failed, and was rolled back")
		notice.Cause = usererror.FormatLine(result.Err)
	case outcome == orchestrate.OutcomeRollingBack:
		notice = describeIncompleteRollback(rollback, result)
		notice.Cause = usererror.FormatLine(result.Err)
	case outcome == orchestrate.OutcomeUnverified && s.Latest.Cause.IsReversal():
		notice = describeIncompleteRollback(s, result)
		notice.RollbackTime = s.Latest.Time
	case outcome == orchestrate.OutcomePassed && s.Latest.Cause.IsReversal():
		notice = describeRollback(s, "a change was rolled back")
		notice.RollbackTime = s.Latest.Time
	case outcome == orchestrate.OutcomeUnverified:
		notice = newNotice(s, string(config.EventUnverified))
		notice.Reason, notice.Event, notice.Headline = ReasonUnverified, config.EventUnverified, "a change is unverified"
		detail, _ := result.DescribeProblems()
		notice.Text = fmt.Sprintf("Revision %d is unverified: %s", result.Revision, detail)
	case outcome == orchestrate.OutcomePassed:
		notice = newNotice(s, string(config.EventPassed))
		notice.Event, notice.Headline = config.EventPassed, "a change passed"
		notice.Text = fmt.Sprintf("Revision %d passed", result.Revision)
	}
	return notice
}

// describeFailure leaves the notification to the rollback, if one follows.
func describeFailure(s summary.Summary, result orchestrate.Result) Notice {
	notice := newNotice(s, string(ReasonFailed))
	notice.Reason = ReasonFailed
	notice.Text = fmt.Sprintf("Revision %d failed: %s", result.Revision, usererror.FormatLine(result.Err))
	if !result.AwaitsRollback {
		notice.Event, notice.Topic = config.EventFailed, string(config.EventFailed)
		notice.Headline = "a change failed, and is still live"
	}
	return notice
}

func describeIncompleteRollback(rollback summary.Summary, result orchestrate.Result) Notice {
	notice := newNotice(rollback, string(orchestrate.OutcomeRollingBack))
	notice.Reason, notice.Event, notice.Headline = ReasonUnverified, config.EventFailed, "a change is not rolled back yet"
	detail, _ := result.DescribeProblems()
	notice.Text = fmt.Sprintf("Revision %d is a rollback that has not reached the pods: %s", notice.Revision, detail)
	return notice
}
