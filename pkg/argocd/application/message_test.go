package application

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
)

func newValues() []payload.Payload {
	return []payload.Payload{{JSON: sensitive.New([]byte(`{"password":"CANARY-1234"}`))}}
}

func TestSanitizeMessage(t *testing.T) {
	for name, testCase := range map[string]struct{ message, expected string }{
		"white space":  {" a\n\tb ", "a b"},
		"a value":      {`webhook denied "CANARY-1234"`, `webhook denied "[redacted]"`},
		"a URL's user": {"cannot fetch https://user:token@example.com/a", "cannot fetch https://example.com/a"},
		"an RPC error": {"rpc error: code = Unknown desc = failed", "failed"},
		"a long text":  {strings.Repeat("서", 500) + " cause", "..." + strings.Repeat("서", 394) + " cause"},
	} {
		if actual := sanitizeMessage(testCase.message, newValues()); actual != testCase.expected {
			t.Errorf("%s: got %.60q, expected %.60q", name, actual, testCase.expected)
		}
	}
}

func TestSanitizeMessageRedactsAValueAtTheLengthLimit(t *testing.T) {
	message := "CANARY-1234 " + strings.Repeat("x", maxMessageLength-len("1234 "))
	if strings.Contains(sanitizeMessage(message, newValues()), "1234") {
		t.Error("the truncated message starts with the end of the value")
	}
}
