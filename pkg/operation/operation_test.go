package operation

import (
	"slices"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

func TestKindPredicates(t *testing.T) {
	kinds := []Kind{
		Apply,
		Sync,
		Heal,
		Prune,
		Stamp,
		Render,
		Inspect,
		Rollback,
		Restore,
		Offboard,
		Resume,
		RecordVerdict,
		"",
	}
	for name, testCase := range map[string]struct {
		predicate func(Kind) bool
		expected  []Kind
	}{
		"FollowsSources":         {Kind.FollowsSources, []Kind{Apply, Sync, Heal, Prune, Stamp, Render, Inspect}},
		"WritesSecrets":          {Kind.WritesSecrets, []Kind{Apply, Sync, Heal, Rollback, Restore}},
		"Prunes":                 {Kind.Prunes, []Kind{Sync, Prune, Offboard}},
		"RequiresCurrentSecrets": {Kind.RequiresCurrentSecrets, []Kind{Stamp, Render}},
		"UpdatesOnlyState":       {Kind.UpdatesOnlyState, []Kind{Resume, RecordVerdict}},
	} {
		for _, kind := range kinds {
			if actual := testCase.predicate(kind); actual != slices.Contains(testCase.expected, kind) {
				t.Errorf("%s returned %t for %q", name, actual, kind)
			}
		}
	}
}

func TestPreviewIsNotADryRun(t *testing.T) {
	for mode, expected := range map[Mode]struct{ isDryRun, isPreview bool }{
		ModeApply: {}, ModeDryRun: {isDryRun: true}, ModeServerDryRun: {isDryRun: true}, ModePreview: {isPreview: true},
	} {
		if mode.IsDryRun() != expected.isDryRun || (Operation{Mode: mode}).IsPreview() != expected.isPreview {
			t.Errorf("mode %d: expected %+v", mode, expected)
		}
	}
}

func TestLiftsAcceptsAnyOfTheGuards(t *testing.T) {
	op := Operation{LiftedGuards: []Guard{GuardEmpty}}
	for _, guard := range ListGuards() {
		if op.Lifts(guard) != (guard == GuardEmpty) || !op.Lifts(guard, GuardEmpty) {
			t.Errorf("%s: got %t alone and %t with %s", guard, op.Lifts(guard), op.Lifts(guard, GuardEmpty), GuardEmpty)
		}
	}
}

func TestSelectsDistinguishesNilFromEmpty(t *testing.T) {
	for _, testCase := range []struct {
		only     []string
		expected bool
	}{{nil, true}, {[]string{}, false}, {[]string{"api"}, false}, {[]string{"api", "web"}, true}} {
		if actual := (Operation{Only: testCase.only}).Selects("web"); actual != testCase.expected {
			t.Errorf("%#v: got %t", testCase.only, actual)
		}
	}
}

func TestFormatCommandAppendsHintFlags(t *testing.T) {
	for flags, expected := range map[string]string{"": "kubectl tiersecret resume a", "-n b": "kubectl tiersecret resume a -n b"} {
		if actual := (Operation{HintFlags: flags}).FormatCommand("resume", "a"); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestValidateOnlySuggestsTheNearestApp(t *testing.T) {
	knownApps := []string{"worker", "api", "worker"}
	if err := (Operation{Only: []string{"api", "worker"}}).ValidateOnly(knownApps); err != nil {
		t.Error(err)
	}
	err := Operation{Only: []string{"api", "wroker"}}.ValidateOnly(knownApps)
	if err == nil || !strings.Contains(err.Error(), `"wroker"`) || !strings.Contains(usererror.GetHint(err), "worker") {
		t.Errorf("got %v", err)
	}
}
