package inspect

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func TestComputeLiveness(t *testing.T) {
	t.Parallel()
	var revisions state.Revisions
	addRevision := func(hash string, reverts []int, keys ...document.Key) {
		var changes []state.Change
		for _, key := range keys {
			changes = append(changes, state.Change{Key: key})
		}
		revision := state.Revision{Number: len(revisions) + 1, Parent: len(revisions), Cause: state.CauseEdit}
		revision.Apps, revision.Reverts = state.Injections{"web": {Hash: hash}}, reverts
		revision.Changes = state.GroupByApp(map[string][]state.Change{"web": changes})
		if reverts != nil {
			revision.Cause = state.CauseRollback
		}
		revisions = append(revisions, revision)
	}
	addRevision("h1", nil)
	addRevision("h2", nil, "url")
	addRevision("h3", nil, "url", "pool")
	addRevision("h4", nil, "pool")
	addRevision("h3", []int{4}, "pool")
	addRevision("h6", nil, "mail", "size")
	addRevision("h7", []int{6}, "mail")

	for name, test := range map[string]struct {
		number   int
		hashes   []string
		expected Liveness
	}{
		"the running revision":             {2, []string{"h2"}, LivenessYes},
		"the first revision":               {1, []string{"h2"}, LivenessYes},
		"not rolled out yet":               {4, []string{"h2"}, LivenessNo},
		"during its rollout":               {2, []string{"h1", "h2"}, LivenessPartly},
		"its key was edited again":         {2, []string{"h4"}, LivenessReplaced},
		"one of its keys was edited again": {3, []string{"h4"}, LivenessYes},
		"rolled back":                      {4, []string{"h3"}, LivenessNo},
		"its rollback has not rolled out":  {4, []string{"h4"}, LivenessYes},
		"one of its keys was rolled back":  {6, []string{"h7"}, LivenessYes},
		"no ready pod":                     {2, nil, LivenessUnknown},
		"an unrecorded hash":               {2, []string{"other"}, LivenessUnknown},
	} {
		actual := runningHashes{"web": test.hashes}.computeLiveness(revisions, test.number, []string{"web"})
		if actual != test.expected {
			t.Errorf("%s: got %s, expected %s", name, actual, test.expected)
		}
	}
}
