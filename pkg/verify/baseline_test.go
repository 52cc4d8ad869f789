package verify

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
)

type fakeChecker struct {
	getOutcome func(config.CheckScope) Outcome
	runCount   atomic.Int32
}

func (c *fakeChecker) Run(_ context.Context, _ config.HealthCheck, scope config.CheckScope) Sample {
	c.runCount.Add(1)
	return Sample{Outcome: c.getOutcome(scope)}
}

func TestWhatCountsAsFailingBeforeChange(t *testing.T) {
	var apps []TenantApp
	for _, outcome := range []Outcome{OutcomePassed, OutcomeNoData, OutcomeFailed, OutcomeError, OutcomeTimedOut} {
		apps = append(apps, TenantApp{Tenant: &config.Tenant{Name: "t"}, App: string(outcome)})
	}
	apps = append(apps, TenantApp{Tenant: &config.Tenant{Name: "other"}, App: string(OutcomePassed)})
	checker := &fakeChecker{getOutcome: func(scope config.CheckScope) Outcome {
		if scope.App == "" {
			return map[string]Outcome{"t": OutcomePassed, "other": OutcomeFailed}[scope.Tenant]
		}
		return Outcome(scope.App)
	}}
	checks := []config.HealthCheck{newCheck("errors", "{app}"), newCheck("smoke", "{tenant}")}
	names, err := ListFailingChecks(t.Context(), checker, checks, apps)
	expected := [][]string{nil, nil, {"errors"}, {"errors"}, {"errors"}, {"smoke"}}
	if diff := cmp.Diff(expected, names); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if runCount := int(checker.runCount.Load()); runCount != len(apps)+2 {
		t.Errorf("got %d runs, expected one for each app and each tenant", runCount)
	}
}

func TestTimeoutsEndRunsBeforeChange(t *testing.T) {
	var apps []TenantApp
	for index := range 200 * 19 {
		apps = append(apps, TenantApp{&config.Tenant{Name: fmt.Sprint("t", index/19)}, fmt.Sprint("app", index%19)})
	}
	checks := []config.HealthCheck{newCheck("errors", "{app}")}
	countFailing := func(checker Checker) int {
		names, err := ListFailingChecks(t.Context(), checker, checks, apps)
		if err != nil {
			t.Fatal(err)
		}
		return len(slices.Concat(names...))
	}
	unresponsive := &fakeChecker{getOutcome: func(config.CheckScope) Outcome { return OutcomeTimedOut }}
	if count := countFailing(unresponsive); count != len(apps) || unresponsive.runCount.Load() > 2*MaxConcurrentRuns {
		t.Errorf("%d apps count as failing after %d runs", count, unresponsive.runCount.Load())
	}
	withSlowTenant := &fakeChecker{getOutcome: func(scope config.CheckScope) Outcome {
		return map[bool]Outcome{true: OutcomeTimedOut, false: OutcomePassed}[scope.Tenant == "t0"]
	}}
	if count := countFailing(withSlowTenant); count != 19 {
		t.Errorf("%d apps count as failing, expected those of one tenant", count)
	}
}
