package orchestrate

import (
	"context"
	"iter"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

// verifyTwoTenants monitors a tenant of the step that passes at once, and an earlier one whose results are given.
func verifyTwoTenants(ctx context.Context, earlier iter.Seq[verify.Result]) ([]verify.Result, error) {
	changes := []Change{{Tenant: config.Tenant{Name: "current"}}, {Tenant: config.Tenant{Name: "earlier"}}}
	return verifyChanges(ctx, changes, 1, nil, func(ctx context.Context, change Change) iter.Seq[verify.Result] {
		if change.Tenant.Name == "earlier" {
			return earlier
		}
		return func(yield func(verify.Result) bool) {
			yield(verify.Result{{Verdict: state.VerdictPassed}})
			<-ctx.Done()
		}
	})
}

func TestPanicEndsVerificationWithError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := verifyTwoTenants(t.Context(), func(func(verify.Result) bool) { panic("CANARY") })
		if err == nil || !strings.Contains(err.Error(), "internal error") || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("got the error %v", err)
		}
	})
}

func TestVerificationAwaitsChecksOfEarlierWaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		results, err := verifyTwoTenants(t.Context(), func(yield func(verify.Result) bool) {
			yield(verify.Result{{IsChecking: true}})
			time.Sleep(time.Minute)
			yield(verify.Result{{Verdict: state.VerdictFailed}})
		})
		if err != nil || !results[1].HasFailed() {
			t.Errorf("got %v and the error %v", results, err)
		}
	})
}
