package state_test

import (
	"slices"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func newHold(keysByApp map[string][]document.Key) state.Hold {
	heldByApp := map[string][]state.HeldKey{}
	for app, keys := range keysByApp {
		for _, key := range keys {
			heldByApp[app] = append(heldByApp[app], state.HeldKey{Key: key})
		}
	}
	return state.Hold{Cause: state.CauseRollback, Keys: state.GroupByApp(heldByApp)}
}

// Digests are stored, so a change of the algorithm would end every hold.
func TestDigestIsPinned(t *testing.T) {
	// printf 'db.url\0"x"' | openssl dgst -sha256 -hmac salt
	const expected = "63f75b6e45cbd091967e505f2850503f"
	value := parseValue(`{"db":{"url":"x"}}`)
	if actual := (state.Hold{Salt: "salt"}).ComputeDigest("db.url", value); actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
	if (state.Hold{Salt: "other"}).ComputeDigest("db.url", value) == expected {
		t.Error("the digest does not depend on Salt")
	}
}

func TestRejectsComparesOnlyTheHeldKey(t *testing.T) {
	for name, testCase := range map[string]struct {
		rejected, desired string
		expected          bool
	}{
		"the same content":       {`{"a":{"b":1}}`, `{"a":{"b":1}}`, true},
		"an edited sibling":      {`{"a":{"b":1,"c":1}}`, `{"a":{"c":2,"b":1}}`, true},
		"another value":          {`{"a":{"b":1}}`, `{"a":{"b":2}}`, false},
		"another type":           {`{"a":{"b":1}}`, `{"a":{"b":"1"}}`, false},
		"a removed key":          {`{"a":{"b":1}}`, `{"a":{"c":1}}`, false},
		"a rejected removal":     {`{"a":{"c":1}}`, `{"d":1}`, true},
		"null after a removal":   {`{"a":{"c":1}}`, `{"a":{"b":null}}`, false},
		"a scalar as the parent": {`{"a":{"c":1}}`, `{"a":1}`, false},
	} {
		hold := state.Hold{Salt: "salt"}
		held := state.HeldKey{Key: "a.b", Digest: hold.ComputeDigest("a.b", parseValue(testCase.rejected))}
		if actual := hold.Rejects(held, parseValue(testCase.desired)); actual != testCase.expected {
			t.Errorf("%s: got %t, expected %t", name, actual, testCase.expected)
		}
	}
}

func TestRemoveDropsHoldsWithoutKeys(t *testing.T) {
	holds := state.Holds{
		newHold(map[string][]document.Key{"api": {"a", "b"}, "web": {"a", "b"}}),
		newHold(map[string][]document.Key{"web": {"c"}}),
		{Scope: &state.HoldScope{}},
	}
	remaining := holds.Remove(func(_ state.Hold, app string, held state.HeldKey) bool {
		return app == "web" && held.Key != "b"
	})
	expected := state.Holds{newHold(map[string][]document.Key{"api": {"a", "b"}, "web": {"b"}}), holds[2]}
	if !remaining.Equal(expected) || remaining.Equal(holds[:2]) {
		t.Errorf("got %+v, expected %+v", remaining, expected)
	}
	if keys := holds.ListKeys("web"); !slices.Equal(keys, []document.Key{"a", "b", "c"}) {
		t.Errorf("Remove modified its receiver, which now has the keys %q", keys)
	}
}

func TestFindRejectingIgnoresRestore(t *testing.T) {
	holds := state.Holds{
		{Cause: state.CauseRestore, Versions: source.Versions{newVersion("platform", "p2")}},
		{
			Cause:           state.CauseRevert,
			Versions:        source.Versions{newVersion("platform", "p3"), newVersion("own", "p4")},
			EarlierVersions: source.Versions{newVersion("platform", "p1")},
		},
	}
	for id, expected := range map[string]bool{"p1": false, "p2": false, "p3": true, "p4": false} {
		if _, actual := holds.FindRejecting(newVersion("platform", id)); actual != expected {
			t.Errorf("%s: got %t, expected %t", id, actual, expected)
		}
	}
}
