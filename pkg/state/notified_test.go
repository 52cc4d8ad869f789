package state_test

import (
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

func TestNotifiedMerge(t *testing.T) {
	t.Parallel()
	earlier := state.FormatRevisionMark(state.Revision{Number: 9, Time: time.Unix(9, 0)})
	later := state.FormatRevisionMark(state.Revision{Number: 1, Time: time.Unix(10, 0)})
	for name, test := range map[string]struct{ recorded, update, expected string }{
		"a first mark":        {"", earlier, earlier},
		"a later revision":    {earlier, later, later},
		"an earlier revision": {later, earlier, later},
		"another condition":   {"ff", "0a", "0a"},
		"its end":             {"ff", "", ""},
	} {
		merged := state.Notified{}.Merge(state.Notified{"topic": test.recorded}).
			Merge(state.Notified{"topic": test.update})
		if mark, isPresent := merged["topic"]; mark != test.expected || isPresent != (mark != "") {
			t.Errorf("%s: got %q, expected %q", name, merged, test.expected)
		}
	}
}
