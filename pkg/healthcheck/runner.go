// Package healthcheck runs rollout.checks: Prometheus queries and commands. It implements verify.Checker.
//
// A sample quotes neither a server's response nor a command's output, because either could contain a secret value.
package healthcheck

import (
	"context"
	"fmt"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// Runner is safe for concurrent use. A process needs a single one, because it limits the concurrency.
type Runner struct {
	Getenv func(string) string

	// semaphores has one for each check's name, so that a slow check does not starve the others.
	semaphores parallel.Memo[string, *semaphore.Weighted]
	// transports has one for each content of a CA file.
	transports parallel.Memo[string, *http.Transport]
}

// runFunc runs a check once. Its result is ignored if it is an error and ctx has ended.
type runFunc func(ctx context.Context, scope config.CheckScope) verify.Sample

// Validate rejects checks that lack a program, a variable or a file. It runs none.
func (r *Runner) Validate(checks []config.HealthCheck) error {
	for _, check := range checks {
		if _, err := r.prepareCheck(check); err != nil {
			return usererror.New("the check %q cannot run: %w", check.Name, err)
		}
	}
	return nil
}

func (r *Runner) prepareCheck(check config.HealthCheck) (runFunc, error) {
	if check.Command != nil {
		return prepareCommand(*check.Command)
	}
	return r.prepareQuery(*check.Prometheus)
}

// Run implements verify.Checker.
func (r *Runner) Run(ctx context.Context, check config.HealthCheck, scope config.CheckScope) verify.Sample {
	slots, _ := r.semaphores.Get(check.Name, func() (*semaphore.Weighted, error) {
		return semaphore.NewWeighted(verify.MaxConcurrentRuns), nil
	})
	if slots.Acquire(ctx, 1) != nil {
		const detail = "could not start in time, behind its runs for other apps and tenants"
		return verify.Sample{
			Outcome: verify.OutcomeTimedOut,
			Detail:  detail,
			Hint:    "make it faster, or raise --timeout",
		}
	}
	defer slots.Release(1)
	run, err := r.prepareCheck(check)
	if err != nil {
		return newErrorSample("cannot run: "+err.Error(), usererror.GetHint(err))
	}
	ctx, cancel := context.WithTimeout(ctx, check.Timeout)
	defer cancel()
	sample := run(ctx, scope)
	if sample.Outcome == verify.OutcomeError && ctx.Err() != nil {
		detail := fmt.Sprintf("did not finish within %s", check.Timeout)
		return verify.Sample{Outcome: verify.OutcomeTimedOut, Detail: detail, Hint: "raise the check's timeout"}
	}
	return sample
}

func newErrorSample(detail, hint string) verify.Sample {
	return verify.Sample{Outcome: verify.OutcomeError, Detail: detail, Hint: hint}
}
