package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// fakeReconciler records each tenant's operation, and lets it succeed.
type fakeReconciler struct {
	Reconciler // the methods that a conclusion does not call
	calls      []string
}

func (f *fakeReconciler) Reconcile(_ context.Context, request reconcile.Request) ([]reconcile.Result, error) {
	tenants, err := request.Tenants.ListSelected()
	var results []reconcile.Result
	for _, tenant := range tenants {
		revisions := request.TenantOptions[tenant.Name].Revisions
		call := fmt.Sprintf(
			"%s %s %v delivers=%t", request.Operation.Kind, tenant.Name, revisions, request.Deliveries != nil,
		)
		f.calls = append(f.calls, call)
		results = append(results, reconcile.Result{Tenant: tenant.Name, Attempts: make([]reconcile.Attempt, 1)})
	}
	return results, err
}

type fakeSelector struct {
	config.TenantSelector // the methods that a conclusion does not call
	tenants               []config.Tenant
}

func (s fakeSelector) ListSelected() ([]config.Tenant, error) { return slices.Clone(s.tenants), nil }

func TestRollBackSelectsTenants(t *testing.T) {
	tenants := []config.Tenant{
		{Name: "passed"},
		{Name: "failed"},
		{Name: "unwatched"},
		{Name: "new"},
		{Name: "unchanged"},
	}
	failure := verdict{outcome: OutcomeFailed, isCausedByChange: true}
	verdicts := []verdict{{outcome: OutcomePassed}, failure, {outcome: OutcomeFailed}, failure}
	const finishCall = "finish-rollout passed [7] delivers=false"
	formatRollback := func(tenant string) string { return "rollback " + tenant + " [6 7] delivers=true" }
	for name, testCase := range map[string]struct {
		waveNumber        int
		rollbackOnFailure bool
		expected          []string
	}{
		"without waves":          {0, false, []string{finishCall}},
		"with RollbackOnFailure": {0, true, []string{formatRollback("failed"), finishCall}},
		"in a wave":              {1, false, []string{formatRollback("passed"), formatRollback("failed"), formatRollback("unwatched")}},
	} {
		reconciler := &fakeReconciler{}
		r := &run{
			Runner:  &Runner{Reconciler: reconciler},
			request: reconcile.Request{Tenants: fakeSelector{tenants: tenants}, Deliveries: []delivery.Delivery{nil}},
			options: Options{RollbackOnFailure: testCase.rollbackOnFailure},
			results: map[string]*Result{},
		}
		changes := make([]change, len(verdicts))
		for index, tenant := range tenants[:len(verdicts)] {
			r.results[tenant.Name] = &Result{}
			changes[index] = change{tenant, plan.Plan{Subject: plan.Subject{Revision: 7}}}
			if tenant.Name != "new" {
				changes[index].plan.Progress.Revisions = []int{6, 7}
			}
		}
		err := r.rollBack(t.Context(), wave{number: testCase.waveNumber}, changes, verdicts)
		if diff := cmp.Diff(testCase.expected, reconciler.calls); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
		for tenant, result := range r.results {
			if (result.Outcome == OutcomeRolledBack) != slices.Contains(testCase.expected, formatRollback(tenant)) {
				t.Errorf("%s: tenant %s has the outcome %q", name, tenant, result.Outcome)
			}
		}
	}
}

func TestSelectRollbackIncludesOnlyRecordedAttempts(t *testing.T) {
	newPlan := func(revision int) plan.Plan { return plan.Plan{Progress: state.Progress{Revisions: []int{revision}}} }
	newAttempt := func(revision int, outcome plan.Outcome) reconcile.Attempt {
		return reconcile.Attempt{
			Plan:        newPlan(revision),
			Events:      []plan.Event{{Change: plan.ChangeID{Kind: plan.KindState}, Outcome: outcome}},
			Overwritten: map[string]payload.Payload{fmt.Sprint("hash", revision): {}},
		}
	}
	attempts := []reconcile.Attempt{newAttempt(3, plan.OutcomeDone), newAttempt(4, plan.OutcomeFailed)}
	r := &run{results: map[string]*Result{"a": {Delivery: reconcile.Result{Attempts: attempts}}}}
	options := r.selectRollback(change{config.Tenant{Name: "a"}, newPlan(5)})
	revisions, hashes := slices.Sorted(slices.Values(options.Revisions)), slices.Sorted(maps.Keys(options.KnownValues))
	if !slices.Equal(revisions, []int{3, 5}) || !slices.Equal(hashes, []string{"hash3", "hash4"}) {
		t.Errorf("got the revisions %v and the known hashes %q", revisions, hashes)
	}
}

func TestRecordRollback(t *testing.T) {
	passed, failed := Result{Outcome: OutcomePassed}, Result{Outcome: OutcomeFailed, Err: errors.New("crashed")}
	for name, testCase := range map[string]struct {
		result      Result
		rollbackErr error
		outcome     Outcome
		message     string
	}{
		"a success":              {failed, nil, OutcomeRolledBack, "crashed"},
		"a failure":              {passed, errors.New("denied"), OutcomeFailed, "the rollback failed: denied"},
		"a rotation that passed": {passed, resolve.ErrOnlyRotation, OutcomePassed, "<nil>"},
		"a rotation that failed": {
			failed, resolve.ErrOnlyRotation, OutcomeFailed, "crashed\nnothing is rolled back: only a rotation",
		},
	} {
		result := testCase.result
		result.recordRollback(reconcile.Result{Attempts: []reconcile.Attempt{{Err: testCase.rollbackErr}}})
		hasRollback := len(result.Rollback.Attempts) > 0
		isRotation := errors.Is(testCase.rollbackErr, resolve.ErrOnlyRotation)
		if result.Outcome != testCase.outcome || fmt.Sprint(result.Err) != testCase.message ||
			hasRollback == isRotation {
			t.Errorf("%s: got %+v", name, result)
		}
	}
}
