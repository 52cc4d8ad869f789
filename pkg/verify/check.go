package verify

import (
	"context"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

// MaxConcurrentRuns is the limit of the runs of one health check that a Checker has in progress.
const MaxConcurrentRuns = 8

// Checker runs health checks, which are evidence other than the pods' status. It must be safe for concurrent use.
type Checker interface {
	// Run waits until fewer than MaxConcurrentRuns runs of the check are in progress, and then takes at most its
	// timeout. It returns as soon as ctx ends.
	Run(ctx context.Context, check config.HealthCheck, scope config.CheckScope) Sample
}

// Sample is the result of one run of a health check. It contains no secret value.
type Sample struct {
	Outcome Outcome
	// Detail completes a sentence whose subject is the check, unless it has passed. Hint says what to do about it.
	Detail, Hint string
}

// Outcome classifies a Sample.
type Outcome string

// The outcomes. Only the first two are evidence.
const (
	OutcomePassed Outcome = "passed"
	OutcomeFailed Outcome = "failed"
	// OutcomeNoData means that the check ran, and had nothing to compare with its limits.
	OutcomeNoData   Outcome = "no-data"
	OutcomeTimedOut Outcome = "timed-out"
	// OutcomeError is any other reason why a run has no result.
	OutcomeError Outcome = "error"
)
