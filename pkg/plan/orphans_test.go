package plan_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
)

// findOrphan returns the zero Orphan if the plan has none with the name.
func findOrphan(computed plan.Plan, name string) plan.Orphan {
	index := slices.IndexFunc(computed.Orphans, func(orphan plan.Orphan) bool { return orphan.Secret == name })
	if index < 0 {
		return plan.Orphan{}
	}
	return computed.Orphans[index]
}

// Each case plans the oldest of web's three Secrets, with keepRevisions 3.
func TestOrphan(t *testing.T) {
	previewRemoval := func(f *fixture) { f.tenant.Apps, f.operation.Mode = []string{"api"}, operation.ModePreview }
	for name, testCase := range map[string]struct {
		change         func(f *fixture, oldestName string)
		expectedDelete bool
		expectedReason string
	}{
		"it is retained":       {func(*fixture, string) {}, false, "one of its app's last 3 values"},
		"a fourth value":       {func(f *fixture, _ string) { f.save(`{"a":4}`) }, true, ""},
		"apply":                {func(f *fixture, _ string) { f.save(`{"a":4}`); f.operation.Kind = operation.Apply }, false, ""},
		"another app's sync":   {func(f *fixture, _ string) { f.save(`{"a":4}`); f.operation.Only = []string{"api"} }, false, ""},
		"its app has left":     {func(f *fixture, _ string) { f.tenant.Apps = []string{"api"} }, true, ""},
		"a preview of that":    {func(f *fixture, _ string) { previewRemoval(f) }, true, ""},
		"the tenant offboards": {func(f *fixture, _ string) { f.tenant.Apps, f.operation.Kind = nil, operation.Offboard }, true, ""},
		"a workload uses it": {
			func(f *fixture, name string) {
				previewRemoval(f)
				f.references[name] = snapshot.Reference{User: "Job seed"}
			},
			false, "used by Job seed",
		},
		"it has another data key": {
			func(f *fixture, name string) { f.save(`{"a":4}`); f.secrets[name].OtherKeys = []string{"note"} },
			false, "holds other data keys",
		},
	} {
		f := newSyncedFixture(t, `{"a":1}`, `{"a":2}`, `{"a":3}`)
		oldestName := f.state.Revisions[0].Apps["web"].Secret
		f.secrets[oldestName].Precondition.ResourceVersion = "7"
		testCase.change(f, oldestName)
		computed, _ := f.applyPlan(t)
		orphan := findOrphan(computed, oldestName)
		if orphan.Delete != testCase.expectedDelete || orphan.KeepReason != testCase.expectedReason {
			t.Errorf("%s: got %+v", name, orphan)
		}
		if orphan.Delete && orphan.Precondition.ResourceVersion != "7" {
			t.Errorf("%s: got the precondition %+v, expected the resourceVersion 7", name, orphan.Precondition)
		}
	}
}

func TestSecretsOfReviewBranchesAreKept(t *testing.T) {
	f := newSyncedFixture(t, `{"a":0}`)
	f.save(`{"a":1}`)
	for _, f.delivery.Branch = range []string{"pr1", "pr2"} {
		f.applyPlan(t)
	}
	proposedName := f.state.Revisions.GetLatest().Apps["web"].Secret
	for number := range 6 {
		f.save(fmt.Sprintf(`{"b":%d}`, number))
		f.applyPlan(t)
	}
	computed, _ := f.applyPlan(t)
	if orphan := findOrphan(computed, proposedName); orphan.KeepReason != "proposed in branch pr1" {
		t.Errorf("got %+v, expected it to be kept for pr1", orphan)
	}
	if f.getWebSecret() == nil {
		t.Error("the Secret that a rollback would return to was deleted")
	}
}
