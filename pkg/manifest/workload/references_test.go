package workload_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const immutableSecret = secret + "-cdcdcdcdcd"

func assertResult(t *testing.T, before, expected string, requests ...workload.Request) {
	t.Helper()
	actual, err := applyRequests(before, requests...)
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	if _, edits, err := planEdits(actual, requests...); err != nil || len(edits) > 0 {
		t.Errorf("second run: %d edits, %v", len(edits), err)
	}
}

func newRequest(secret, hash string) workload.Request {
	return workload.Request{InjectionSpec: newSpec(secret, hash)}
}

func newMain(secret, hash string) string { return withHash(withEnv(newEntry(secret)), hash) }

func TestEveryReferenceFollowsTheSecretName(t *testing.T) {
	for name, pod := range map[string]string{
		"envFrom":        "containers: [{name: c, envFrom: [{secretRef: {name: other}}, {secretRef: {name: NAME}}]}]",
		"other variable": "containers: [{name: c, env: [{name: JSON, valueFrom: {secretKeyRef: {name: NAME, key: k}}}]}]",
		"init container": "containers: [{name: c}], initContainers: [{name: i, envFrom: [{secretRef: {name: NAME}}]}]",
		"volume":         "containers: [{name: c}], volumes: [{name: v, secret: {secretName: NAME}}]",
		"projected":      "containers: [{name: c}], volumes: [{name: v, projected: {sources: [{secret: {name: NAME}}]}}]",
	} {
		t.Run(name, func(t *testing.T) {
			newWorker := func(secret string) string {
				return newObject("Deployment", "name: worker", strings.ReplaceAll(pod, "NAME", secret))
			}
			before := newMain(secret, hash) + newWorker(secret)
			assertResult(t, before, before, newRequest(secret, hash))
			assertResult(
				t, before, newMain(secret, newHash)+withHash(newWorker(secret), newHash), newRequest(secret, newHash),
			)
			after := newMain(immutableSecret, newHash) + withHash(newWorker(immutableSecret), newHash)
			assertResult(t, before, after, newRequest(immutableSecret, newHash))
			assertResult(t, after, newDeployment("name: web")+newWorker(immutableSecret), newRequest("", ""))
		})
	}
}

func TestReferencesWithoutHash(t *testing.T) {
	const pod = "containers: [{name: c, image: i, envFrom: [{secretRef: {name: " + secret + "}}]}]"
	for name, test := range map[string]struct {
		manifest  string
		isUpdated bool
	}{
		"opted out":       {newObject("Deployment", `name: a, annotations: {tiersecret/inject: "false"}`, pod), true},
		"hook Job":        {newObject("Job", "name: a, annotations: {argocd.argoproj.io/hook: PreSync}", pod), true},
		"unknown kind":    {newObject("AnalysisTemplate", "name: a", pod), true},
		"other namespace": {newObject("Deployment", "name: a, namespace: other", pod), false},
	} {
		t.Run(name, func(t *testing.T) {
			expected := test.manifest
			if test.isUpdated {
				expected = strings.ReplaceAll(expected, secret, immutableSecret)
			}
			assertResult(
				t,
				newMain(secret, hash)+test.manifest,
				newMain(immutableSecret, newHash)+expected,
				newRequest(immutableSecret, newHash),
			)
		})
	}
}

func TestFormerSchemeIsReplaced(t *testing.T) {
	current := newMain(secret, hash)
	for name, former := range map[string]naming.Scheme{
		"variable":   {Secret: "{tenant}-{app}-info", Key: "SPRING_APPLICATION_JSON", Env: "OLD", Annotation: "saas/tier-secret-hash"},
		"annotation": {Secret: "{tenant}-{app}-info", Key: "SPRING_APPLICATION_JSON", Env: "SPRING_APPLICATION_JSON", Annotation: "old/hash"},
		"all":        {Secret: "{app}-old", Key: "old.json", Env: "OLD", Annotation: "old/hash"},
	} {
		t.Run(name, func(t *testing.T) {
			convert := strings.NewReplacer(
				"name: SPRING_APPLICATION_JSON",
				"name: "+former.Env,
				"key: SPRING_APPLICATION_JSON",
				"key: "+former.Key,
				"saas/tier-secret-hash",
				former.Annotation,
				secret,
				former.FormatFixedName("acme", "web"),
				hash,
				newHash,
			).Replace
			request := newRequest(secret, hash)
			request.FormerSchemes = []naming.Scheme{former}
			volume := withHash(
				newObject(
					"Deployment",
					"name: a",
					"containers: [{name: c}], volumes: [{secret: {secretName: "+secret+", items: [{key: SPRING_APPLICATION_JSON}]}}]",
				),
				hash,
			)
			assertResult(t, convert(current+volume), current+volume, request)
			request.Secret, request.Hash = "", ""
			assertResult(t, convert(current), newDeployment("name: web"), request)
		})
	}
}

func TestFormerSchemeIsRemovedBesideTheCurrentOne(t *testing.T) {
	request := newRequest(secret, hash)
	request.FormerSchemes = []naming.Scheme{{Secret: "{app}-old", Key: "k", Env: "OLD", Annotation: "old/hash"}}
	before := withHash(
		withEnv(newEntry(secret)+", {name: OLD, valueFrom: {secretKeyRef: {name: web-old, key: k}}}"),
		hash+", old/hash: x",
	)
	assertResult(t, before, newMain(secret, hash), request)
}
