package resolve_test

import (
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// buildFleet runs the steps of each of two tenants, "a" and "b", and returns their revisions.
func buildFleet(t *testing.T, steps [2]step) map[string]state.Revisions {
	t.Helper()
	fleet := map[string]state.Revisions{}
	for index, name := range []string{"a", "b"} {
		f := newFixture()
		if err := join(deliverInitialLeaves(), steps[index])(f); err != nil {
			t.Fatal(err)
		}
		recorded, _ := f.readState()
		fleet[name] = recorded.Revisions
	}
	return fleet
}

func TestSelectFleetChange(t *testing.T) {
	sharedChange, ownChange := deliver(shared, "log.level=bad"), deliver(own, "mail.from=bob")
	for name, testCase := range map[string]struct {
		steps [2]step
		// expectedHint is empty if the shared change is selected.
		expectedHint string
	}{
		"every tenant has it":          {[2]step{sharedChange, join(ownChange, sharedChange)}, ""},
		"one has rolled it back":       {[2]step{sharedChange, join(sharedChange, rollBack())}, ""},
		"it reached only one":          {[2]step{sharedChange, ownChange}, "--tier " + shared + " (version shared-2, in 1 of 2"},
		"one has a later edit":         {[2]step{sharedChange, join(sharedChange, ownChange)}, "in 2 of 2 tenants"},
		"one has a later version":      {[2]step{sharedChange, join(sharedChange, deliver(shared, "a=1"))}, "shared-3, in 1 of 2"},
		"no shared source has changed": {[2]step{ownChange, ownChange}, "none has a recorded change"},
	} {
		t.Run(name, func(t *testing.T) {
			version, err := resolve.SelectFleetChange(buildFleet(t, testCase.steps), []string{shared})
			if testCase.expectedHint == "" {
				if err != nil || version.ID != formatVersionID(shared, 2) {
					t.Errorf("got %+v and %v, expected the second version", version, err)
				}
			} else if err := requireTexts(usererror.GetHint(err), []string{testCase.expectedHint}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestFindLatestChangeListsReceivingTenants(t *testing.T) {
	sharedChange := deliver(shared, "log.level=bad")
	for name, testCase := range map[string]struct {
		stepOfB  step
		expected []string
	}{
		"received":                     {sharedChange, []string{"a", "b"}},
		"received before a later edit": {join(sharedChange, deliver(own, "a=1")), []string{"a", "b"}},
		"not received":                 {deliver(own, "a=1"), []string{"a"}},
		"overridden": {
			join(deliver(own, "log.level=warn"), save(shared, "log.level=bad"), deliver(own, "a=1")), []string{"a"},
		},
	} {
		fleet := buildFleet(t, [2]step{sharedChange, testCase.stepOfB})
		if actual := resolve.FindLatestChange(fleet, shared).Tenants; !slices.Equal(actual, testCase.expected) {
			t.Errorf("%s: got %q, expected %q", name, actual, testCase.expected)
		}
	}
}

func TestSelectTierChangeRejectsSourceWithoutChange(t *testing.T) {
	fleet := buildFleet(t, [2]step{deliver(own, "a=1"), sync()})
	for name, expectedTexts := range map[string][]string{
		"aws-sm://shaerd": {"is not a source", shared},
		shared:            {"no recorded revision has a change"},
	} {
		_, err := resolve.SelectTierChange(fleet, []string{shared, own, rds}, name)
		if err == nil {
			t.Errorf("%s: got no error", name)
		} else if err := requireTexts(err.Error()+usererror.GetHint(err), expectedTexts); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
