package reconcile_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

const (
	writeWeb     = "write a-web-info"
	pendingState = "write state a pending=true"
	finalState   = "write state a pending=false"
	deliverAll   = "deliver a blocked=map[]"
	deleteOrphan = "delete a-old-info"
)

// runReconcile uses a fake clock, so that back-off takes no time.
func runReconcile(t *testing.T, r *recorder, request reconcile.Request) (results []reconcile.Result, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		results, err = r.newReconciler().Reconcile(t.Context(), request)
	})
	return results, err
}

func TestReconcileOrdersItsStages(t *testing.T) {
	r := &recorder{}
	request := r.newRequest("a")
	request.Operation.CreateNamespace = true
	if results, err := runReconcile(t, r, request); err != nil || results[0].GetLastAttempt().Err != nil {
		t.Fatal(results, err)
	}
	slices.Sort(r.calls[3:5]) // the writes are concurrent
	expected := []string{
		"observe a",
		"get namespace a",
		"create namespace a",
		"write a-api-info",
		writeWeb,
		pendingState,
		"verify a",
		deliverAll,
		finalState,
		"list references a",
		"list deployed references",
		"verify a",
		"remove entries a",
		deleteOrphan,
		"verify a",
	}
	if diff := cmp.Diff(expected, r.calls); diff != "" {
		t.Error(diff)
	}
}

func TestReconcileHandlesAFailedCall(t *testing.T) {
	errDenied := errors.New("denied")
	for name, testCase := range map[string]struct {
		errs         map[string][]error
		versions     []string
		attemptCount int
		expectedErr  error
		callCounts   map[string]int
	}{
		"a failed write blocks its app and pruning": {
			errs: map[string][]error{writeWeb: {errDenied}}, attemptCount: 1, expectedErr: errDenied,
			callCounts: map[string]int{"deliver a blocked=map[web:true]": 1, finalState: 0, deleteOrphan: 0},
		},
		"nothing is delivered without the state": {
			errs: map[string][]error{pendingState: {errDenied}}, attemptCount: 1, expectedErr: errDenied, callCounts: map[string]int{deliverAll: 0},
		},
		"a failed delivery leaves the revision pending": {
			errs: map[string][]error{deliverAll: {errDenied}}, attemptCount: 1, expectedErr: errDenied, callCounts: map[string]int{finalState: 0, deleteOrphan: 0},
		},
		"a failed read of the references deletes nothing": {
			errs: map[string][]error{"list references a": {errDenied}}, attemptCount: 1, expectedErr: errDenied,
			callCounts: map[string]int{"remove entries a": 0, deleteOrphan: 0},
		},
		"an outdated checkout deletes nothing": {
			errs: map[string][]error{"list deployed references": {errDenied}}, attemptCount: 1, expectedErr: errDenied,
			callCounts: map[string]int{"remove entries a": 0, deleteOrphan: 0},
		},
		"a failed removal deletes nothing": {
			errs: map[string][]error{"remove entries a": {errDenied}}, attemptCount: 1, expectedErr: errDenied, callCounts: map[string]int{deleteOrphan: 0},
		},
		"a write conflict is planned again": {
			errs: map[string][]error{writeWeb: {cluster.ErrConflict}}, attemptCount: 2, callCounts: map[string]int{"observe a": 2, deliverAll: 1},
		},
		"a state conflict is planned again":    {errs: map[string][]error{pendingState: {cluster.ErrConflict}}, attemptCount: 2, callCounts: map[string]int{deliverAll: 1}},
		"a delivery conflict is planned again": {errs: map[string][]error{deliverAll: {delivery.ErrConflict}}, attemptCount: 2, callCounts: map[string]int{finalState: 1}},
		"a newer version is not delivered":     {versions: []string{"v2"}, attemptCount: 2, callCounts: map[string]int{deliverAll: 1}},
		"a newer version stops a deletion":     {versions: []string{"v1", "v2"}, attemptCount: 2, callCounts: map[string]int{deleteOrphan: 1}},
		"retries are limited": {
			versions: slices.Repeat([]string{"v2"}, 9), attemptCount: 6, expectedErr: reconcile.ErrSourceVersionChanged, callCounts: map[string]int{deliverAll: 0},
		},
		"a cancellation is not retried": {
			errs: map[string][]error{writeWeb: {errors.Join(cluster.ErrConflict, context.Canceled)}}, attemptCount: 1, expectedErr: context.Canceled,
		},
		"a full quota is pruned, and waited for": {
			errs: map[string][]error{writeWeb: {cluster.ErrQuotaExceeded, cluster.ErrQuotaExceeded}}, attemptCount: 3, callCounts: map[string]int{finalState: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := &recorder{errs: testCase.errs, versions: testCase.versions}
			results, err := runReconcile(t, r, r.newRequest("a"))
			if err != nil || len(results[0].Attempts) != testCase.attemptCount ||
				!errors.Is(results[0].GetLastAttempt().Err, testCase.expectedErr) {
				t.Errorf(
					"got %d attempts and %v, %v; expected %d and %v",
					len(results[0].Attempts),
					results[0].GetLastAttempt().Err,
					err,
					testCase.attemptCount,
					testCase.expectedErr,
				)
			}
			for call, expected := range testCase.callCounts {
				if actual := r.countCalls(call); actual != expected {
					t.Errorf("%q was called %d times, expected %d", call, actual, expected)
				}
			}
		})
	}
}

func TestAttemptIsRejectedOnlyIfNothingFailed(t *testing.T) {
	errInvalid := errors.New("invalid")
	for failedCall, expected := range map[string]bool{"": true, writeWeb: false, deliverAll: false} {
		r := &recorder{rejection: errInvalid, errs: map[string][]error{failedCall: {errors.New("denied")}}}
		results, _ := runReconcile(t, r, r.newRequest("a"))
		if attempt := results[0].GetLastAttempt(); attempt.IsRejected != expected ||
			!errors.Is(attempt.Err, errInvalid) {
			t.Errorf("after a failure of %q: got IsRejected %t and %v", failedCall, attempt.IsRejected, attempt.Err)
		}
	}
}

func TestReconcileKeepsAReferencedOrphan(t *testing.T) {
	r := &recorder{references: snapshot.References{"a-old-info": {User: "pod/p"}}}
	results, _ := runReconcile(t, r, r.newRequest("a"))
	kept := func(event plan.Event) bool {
		return event.Outcome == plan.OutcomeKept && event.Detail == "used by pod/p"
	}
	if r.countCalls(deleteOrphan) > 0 || !slices.ContainsFunc(results[0].GetLastAttempt().Events, kept) {
		t.Errorf("got the calls %q", r.calls)
	}
}

func TestReconcileMayRecreateWhatItDeleted(t *testing.T) {
	r := &recorder{versions: []string{"v1", "v1", "v2"}}
	if _, err := runReconcile(t, r, r.newRequest("a")); err != nil || len(r.operations) != 2 {
		t.Fatalf("got the operations %+v and %v", r.operations, err)
	}
	expected := []*operation.Retry{nil, {DeletedSecrets: []string{"a-old-info"}}}
	if diff := cmp.Diff(expected, []*operation.Retry{r.operations[0].Retry, r.operations[1].Retry}); diff != "" {
		t.Error(diff)
	}
}

func TestReconcilePlansAllTenantsFirstAndRetriesOnlyTheConflicted(t *testing.T) {
	r := &recorder{
		errs: map[string][]error{"write b-web-info": {cluster.ErrConflict}, "observe c": {errors.New("denied")}},
	}
	results, err := runReconcile(t, r, r.newRequest("a", "b", "c"))
	if err != nil || !slices.Equal(r.calls[:3], []string{"observe a", "observe b", "observe c"}) {
		t.Fatalf("got the calls %q and %v", r.calls, err)
	}
	for index, expected := range []int{1, 2, 1} {
		if result := results[index]; len(result.Attempts) != expected ||
			(result.GetLastAttempt().Err != nil) != (result.Tenant == "c") {
			t.Errorf("%s: got %d attempts and %v", result.Tenant, len(result.Attempts), result.GetLastAttempt().Err)
		}
	}
}

func TestReconcileWritesNothing(t *testing.T) {
	for name, modify := range map[string]func(*reconcile.Request){
		"in a preview":              func(request *reconcile.Request) { request.Operation.Mode = operation.ModePreview },
		"in a client dry run":       func(request *reconcile.Request) { request.Operation.Mode = operation.ModeDryRun },
		"over the rollout limit":    func(request *reconcile.Request) { request.Operation.MaxRollouts = new(3) },
		"for an unknown --only app": func(request *reconcile.Request) { request.Operation.Only = []string{"wbe"} },
	} {
		r := &recorder{}
		request := r.newRequest("a", "b")
		modify(&request)
		results, _ := runReconcile(t, r, request)
		isWrite := func(call string) bool {
			return slices.Contains([]string{"write", "deliver", "remove", "delete"}, strings.Fields(call)[0])
		}
		if len(results) != 2 || slices.ContainsFunc(r.calls, isWrite) {
			t.Errorf("%s: got %d results and the calls %q", name, len(results), r.calls)
		}
	}
}

func TestPreviewReturnsASerializablePlanWithoutValues(t *testing.T) {
	r := &recorder{}
	request := r.newRequest("a")
	request.Operation.Mode = operation.ModePreview
	results, err := runReconcile(t, r, request)
	if err != nil {
		t.Fatal(err)
	}
	var decoded plan.Plan
	computed := results[0].GetLastAttempt().Plan
	encoded, err := json.Marshal(computed)
	if err != nil || strings.Contains(string(encoded), "CANARY") || json.Unmarshal(encoded, &decoded) != nil {
		t.Fatalf("got %s and %v", encoded, err)
	}
	computed.State, computed.ExpectedVersions = nil, nil // the run that applies a saved plan computes them again
	if diff := cmp.Diff(computed, decoded, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}

func TestReconcilerCanBeUsedConcurrently(t *testing.T) {
	r := &recorder{}
	reconciler := r.newReconciler()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			results, err := reconciler.Reconcile(t.Context(), r.newRequest("a"))
			if err != nil || len(results[0].Attempts) != 1 {
				t.Error(results, err)
			}
		})
	}
	if group.Wait(); r.countCalls(finalState) != 8 {
		t.Errorf("%d of 8 runs completed", r.countCalls(finalState))
	}
}
