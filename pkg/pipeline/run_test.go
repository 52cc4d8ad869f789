package pipeline_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

func countTiers(reader *snapshot.Reader) (int, error) {
	if tiers := reader.GetTiers(); tiers != nil {
		return len(tiers), nil
	}
	return -1, errors.New("a result that follows from a placeholder")
}

func TestEvaluateDiscardsIncompleteResult(t *testing.T) {
	run := newFixture(t).startRun(t.Context(), operation.Operation{Kind: operation.Rollback})
	original := run.Snapshot
	if tierCount, err := pipeline.Evaluate(t.Context(), run, countTiers); tierCount != 2 || err != nil {
		t.Errorf("got %d and %v, expected 2 tiers", tierCount, err)
	}
	if original.Details.Tiers != nil || run.Snapshot.Details.Tiers == nil {
		t.Error("expected the tiers in the run's new Snapshot, and not in the original")
	}
}

func TestEvaluateReturnsReadError(t *testing.T) {
	run := newFixture(t).startRun(t.Context(), operation.Operation{Kind: operation.Rollback})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tierCount, err := pipeline.Evaluate(ctx, run, countTiers)
	if tierCount != 0 || !errors.Is(err, context.Canceled) || !pipeline.IsReadError(err) {
		t.Errorf("got %d and %v, expected the cancellation", tierCount, err)
	}
}

func TestEvaluateLimitsRequests(t *testing.T) {
	run, callCount := newFixture(t).startRun(t.Context(), operation.Operation{Kind: operation.Rollback}), 0
	_, err := pipeline.Evaluate(t.Context(), run, func(reader *snapshot.Reader) (bool, error) {
		callCount++
		return reader.IsOptedOut(strconv.Itoa(callCount)), nil
	})
	if err == nil || !strings.Contains(err.Error(), "internal error") {
		t.Errorf("got %v after %d calls", err, callCount)
	}
}
