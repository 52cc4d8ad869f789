package application

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/status"
)

func TestSummarize(t *testing.T) {
	newCondition := func(kind, message, hour string) string {
		return `"status":{"reconciledAt":"2027-01-04T` + hour + `:00:00Z",` +
			`"conditions":[{"type":"` + kind + `","message":"` + message + `"}]}`
	}
	newOperation := func(phase, message, hour string) string {
		return `"status":{"operationState":{"phase":"` + phase + `","message":"` + message + `",` +
			`"finishedAt":"2027-01-04T` + hour + `:00:00Z"}}`
	}
	newRecoverable := func(failure string) status.Application {
		return status.Application{Failure: failure, MayRecover: true}
	}
	for members, expected := range map[string]status.Application{
		newCondition("OrphanedResourceWarning", "m", "10"):     {},
		newCondition("InvalidSpecError", "m", "10"):            {Failure: "failed to render: m"},
		newCondition("ComparisonError", "m", "10"):             newRecoverable("failed to render: m"),
		newCondition("ComparisonError", "helm template", "10"): {Failure: "failed to render: helm template"},
		newCondition("ComparisonError", "helm template", "08"): newRecoverable("failed to render: helm template"),
		newOperation("Succeeded", "m", "10"):                   {},
		newOperation("Failed", "m", "10"):                      {Failure: "failed to sync: m"},
		newOperation("Failed", "m", "08"):                      newRecoverable("failed to sync: m"),
		newOperation("Failed", "Operation terminated", "10"):   newRecoverable("failed to sync: Operation terminated"),
		newOperation("Running", "m", "10") + `,"operation":{}`: newRecoverable("failed to sync: m"),
	} {
		input := summaryInput{
			application: parseApplication(t, automated+","+members),
			since:       time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC),
		}
		if actual := input.summarize(func(message string) string { return message }); actual != expected {
			t.Errorf("%s: got %+v, expected %+v", members, actual, expected)
		}
	}
}

func TestDescribeReadsValuesOnlyToRedact(t *testing.T) {
	const failed = `"conditions":[{"type":"ComparisonError","message":"bad CANARY-1234"}]`
	for name, testCase := range map[string]struct {
		status, expected string
		listErr          error
	}{
		"no message":      {"", "", nil},
		"a message":       {failed, "failed to render: bad [redacted]", nil},
		"a failed lookup": {failed, "failed to render", errors.New("forbidden")},
	} {
		client := newClient(t, func(*http.Request) (int, string) {
			return http.StatusOK, `{"metadata":{"name":"web"},"status":{` + testCase.status + `}}`
		})
		wasCalled := false
		listValues := func(context.Context) ([]payload.Payload, error) {
			wasCalled = true
			return newValues(), testCase.listErr
		}
		actual, err := client.Describe(t.Context(), "web", time.Time{}, listValues)
		if actual.Failure != testCase.expected || err != nil || wasCalled != (testCase.status != "") {
			t.Errorf("%s: got %+v and %v; listValues was called: %t", name, actual, err, wasCalled)
		}
	}
}

func TestDescribeFindsOnlyTheTenantsApplication(t *testing.T) {
	client := newClient(t, func(r *http.Request) (int, string) {
		switch strings.TrimPrefix(r.URL.Path, "/apis/argoproj.io/v1alpha1/namespaces/") {
		case "argocd/applications/web", "apps/applications/api":
			return http.StatusOK, `{"metadata":{"name":"found"},"spec":{"destination":{"namespace":"t"}}}`
		case "argocd/applications/other":
			return http.StatusOK, `{"metadata":{"name":"found"},"spec":{"destination":{"namespace":"other"}}}`
		default:
			return http.StatusNotFound, ""
		}
	})
	for name, expected := range map[string]string{"web": "found", "apps_api": "found", "api": "", "other": ""} {
		actual, err := client.Describe(t.Context(), name, time.Time{}, nil)
		if actual.Name != expected || err != nil {
			t.Errorf("%s: got %+v and %v, expected the name %q", name, actual, err, expected)
		}
	}
}

func TestDescribeRollingSync(t *testing.T) {
	const forbidden = "forbidden"
	for name, testCase := range map[string]struct {
		strategy, initiator             string
		usesPlugin, isManual, isBlocked bool
	}{
		"the plugin":                {strategy: "RollingSync", usesPlugin: true, isBlocked: true},
		"Git delivery":              {strategy: "RollingSync"},
		"another strategy":          {strategy: "AllAtOnce", initiator: applicationSetUser, isManual: true},
		"unreadable, and its sync":  {strategy: forbidden, initiator: applicationSetUser, usesPlugin: true, isBlocked: true},
		"unreadable, a user's sync": {strategy: forbidden, initiator: "admin", usesPlugin: true, isManual: true},
	} {
		client := newClient(t, func(r *http.Request) (int, string) {
			switch {
			case !strings.HasSuffix(r.URL.Path, "/applicationsets/fleet"):
				return http.StatusOK, `{"metadata":{"name":"web","ownerReferences":[{"kind":"ApplicationSet","name":"fleet"}]},
					"status":{"operationState":{"operation":{"initiatedBy":{"username":"` + testCase.initiator + `"}}}}}`
			case testCase.strategy == forbidden:
				return http.StatusForbidden, ""
			default:
				return http.StatusOK, `{"spec":{"strategy":{"type":"` + testCase.strategy + `"}}}`
			}
		})
		if testCase.usesPlugin {
			client.Tenant.ArgoCD = &config.ArgoCD{Namespace: "argocd"}
		}
		actual, err := client.Describe(t.Context(), "web", time.Time{}, nil)
		isBlocked := strings.Contains(actual.Blocker, "RollingSync of ApplicationSet fleet")
		if actual.IsManual != testCase.isManual || isBlocked != testCase.isBlocked || err != nil {
			t.Errorf("%s: got %+v and %v", name, actual, err)
		}
	}
}
