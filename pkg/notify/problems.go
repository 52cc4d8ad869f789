package notify

import (
	"context"
	"errors"
	"fmt"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/summary"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// topicError is a read or a write that keeps failing. It is one condition whatever its error, which can vary.
const topicError = "error"

// DescribeProblems returns the notices about what keeps a run of op from delivering, and about what no longer does.
// None is a Kubernetes Event, because a run that is rejected writes nothing.
func DescribeProblems(s summary.Summary, op operation.Operation) []Notice {
	if !op.Kind.DeliversSources() || errors.Is(s.Err, context.Canceled) {
		return nil
	}
	failure := Notice{Subject: s.Subject, Topic: topicError}
	rejection := Notice{Subject: s.Subject, Topic: string(config.EventRejected)}
	// Any other run has not seen all that can be rejected.
	isComplete := op.Kind != operation.Heal && op.Only == nil && !s.AwaitsWave
	switch {
	case s.IsRejected:
		return []Notice{failure, describeRejection(s)}
	case s.Err != nil:
		failure.Event, failure.Mark, failure.Revision = config.EventFailed, topicError, s.Revision
		failure.Headline, failure.Text = "changes cannot be delivered", usererror.FormatLine(s.Err)
		return []Notice{failure}
	case isComplete:
		return []Notice{failure, rejection}
	default:
		return []Notice{failure}
	}
}

// describeRejection identifies a rejection by its error, so that a rotation or another save does not repeat it.
func describeRejection(s summary.Summary) Notice {
	text := usererror.FormatLine(s.Err)
	notice := Notice{
		Subject:  s.Subject,
		Event:    config.EventRejected,
		Topic:    string(config.EventRejected),
		Mark:     computeMark(text),
		Group:    tenantname.Generalize(text, s.Tenant),
		Revision: s.GetResultingRevision(),
		Headline: "a change was rejected",
		Text:     fmt.Sprintf("Rejected %s: %s", plan.FormatSources(s.Sources), text),
	}
	for _, part := range usererror.Split(s.Err) {
		if found, isFinding := errors.AsType[document.FindingError](part); isFinding {
			notice.Keys = append(notice.Keys, found.Finding.Path)
			notice.Apps = append(notice.Apps, found.Finding.Apps...)
		}
	}
	return notice
}

// DescribeNewRejection returns the Kubernetes Event of a rejection, for a process that knows it to be new.
func DescribeNewRejection(s summary.Summary) Notice {
	return newEventNotice(s, ReasonRejected, describeRejection(s).Text)
}
