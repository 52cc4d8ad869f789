package pipeline_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

func rotatePassword(f *fixture) { f.provider.texts["rds"] = `{"password":"p2"}` }

func saveInvalidDocument(f *fixture) { f.provider.texts["own"] = `{"a":` }

func TestRotationPassesRejectedEdits(t *testing.T) {
	for name, testCase := range map[string]struct {
		reject            func(*fixture)
		expectedRejection string
	}{
		"an invalid document":    {saveInvalidDocument, "aws-sm://own"},
		"an unreadable document": {func(f *fixture) { f.provider.errs["own"] = errors.New("denied") }, "denied"},
		"a guard":                {func(f *fixture) { f.provider.texts["own"] = `{}` }, "has become empty"},
		"a delivery":             {func(f *fixture) { f.observation.planErr = errors.New("no workload") }, "no workload"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.provider.texts["own"] = `{"a":2}`
			rotatePassword(f)
			testCase.reject(f)
			decision, err := f.startRun(t.Context(), operation.Operation{Kind: operation.Sync}).Decide(t.Context(), nil)
			if err != nil || !strings.Contains(fmt.Sprint(decision.Rejection), testCase.expectedRejection) {
				t.Fatalf("got %v and the rejection %v", err, decision.Rejection)
			}
			actual, expected := string(decision.Resolution.Values["web"].JSON.Reveal()), `{"a":1,"password":"p2"}`
			if actual != expected || !decision.Plan.HasChanges() {
				t.Errorf("got %s with %+v, expected a write of %s", actual, decision.Plan.Secrets, expected)
			}
			if len(decision.Plan.Orphans) > 0 {
				t.Errorf("got the orphans %+v, expected none without valid sources", decision.Plan.Orphans)
			}
		})
	}
}

func TestErrorLeavesOnlySubjectAndWarnings(t *testing.T) {
	failRead := func(cause error) func(*fixture) {
		return func(f *fixture) { f.observation.planErr = fmt.Errorf("cannot read: %w", cause) }
	}
	rejectPlan := func(plan.Input, *plan.Plan) error { return errors.New("the saved plan is outdated") }
	for name, testCase := range map[string]struct {
		kind    operation.Kind
		changes []func(*fixture)
		review  pipeline.Review
	}{
		"nothing has rotated":        {operation.Sync, []func(*fixture){saveInvalidDocument}, nil},
		"prune delivers no rotation": {operation.Prune, []func(*fixture){rotatePassword, saveInvalidDocument}, nil},
		"the cluster is unavailable": {operation.Sync, []func(*fixture){rotatePassword, failRead(cluster.ErrUnavailable)}, nil},
		"the delivery has changed":   {operation.Sync, []func(*fixture){rotatePassword, failRead(delivery.ErrConflict)}, nil},
		"the review rejects it":      {operation.Sync, []func(*fixture){rotatePassword}, rejectPlan},
		"nothing to roll back":       {operation.Rollback, []func(*fixture){rotatePassword}, nil},
	} {
		f := newFixture(t)
		for _, change := range testCase.changes {
			change(f)
		}
		decision, err := f.startRun(t.Context(), operation.Operation{Kind: testCase.kind}).
			Decide(t.Context(), testCase.review)
		if err == nil || decision.Rejection != nil || decision.Plan.Secrets != nil || decision.Plan.State != nil {
			t.Errorf("%s: got %v and %+v, expected an error and no change", name, err, decision.Plan)
		}
		if decision.Plan.Subject.Revision != 1 || !slices.Contains(decision.Plan.Warnings, "from the snapshot") {
			t.Errorf("%s: got %+v, expected the subject and the warnings", name, decision.Plan)
		}
	}
}

func TestPlanHasEachWarningOnce(t *testing.T) {
	run := newFixture(t).startRun(t.Context(), operation.Operation{Kind: operation.Sync})
	decision, err := run.Decide(t.Context(), func(_ plan.Input, computed *plan.Plan) error {
		computed.Warnings = append(computed.Warnings, "from the snapshot", "from the review")
		return nil
	})
	expected := []string{"from the snapshot", "from the delivery", "from the review"}
	if err != nil || !slices.Equal(decision.Plan.Warnings, expected) {
		t.Errorf("got %q and %v, expected %q", decision.Plan.Warnings, err, expected)
	}
}

func TestResumeUsesNoSourceOrDeliveryPlan(t *testing.T) {
	f := newFixture(t)
	f.observation.planErr = errors.New("no workload")
	run := f.startRun(t.Context(), operation.Operation{Kind: operation.Resume})
	if _, err := run.Decide(t.Context(), nil); err != nil || run.Snapshot.Details.Tiers != nil {
		t.Errorf("got %v, and read %d tiers", err, len(run.Snapshot.Details.Tiers))
	}
}
