package inspect

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func newTier(name, id string) snapshot.Tier {
	ref := source.Ref{Kind: source.SecretsManager, Name: name}
	content := source.NewContent(source.Version{Source: source.Identity{URL: ref.String()}, ID: id}, []byte("{}"))
	return snapshot.NewTier(config.Tier{Ref: ref}, snapshot.NewContent(ref, content))
}

func TestListTierVersionsInterleavesSources(t *testing.T) {
	own, platform := newTier("own", "t2"), newTier("platform", "p2")
	newEntry := func(id string, second int64) source.HistoryEntry {
		return source.HistoryEntry{ID: id, CreatedAt: time.Unix(second, 0)}
	}
	s := &snapshot.Snapshot{Details: snapshot.Details{
		Tiers: snapshot.Tiers{platform, own, platform},
		Histories: map[source.Ref][]source.HistoryEntry{
			platform.Config.Ref: {newEntry("p2", 3), newEntry("p1", 1)},
			own.Config.Ref:      {newEntry("t2", 4), newEntry("t1", 2)},
		},
	}}
	expected := []tierVersion{
		{
			newEntry("t2", 4),
			1,
			"t1",
		},
		{newEntry("p2", 3), 0, "p1"},
		{newEntry("t1", 2), 1, ""},
		{newEntry("p1", 1), 0, ""},
	}
	actual, request, err := snapshot.Evaluate(s, listTierVersions)
	if !reflect.DeepEqual(actual, expected) || request != nil || err != nil {
		t.Errorf("got %+v, the request %+v and %v", actual, request, err)
	}
}

func TestFindLiveVersions(t *testing.T) {
	newInjections := func(api, web string) state.Injections {
		return state.Injections{"api": {Secret: "s", Hash: api}, "web": {Secret: "s", Hash: web}}
	}
	newRevision := func(id, hash string, cause state.Cause) state.Revision {
		return state.Revision{
			Cause: cause, Sources: source.Versions{newTier("own", id).Version}, Apps: newInjections(hash, hash),
		}
	}
	resolution := resolve.Resolution{
		Tiers:  snapshot.Tiers{newTier("own", "v3")},
		Values: map[string]document.Value{"api": {Hash: "h3"}, "web": {Hash: "h3"}},
	}
	resolution.Baseline.Revisions = state.Revisions{
		newRevision("v1", "h1", state.CauseUpdate),
		newRevision("v2", "h2", state.CauseUpdate),
		newRevision("v2", "h1", state.CauseRevert),
	}
	for name, testCase := range map[string]struct {
		delivered    state.Injections
		expected     []string
		warningCount int
	}{
		"the current values":  {newInjections("h3", "h3"), []string{"v3"}, 0},
		"an earlier revision": {newInjections("h2", "h2"), []string{"v2"}, 0},
		"a revert":            {newInjections("h1", "h1"), []string{"v1"}, 0},
		"several revisions":   {newInjections("h1", "h2"), nil, 1},
	} {
		s := &snapshot.Snapshot{Apps: []string{"api", "web"}}
		s.Details.Deliveries = []snapshot.Delivery{{Injections: testCase.delivered}}
		var result Result
		var actual []string
		for _, version := range findLiveVersions(s, resolution, &result) {
			actual = append(actual, version.ID)
		}
		if !slices.Equal(actual, testCase.expected) || len(result.Warnings) != testCase.warningCount {
			t.Errorf("%s: got %q and the warnings %q, expected %q", name, actual, result.Warnings, testCase.expected)
		}
	}
}
