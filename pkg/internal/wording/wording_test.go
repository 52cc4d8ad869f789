package wording_test

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/wording"
)

func TestFormatList(t *testing.T) {
	for names, expected := range map[string]string{
		"":              "",
		"a":             "a",
		"a b c d e":     "a, b, c, d, e",
		"a b c d e f":   "a, b, c, d, e, 1 more",
		"a b c d e f g": "a, b, c, d, e, 2 more",
	} {
		if actual := wording.FormatList(strings.Fields(names)); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
