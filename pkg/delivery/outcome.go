package delivery

import (
	"context"
	"errors"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// ClassifyWrite returns the outcome of a request to the API server that returned err.
func ClassifyWrite(err error) plan.Outcome {
	switch {
	case err == nil:
		return plan.OutcomeDone
	case errors.Is(err, context.Canceled):
		return plan.OutcomePlanned
	case errors.Is(err, cluster.ErrUnknownOutcome):
		return plan.OutcomeUnknown
	default:
		return plan.OutcomeFailed
	}
}
