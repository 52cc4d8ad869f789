package inspect

import (
	"encoding/json/v2"
	"strings"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

func newReaderWithValue() *statusReader {
	value := document.Value{JSON: sensitive.New([]byte(`{"password":"CANARY-1234"}`))}
	return &statusReader{values: map[string]document.Value{"web": value}}
}

func TestSanitizeMessage(t *testing.T) {
	for name, testCase := range map[string]struct{ message, expected string }{
		"white space":  {" a\n\tb ", "a b"},
		"a value":      {`webhook denied "CANARY-1234"`, `webhook denied "[redacted]"`},
		"a URL's user": {"cannot fetch https://user:token@example.com/a", "cannot fetch https://example.com/a"},
		"an RPC error": {"rpc error: code = Unknown desc = failed", "failed"},
		"a long text":  {strings.Repeat("서", 500) + " cause", "..." + strings.Repeat("서", 394) + " cause"},
	} {
		if actual := newReaderWithValue().sanitizeMessage(testCase.message); actual != testCase.expected {
			t.Errorf("%s: got %.60q, expected %.60q", name, actual, testCase.expected)
		}
	}
}

func TestSanitizeMessageRedactsAValueAtTheLengthLimit(t *testing.T) {
	message := "CANARY-1234 " + strings.Repeat("x", maxMessageLength-len("1234 "))
	if strings.Contains(newReaderWithValue().sanitizeMessage(message), "1234") {
		t.Error("the truncated message starts with the end of the value")
	}
}

func TestSummarizeApplication(t *testing.T) {
	reader := statusReader{start: time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)}
	newCondition := func(kind, message string) string {
		return `"status":{"conditions":[{"type":"` + kind + `","message":"` + message + `"}]}`
	}
	newOperation := func(phase, hour string) string {
		return `"status":{"operationState":{"phase":"` + phase + `","message":"m","finishedAt":"2027-01-04T` + hour + `:00:00Z"}}`
	}
	for members, expected := range map[string]status.Application{
		newCondition("OrphanedResourceWarning", "m"):      {},
		newCondition("ComparisonError", "m"):              {Failure: "failed to render: m"},
		newCondition("ComparisonError", "timeout"):        {Failure: "failed to render: timeout", MayRecover: true},
		newOperation("Succeeded", "10"):                   {},
		newOperation("Failed", "10"):                      {Failure: "failed to sync: m"},
		newOperation("Failed", "08"):                      {Failure: "failed to sync: m", MayRecover: true},
		newOperation("Running", "10") + `,"operation":{}`: {Failure: "failed to sync: m", MayRecover: true},
	} {
		var application cluster.Application
		err := json.Unmarshal([]byte(`{"spec":{"syncPolicy":{"automated":{}}},`+members+`}`), &application)
		if actual := reader.summarizeApplication(application); actual != expected || err != nil {
			t.Errorf("%s: got %+v and %v, expected %+v", members, actual, err, expected)
		}
	}
}
