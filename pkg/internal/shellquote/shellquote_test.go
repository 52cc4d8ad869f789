package shellquote_test

import (
	"os/exec"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/shellquote"
)

func TestQuoteRoundTripsThroughShell(t *testing.T) {
	for _, text := range []string{"plain", "", "a b", "it's", `a$(false)b`, "a\nb", "aws-sm://x?version=1&role=r", "a*b"} {
		output, err := exec.CommandContext(t.Context(), "sh", "-c", "printf '[%s]' "+shellquote.Quote(text)).Output()
		if err != nil || string(output) != "["+text+"]" {
			t.Errorf("%q was parsed as %q: %v", text, output, err)
		}
	}
}
