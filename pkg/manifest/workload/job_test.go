package workload_test

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	optionsKey     = "argocd.argoproj.io/sync-options: "
	stampedOptions = optionsKey + `"Force=true,ServerSideApply=false"`
	optIn          = `tiersecret/rerun: "true"`
	earlierSecret  = secret + "-0123456789"
)

func newJob(annotations, secretName string) string {
	metadata := "name: a, annotations: {" + annotations + "}"
	return newObject("Job", metadata, "containers: [{name: c, env: ["+newEntry(secretName)+"]}]")
}

func TestJobRunsAgainOnlyIfItOptsIn(t *testing.T) {
	for before, after := range map[string]string{
		optIn:                                    stampedOptions + ", " + optIn,
		stampedOptions + ", " + optIn:            stampedOptions + ", " + optIn,
		optionsKey + "Force=true":                optionsKey + "Force=true",
		"helm.sh/hook: pre-upgrade":              "helm.sh/hook: pre-upgrade",
		optionsKey + `"Replace=true,Force=true"`: optionsKey + `"Replace=true,Force=true"`,
		optionsKey + "Replace=true, " + optIn:    optionsKey + `"Replace=true,Force=true", ` + optIn,
	} {
		request := newRequest(immutableSecret, newHash)
		request.JobPins = naming.JobPins{"a": {Secret: earlierSecret}}
		assertResult(t, newJob(before, earlierSecret), newJob(after, immutableSecret), request)
	}
	assertResult(t, newJob(optIn, secret), newJob(optIn, secret), newRequest(secret, newHash))
}

func TestInjectedJobKeepsItsSecret(t *testing.T) {
	otherFormat := newRequest(immutableSecret, newHash)
	otherFormat.Projection = naming.Projection{Format: naming.FormatEnv, Variables: []string{"A"}}
	for _, job := range []string{
		newJob("", earlierSecret),
		newJob(`tiersecret/rerun: "false"`, earlierSecret),
		newJob(stampedOptions, earlierSecret),
		newJob(stampedOptions, secret),
		strings.Replace(newJob("", earlierSecret), "name: SPRING_APPLICATION_JSON", "name: OWN", 1),
	} {
		assertResult(
			t,
			newMain(secret, hash)+job,
			newMain(immutableSecret, newHash)+job,
			newRequest(immutableSecret, newHash),
		)
		assertResult(t, job, job, newRequest("", ""))
	}
	assertResult(t, newJob("", earlierSecret), newJob("", earlierSecret), otherFormat)
}

func TestJobGetsItsPinOrElseTheCurrentSecret(t *testing.T) {
	request := newRequest(immutableSecret, newHash)
	assertResult(t, newJob("", secret), newJob("", immutableSecret), request)
	request.JobOrigin = workload.JobsAsPinned
	assertResult(t, newJob("", earlierSecret), newJob("", immutableSecret), request)
	request.JobPins = naming.JobPins{"a": {Secret: earlierSecret}}
	request.Projection = naming.Projection{Format: naming.FormatEnv, Variables: []string{"A"}}
	assertResult(t, newJob("", secret), newJob("", earlierSecret), request)
}

func TestChartsJobMustAllowRecreation(t *testing.T) {
	request := newRequest(immutableSecret, newHash)
	request.JobOrigin, request.IsChanged = workload.JobsFromValues, true
	assertResult(t, newJob("a: b", immutableSecret), newJob(stampedOptions+", a: b", immutableSecret), request)
}
