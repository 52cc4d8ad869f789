package report

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/rollout"
)

// RolloutRow is how a watched change ended.
type RolloutRow struct {
	Outcome rollout.Outcome `json:"outcome"`
	Notes   []string        `json:"notes,omitempty"`
	// Rollback has the changes that undid the tenant's.
	Rollback *TenantReport `json:"rollback,omitempty"`
}

// AddRollouts appends a TenantReport for each result.
func (r *Report) AddRollouts(results []rollout.Result) {
	for _, result := range results {
		tenant := newTenantReport(result.Delivery, r.Operation)
		tenant.Tenant = result.Tenant
		tenant.Wave = result.Wave
		tenant.Err = errors.Join(tenant.Err, describeInterrupt(result.Err))
		if result.Outcome != "" {
			tenant.Rollout = &RolloutRow{Outcome: result.Outcome, Notes: result.Notes}
		}
		if len(result.Rollback.Attempts) > 0 {
			tenant.Rollout.Rollback = new(
				newTenantReport(result.Rollback, operation.Operation{Kind: operation.Rollback}),
			)
		}
		r.Tenants = append(r.Tenants, tenant)
	}
}

// getRolloutOutcome returns "" unless the run waited.
func (t TenantReport) getRolloutOutcome() rollout.Outcome {
	if t.Rollout == nil {
		return ""
	}
	return t.Rollout.Outcome
}

// isVerified reports whether every changed app was seen to roll out.
func (t TenantReport) isVerified() bool {
	return t.getRolloutOutcome() == rollout.OutcomePassed && len(t.Rollout.Notes) == 0
}

func printRollout(w *textWriter, tenant TenantReport) {
	if tenant.Rollout == nil {
		return
	}
	for _, note := range tenant.Rollout.Notes {
		w.writeLine("note: %s", note)
	}
	switch tenant.Rollout.Outcome {
	case rollout.OutcomePassed:
		if tenant.isVerified() {
			w.writeLine("the rollout passed")
		} else {
			w.writeLine("no app failed, but those noted are not verified")
		}
	case rollout.OutcomeWaiting:
		w.writeLine("! the rollout is not verified yet; the next run with --wait or in waves continues it")
	case rollout.OutcomeRolledBack:
		rollback := tenant.Rollout.Rollback
		w.writeLine("! %s", describeRollback("rolled back", rollback.Subject))
		printCommits(w, rollback.Commits)
		printHolds(w, slices.DeleteFunc(slices.Clone(rollback.Holds), func(hold plan.Hold) bool {
			return slices.ContainsFunc(tenant.Holds, func(earlier plan.Hold) bool {
				return earlier.Source == hold.Source && slices.Equal(earlier.Keys, hold.Keys)
			})
		}))
	case rollout.OutcomeNotStarted, rollout.OutcomeUnchanged, rollout.OutcomeFailed:
	}
}

// describeRollback completes phrase with the revision that a rollback returns to, or else with those that it takes
// back.
func describeRollback(phrase string, subject plan.Subject) string {
	if subject.RollbackTo > 0 {
		return fmt.Sprintf("%s to revision %d", phrase, subject.RollbackTo)
	}
	numbers := make([]string, len(subject.Reverts))
	for index, number := range subject.Reverts {
		numbers[index] = strconv.Itoa(number)
	}
	return fmt.Sprintf("%s (the change of revision %s)", phrase, strings.Join(numbers, " and "))
}
