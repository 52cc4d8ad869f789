package loop_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
)

// newAttemptFunc returns attempt for one tenant after delay, and an idle result for the others.
func newAttemptFunc(
	tenant string,
	delay time.Duration,
	attempt reconcile.Attempt,
) func(context.Context, string) reconcile.Attempt {
	return func(ctx context.Context, name string) reconcile.Attempt {
		if name != tenant {
			return reconcile.Attempt{}
		}
		if err := parallel.Sleep(ctx, delay); err != nil {
			return reconcile.Attempt{Err: err}
		}
		return attempt
	}
}

func newRejection(version string) reconcile.Attempt {
	return reconcile.Attempt{
		Plan:       plan.Plan{Subject: plan.Subject{Sources: []plan.Source{{URL: "aws-sm://b", Version: version}}}},
		Err:        errors.New("invalid"),
		IsRejected: true,
	}
}

func TestFailingTenantBacksOffAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.setBehavior(newAttemptFunc("b", 0, reconcile.Attempt{Err: cluster.ErrUnavailable}), nil)
		defer f.startLoop()()
		f.assertCalls(
			2*interval+5*time.Second,
			"0s reconcile a,b,c",
			"1m0s reconcile a,c",
			"2m0s reconcile a,c",
			"1s reconcile b",
			"3s reconcile b",
			"7s reconcile b",
			"15s reconcile b",
			"31s reconcile b",
			"1m3s reconcile b",
			"2m3s reconcile b",
		)
		f.setBehavior(nil, nil)
		f.assertCalls(2*interval, "3m0s reconcile a,c", "3m3s reconcile b", "4m0s reconcile a,b,c")
	})
}

func TestRejectionIsReportedOncePerVersion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.setBehavior(newAttemptFunc("b", 0, newRejection("1")), nil)
		defer f.startLoop()()
		f.assertCalls(interval, "0s reconcile a,b,c", "0s event Rejected b", "1m0s reconcile a,b,c")
		f.setBehavior(newAttemptFunc("b", 0, newRejection("2")), nil)
		f.assertCalls(2*interval, "2m0s reconcile a,b,c", "2m0s event Rejected b", "3m0s reconcile a,b,c")
	})
}

func TestOlderPassDoesNotReplaceNewerOutcome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		defer f.startLoop()()
		f.setBehavior(newAttemptFunc("b", 10*time.Second, newRejection("1")), nil)
		f.assertCalls(interval+time.Second, "0s reconcile a,b,c", "1m0s reconcile a,b,c")
		f.setBehavior(nil, nil)
		f.sendEvent("b")
		f.assertCalls(20*time.Second, "1m1s reconcile b", "1m1s delete b")
	})
}

func TestSlowRetryDoesNotDelayEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.setBehavior(newAttemptFunc("b", 30*time.Second, reconcile.Attempt{Err: cluster.ErrUnavailable}), nil)
		defer f.startLoop()()
		f.assertCalls(40*time.Second, "0s reconcile a,b,c", "31s reconcile b")
		f.sendEvent("a")
		f.assertCalls(0, "40s reconcile a", "40s delete a")
	})
}

func TestEventsAreDeletedAfterTheirOwnPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		stopLoop := f.startLoop()
		f.setBehavior(newAttemptFunc("a", 5*time.Second, reconcile.Attempt{}), nil)
		for _, name := range []string{"a", "a", "b", "a", "unknown"} {
			f.sendEvent(name)
		}
		f.assertCalls(20*time.Second, "0s reconcile a,b,c", "0s reconcile a", "0s delete unknown", "5s delete a",
			"5s reconcile a,b", "10s delete a", "10s delete b", "10s delete a")

		f.sendEvent("platform")
		stopLoop()
		f.assertCalls(interval, "20s reconcile a,b,c")
	})
}

func TestPassesDoNotShareCheckout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.options.UpdatesCheckouts = true
		defer f.startLoop()()
		f.setBehavior(newAttemptFunc("b", 10*time.Second, reconcile.Attempt{}), nil)
		f.assertCalls(interval+time.Second, "0s reconcile a,b,c", "1m0s reconcile a,b,c")
		f.sendEvent("a")
		f.assertCalls(20*time.Second, "1m10s reconcile a", "1m10s delete a")
	})
}

func TestCheckAcrossTenantsIsNotEvadedInParts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		defer f.startLoop()()
		f.setBehavior(nil, errors.New("two tenants would write one Secret"))
		f.sendEvent("a")
		f.assertCalls(time.Second, "0s reconcile a,b,c", "0s reconcile a", "0s delete a", "0s reconcile a,b,c")
		f.setBehavior(nil, nil)
		f.sendEvent("a")
		f.sendEvent("b")
		f.assertCalls(0, "1s reconcile a,b,c", "1s delete a", "1s reconcile b", "1s delete b")
	})
}

func TestRolloutLimitAppliesToRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.options.Operation.MaxRollouts = new(10)
		f.setBehavior(newAttemptFunc("b", 0, reconcile.Attempt{Err: cluster.ErrUnavailable}), nil)
		defer f.startLoop()()
		f.assertCalls(5*time.Second, "0s reconcile a,b,c", "1s reconcile a,b,c", "3s reconcile a,b,c")
	})
}

func TestRemovedTenantIsNotRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.setBehavior(newAttemptFunc("b", 0, reconcile.Attempt{Err: cluster.ErrUnavailable}), nil)
		defer f.startLoop()()
		f.writeConfig("tenants: [a, d]")
		f.assertCalls(30*time.Second, "0s reconcile a,b,c", "1s reconcile ", "1s reconcile a,d")
		f.sendEvent("b")
		f.sendEvent("d")
		f.assertCalls(0, "30s delete b", "30s reconcile d", "30s delete d")
	})
}

func TestPanicDoesNotEndLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.setBehavior(func(context.Context, string) reconcile.Attempt { panic("value") }, nil)
		defer f.startLoop()()
		f.assertCalls(interval, "0s reconcile a,b,c", "1m0s reconcile a,b,c")
	})
}
