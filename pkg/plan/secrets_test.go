package plan_test

import (
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

func TestSecretChange(t *testing.T) {
	type outcome struct {
		action                     plan.Action
		reason                     plan.Reason
		isWritten, triggersRollout bool
	}
	unchanged := outcome{action: plan.ActionUnchanged}
	for name, testCase := range map[string]struct {
		change   func(*fixture)
		expected outcome
	}{
		"an idle run":           {func(*fixture) {}, unchanged},
		"a save without change": {saveDocument(`{ "a": 2 }`), unchanged},
		"another app's block":   {saveDocument(`{"a":2,"_perApp":{"api":{"b":1}}}`), unchanged},
		"a new value":           {saveDocument(`{"a":3}`), outcome{plan.ActionCreate, "", true, true}},
		"a retained value":      {saveDocument(`{"a":1}`), outcome{plan.ActionUpdate, "", true, true}},
		"no config": {
			func(f *fixture) { f.save(`{"_perApp":{"api":{"a":2}}}`); f.lift(operation.GuardRemovals) },
			outcome{action: plan.ActionNoConfig},
		},
		"a deleted Secret": {
			func(f *fixture) { delete(f.secrets, f.delivered["web"].Secret) }, outcome{plan.ActionCreate, "", true, false},
		},
		"a terminating Secret": {func(f *fixture) { f.getWebSecret().Terminating = true }, unchanged},
		"a new label": {
			func(f *fixture) { f.tenant.SecretLabels = map[string]string{"team": "a"} },
			outcome{plan.ActionUpdate, plan.ReasonMetadata, true, false},
		},
		"a first delivery": {
			func(f *fixture) { f.delivery.FirstDeliveries = map[string]bool{"web": true} },
			outcome{plan.ActionUpdate, plan.ReasonReservation, true, false},
		},
		"the delivery knows that nothing rolls out": {
			func(f *fixture) { f.save(`{"a":3}`); f.delivery.Rollouts = map[string]bool{"web": false} },
			outcome{plan.ActionCreate, "", true, false},
		},
		"prune": {
			func(f *fixture) { f.save(`{"a":3}`); f.operation.Kind = operation.Prune },
			outcome{action: plan.ActionCreate},
		},
	} {
		f := newSyncedFixture(t, `{"a":1}`, `{"a":2}`)
		testCase.change(f)
		computed, _ := f.applyPlan(t)
		web := computed.Secrets[1]
		if actual := (outcome{web.Action, web.Reason, web.Write != nil, web.TriggersRollout}); actual != testCase.expected {
			t.Errorf("%s: got %+v, expected %+v", name, actual, testCase.expected)
		}
	}
}

func TestOnlyLimitsSecretsAndKeepsOtherApps(t *testing.T) {
	f := newSyncedFixture(t, `{"a":1}`)
	f.save(`{"a":2}`)
	f.operation.Only = []string{"web"}
	computed, _ := f.applyPlan(t)
	if apps := computed.ListRollingApps(); !slices.Equal(apps, []string{"web"}) || len(computed.Secrets) != 1 {
		t.Errorf("got %+v, expected only web", computed.Secrets)
	}
	if recorded := f.state.Revisions.GetLatest().Apps; !recorded.Equal(f.delivered) {
		t.Errorf("the revision has %v, expected %v", recorded, f.delivered)
	}
}
