package faults

import (
	"slices"
	"testing"
)

// planPath is outside the checkout.
const planPath = "../plan.json"

func (fx *tenantFixture) savePlan() {
	fx.t.Helper()
	fx.assertExitCode(fx.run(invocation{command: []string{"diff", "--out", planPath}}), []int{exitOK, exitDifference})
}

// TestSavedPlanFaults applies a plan after the source has moved on. The same file completes an interrupted run.
func TestSavedPlanFaults(t *testing.T) {
	for _, s := range listDeliveryScenarios() {
		s.command, s.deletedApps = slices.Concat(s.command, []string{"--plan", planPath}), nil
		s.prepare = func(fx *tenantFixture) {
			fx.savePlan()
			fx.putVersion(sourceVersion{unchangedApp: 1, changedApp: 3, addedApp: 2})
		}
		t.Run(s.name, func(t *testing.T) { runSweep(t, 2, s.runBaseline(t).listRequestFaultCases()) })
	}
}

// TestReviewBranchFaults checks that no fault changes the base branch, and that a rerun completes the review branch.
func TestReviewBranchFaults(t *testing.T) {
	s := scenario{
		options: tenantOptions{delivery: deliveryGit, immutable: true},
		command: []string{"sync", "--create-branch", "review"},
	}
	runAndMerge := func(fx *tenantFixture, in invocation) runResult {
		before := fx.observeState()
		in.command = slices.Concat(s.command, in.command)
		result := fx.run(in)
		after := fx.observeState()
		if fx.assertSafetyInvariants(before, after); !slices.Equal(after.Commits, before.Commits) {
			fx.t.Error("the base branch has changed")
		}
		fx.mustRun(s.command...)
		fx.mustRun("prune")
		fx.runGit("pull", "--ff-only", "origin", "review")
		fx.runGit("push")
		fx.assertVersionDelivered(fx.observeState(), getCurrentVersion(), listCurrentApps())
		return result
	}
	baseline := runAndMerge(s.newFixture(t), invocation{})
	runSweep(
		t,
		4,
		listInvocationCases(
			baseline,
			func(t *testing.T, in invocation) { t.Helper(); runAndMerge(s.newFixture(t), in) },
		),
	)
}

// listInvocationCases returns a case for each transient fault at each of the baseline's requests and git calls.
func listInvocationCases(baseline runResult, run func(*testing.T, invocation)) []sweepCase {
	var cases []sweepCase
	add := func(name string, in invocation) {
		cases = append(cases, sweepCase{name, func(t *testing.T) { t.Helper(); run(t, in) }})
	}
	for _, at := range baseline.requests {
		for _, fault := range listRequestFaults() {
			if !fault.isPersistent && !fault.needsTimeout && (fault.appliesTo == nil || fault.appliesTo(at)) {
				add(at.String()+" "+fault.name, invocation{intercept: func(r request) {
					if r.id == at {
						fault.inject(r)
					} else {
						r.forward()
					}
				}})
			}
		}
	}
	for _, at := range baseline.gitCalls {
		for _, fault := range listGitFaults() {
			add(at+" "+fault.name, invocation{env: []string{"FAULT_AT=" + at, "FAULT=" + fault.shellCode}})
		}
	}
	return cases
}
