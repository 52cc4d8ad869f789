package plan_test

import (
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// The app's Secret was written now, from the versions p1 and t1.
func TestOnlyCrashingDoesNotUndoPinnedRun(t *testing.T) {
	before, after := now.Add(-time.Hour), now.Add(time.Hour)
	newVersion := func(id string, createdAt time.Time) source.Version {
		return source.Version{ID: id, CreatedAt: createdAt}
	}
	for name, testCase := range map[string]struct {
		shared, own   source.Version
		isPinned      bool
		expectedWrite bool
	}{
		"a fix":                                  {newVersion("p1", before), newVersion("t3", after), true, true},
		"a pinned run":                           {newVersion("p1", before), newVersion("t2", before), true, false},
		"a pinned run, then another tier's save": {newVersion("p2", after), newVersion("t2", before), true, false},
		"no new version":                         {newVersion("p1", before), newVersion("t1", before), true, false},
		"an earlier version becomes current":     {newVersion("p1", before), newVersion("t0", before), false, true},
	} {
		f := newSyncedFixture(t, `{"a":1}`)
		f.getWebSecret().Versions, f.state.Revisions[0].IsPinned = []string{"p1", "t1"}, testCase.isPinned
		resolution := resolve.Resolution{
			Values: map[string]document.Value{
				"web": document.NewValue(payload.Payload{JSON: sensitive.New([]byte(`{"a":2}`))}),
			},
			Baseline: f.state.State,
			Config:   f.state.Config,
		}
		resolution.Revision.Sources = source.Versions{testCase.shared, testCase.own}
		_, _, err := snapshot.Evaluate(f.buildSnapshot(), func(reader *snapshot.Reader) (plan.Plan, error) {
			in := plan.Input{
				Snapshot:   reader,
				Operation:  operation.Operation{Kind: operation.Heal},
				Resolution: resolution,
			}
			draft, err := plan.Prepare(in)
			if err != nil {
				return plan.Plan{}, err
			}
			computed, err := plan.Compute(in, draft, nil)
			isWritten, isDelivered := computed.HasChanges(), len(draft.Specs) > 0
			if isWritten != testCase.expectedWrite || isDelivered != testCase.expectedWrite {
				t.Errorf("%s: got %+v and the specs %+v", name, computed.Secrets, draft.Specs)
			}
			return computed, err
		})
		assertError(t, err, "")
	}
}
