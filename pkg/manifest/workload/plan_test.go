package workload_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	hash    = "abababababababababababababababababababababababababababababababab"
	newHash = "cdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcdcd"
	secret  = "acme-web-info"
)

func newSpec(secret, hash string) naming.InjectionSpec {
	return naming.InjectionSpec{
		Scheme:    naming.NewDefaultScheme(),
		Tenant:    "acme",
		Namespace: "acme",
		App:       "web",
		Secret:    secret,
		Hash:      hash,
	}
}

func planEdits(text string, requests ...workload.Request) (*yamledit.File, []yamledit.Edit, error) {
	file, err := yamledit.Parse("web.yaml", []byte(text))
	if err != nil {
		return nil, nil, err
	}
	changes, err := workload.Plan(workload.NewInventory(file.Documents()...), requests...)
	return file, workload.GroupEditsByFile(slices.Concat(changes...))[file], err
}

func applyPlan(text string, spec naming.InjectionSpec, adopt bool) (string, error) {
	return applyRequests(text, workload.Request{InjectionSpec: spec, Adopt: adopt})
}

func applyRequests(text string, requests ...workload.Request) (string, error) {
	file, edits, err := planEdits(text, requests...)
	if err != nil {
		return "", err
	}
	data, _, err := file.Splice(edits)
	return string(data), err
}

// newObject returns a workload's manifest. metadata and pod are the contents of flow mappings.
func newObject(kind, metadata, pod string) string {
	version, spec := "apps/v1", "{template: {spec: {"+pod+"}}}"
	switch kind {
	case "Rollout":
		version = "argoproj.io/v1alpha1"
	case "Job":
		version = "batch/v1"
	case "CronJob":
		version, spec = "batch/v1", "{jobTemplate: {spec: "+spec+"}}"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: %s\n", version, kind, metadata, spec)
}

func newDeployment(metadata string) string {
	return newObject("Deployment", metadata, "containers: [{name: c}]")
}

func newRollout(metadata, target string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {" + metadata + "}\nspec: {workloadRef: {kind: Deployment, name: " + target + "}}\n"
}

func newEntry(secret string) string {
	return "{name: SPRING_APPLICATION_JSON, valueFrom: {secretKeyRef: {name: " + secret + ", key: SPRING_APPLICATION_JSON}}}"
}

func withEnv(entries string) string {
	return newObject("Deployment", "name: web", "containers: [{name: c, env: ["+entries+"]}]")
}

func withHash(manifest, hash string) string {
	return strings.Replace(
		manifest, "{template: {", "{template: {metadata: {annotations: {saas/tier-secret-hash: "+hash+"}}, ", 1,
	)
}

// describeInjected lists "Kind/name:container" for each container that refers to the Secret, with a # if its template
// has the hash.
func describeInjected(t *testing.T, text string) string {
	t.Helper()
	file, err := yamledit.Parse("web.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, w := range workload.NewInventory(file.Documents()...).Workloads {
		template := w.Object.Get("spec").Get("template")
		if w.Kind == "CronJob" {
			template = w.Object.Get("spec").Get("jobTemplate").Get("spec").Get("template")
		}
		mark := ""
		if template.Get("metadata").Get("annotations").Get("saas/tier-secret-hash").Is(hash) {
			mark = "#"
		}
		for _, container := range append(template.Get("spec").Get("initContainers").Items(), template.Get("spec").Get("containers").Items()...) {
			for _, entry := range container.Get("env").Items() {
				if entry.Get("valueFrom").Get("secretKeyRef").Get("name").Is(secret) {
					found = append(found, w.Kind+"/"+w.Name+":"+container.Get("name").Text()+mark)
				}
			}
		}
	}
	return strings.Join(found, " ")
}

func TestPlanSelectsWorkloadsAndContainers(t *testing.T) {
	const (
		one     = "containers: [{name: c}]"
		two     = "containers: [{name: proxy}, {name: java}]"
		inject  = `, annotations: {tiersecret/inject: "true"}`
		optOut  = `, annotations: {tiersecret/inject: "false"}`
		oldName = secret + "-0123456789"
	)
	for name, test := range map[string]struct{ manifests, expected string }{
		"the only workload":               {newObject("StatefulSet", "name: x", one), "StatefulSet/x:c#"},
		"a Rollout":                       {newObject("Rollout", "name: x", one), "Rollout/x:c#"},
		"a DaemonSet":                     {newObject("DaemonSet", "name: x", one), "DaemonSet/x:c#"},
		"a CronJob":                       {newObject("CronJob", "name: x", one), "CronJob/x:c#"},
		"a Job has no hash":               {newObject("Job", "name: x", one), "Job/x:c"},
		"another group's Job":             {strings.Replace(newObject("Job", "name: x", one), "batch/v1", "batch.volcano.sh/v1", 1), ""},
		"no workload":                     {"kind: Service\n---\n---\n- a\n", ""},
		"in a List":                       {"kind: List\nitems:\n- " + strings.ReplaceAll(newDeployment("name: x")[4:], "\n", "\n  "), "Deployment/x:c#"},
		"named as the app":                {newDeployment("name: redis") + newDeployment("name: web"), "Deployment/web:c#"},
		"named with tenant":               {newDeployment("name: redis") + newDeployment("name: acme-web"), "Deployment/acme-web:c#"},
		"annotated and main":              {newDeployment("name: worker"+inject) + newDeployment("name: web") + newDeployment("name: redis"), "Deployment/worker:c# Deployment/web:c#"},
		"annotated, no main":              {newDeployment("name: worker"+inject) + newDeployment("name: redis"), "Deployment/worker:c#"},
		"already injected":                {newObject("Deployment", "name: a", "containers: [{name: c, env: ["+newEntry(oldName)+"]}]") + newDeployment("name: b"), "Deployment/a:c#"},
		"has only a hash":                 {withHash(newDeployment("name: a"), newHash) + newDeployment("name: b"), "Deployment/a:c#"},
		"the other opts out":              {newDeployment("name: redis"+optOut) + newDeployment("name: x"), "Deployment/x:c#"},
		"the main opts out":               {newDeployment("name: web"+optOut) + newDeployment("name: redis"), ""},
		"workloadRef":                     {newRollout("name: web", "pods") + newDeployment("name: pods") + newDeployment("name: redis"), "Deployment/pods:c#"},
		"workloadRef, same name":          {newRollout("name: web", "web") + newDeployment("name: web"), "Deployment/web:c#"},
		"workloadRef opts in":             {newRollout("name: a"+inject, "pods") + newDeployment("name: pods") + newDeployment("name: redis"), "Deployment/pods:c#"},
		"other namespace of a non-target": {newDeployment("name: web, namespace: acme") + newDeployment("name: exporter, namespace: monitoring"), "Deployment/web:c#"},

		"container by annotation":    {newObject("Deployment", "name: x, annotations: {tiersecret/container: java}", two), "Deployment/x:java#"},
		"default container":          {newObject("Deployment", "name: x, annotations: {kubectl.kubernetes.io/default-container: java}", two), "Deployment/x:java#"},
		"container named as app":     {newObject("Deployment", "name: x", "containers: [{name: proxy}, {name: web}]"), "Deployment/x:web#"},
		"container already injected": {newObject("Deployment", "name: x", "containers: [{name: web}, {name: java, env: ["+newEntry(oldName)+"]}]"), "Deployment/x:java#"},
		"injected init container":    {newObject("Deployment", "name: x", one+", initContainers: [{name: a}, {name: b, env: ["+newEntry(oldName)+"]}]"), "Deployment/x:b# Deployment/x:c#"},
	} {
		t.Run(name, func(t *testing.T) {
			after, err := applyPlan(test.manifests, newSpec(secret, hash), false)
			if err != nil {
				t.Fatal(err)
			}
			if actual := describeInjected(t, after); actual != test.expected {
				t.Errorf("got %q, expected %q", actual, test.expected)
			}
			_, edits, err := planEdits(after, workload.Request{InjectionSpec: newSpec(secret, hash)})
			if err != nil || len(edits) > 0 {
				t.Errorf("a second run: %d edits, %v", len(edits), err)
			}
		})
	}
}

func TestPlanRejectsAmbiguousOrConflictingManifests(t *testing.T) {
	const two = "containers: [{name: proxy}, {name: java}]"
	for name, test := range map[string]struct {
		manifests, expected string
		adopt               bool
	}{
		"two workloads":      {manifests: newDeployment("name: a") + newDeployment("name: b"), expected: `Deployment "a" (web.yaml:2), Deployment "b" (web.yaml:7)`},
		"two of one name":    {manifests: newDeployment("name: web") + newObject("Job", "name: web", two), expected: "workload: Deployment/web"},
		"two containers":     {manifests: newObject("Deployment", "name: web", two), expected: `"proxy", "java"`},
		"no such container":  {manifests: newDeployment("name: web, annotations: {tiersecret/container: x}"), expected: "web.yaml:4: tiersecret/container names no container"},
		"no containers":      {manifests: newObject("Deployment", "name: web", ""), expected: "has no containers"},
		"unclear inject":     {manifests: newDeployment("name: web, annotations: {tiersecret/inject: 'no'}"), expected: "neither true nor false"},
		"another namespace":  {manifests: newDeployment("name: web, namespace: other"), expected: `web.yaml:4: Deployment "web" is deployed to the namespace "other"`},
		"Rollout elsewhere":  {manifests: newRollout("name: web, namespace: other", "a") + newDeployment("name: a"), expected: `Rollout "web" is deployed to the namespace "other"`},
		"missing reference":  {manifests: newRollout("name: web", "gone") + newDeployment("name: redis"), expected: `names "gone"`},
		"a literal":          {manifests: withEnv("{name: SPRING_APPLICATION_JSON, value: canary}"), expected: "web.yaml:5: SPRING_APPLICATION_JSON is set to a literal", adopt: true},
		"a ConfigMap":        {manifests: withEnv("{name: SPRING_APPLICATION_JSON, valueFrom: {configMapKeyRef: {name: a}}}"), expected: "other than a Secret", adopt: true},
		"a shared Secret":    {manifests: withEnv(newEntry("shared")), expected: `from the Secret "shared"`},
		"another tenant's":   {manifests: withEnv(newEntry("other-web-info")), expected: `from the Secret "other-web-info"`},
		"the variable twice": {manifests: withEnv(newEntry(secret) + ", {name: SPRING_APPLICATION_JSON, value: canary}"), expected: "twice"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := applyPlan(test.manifests, newSpec(secret, hash), test.adopt)
			if err == nil || !strings.Contains(err.Error()+usererror.GetHint(err), test.expected) ||
				usererror.GetHint(err) == "" {
				t.Fatalf("got %v, expected %q and a hint", err, test.expected)
			}
			if strings.Contains(err.Error()+usererror.GetHint(err), "canary") {
				t.Errorf("%v shows a value", err)
			}
		})
	}
}

func TestPlanUpdatesAndRemovesInjection(t *testing.T) {
	const (
		immutable = secret + "-cdcdcdcdcd"
		other     = "{name: A, value: b}"
		literal   = "{name: SPRING_APPLICATION_JSON, value: x}"
	)
	digits := strings.Repeat("1", 64)
	current := withHash(withEnv(other+", "+newEntry(secret)), hash)
	optedOut := strings.Replace(current, "{name: web}", `{name: web, annotations: {tiersecret/inject: "false"}}`, 1)
	for name, test := range map[string]struct {
		before, after string
		spec          naming.InjectionSpec
		adopt         bool
	}{
		"new entry goes first":      {withEnv(other), withHash(withEnv(newEntry(secret)+", "+other), hash), newSpec(secret, hash), false},
		"old entry keeps its index": {current, withHash(withEnv(other+", "+newEntry(secret)), newHash), newSpec(secret, newHash), false},
		"to an immutable name":      {current, withHash(withEnv(other+", "+newEntry(immutable)), newHash), newSpec(immutable, newHash), false},
		"back to a fixed name":      {withHash(withEnv(other+", "+newEntry(immutable)), newHash), current, newSpec(secret, hash), false},
		"adopt":                     {withEnv(other + ", " + strings.Replace(newEntry("shared"), "key: SPRING_APPLICATION_JSON", "key: web", 1)), current, newSpec(secret, hash), true},
		"a hash of digits":          {withHash(withEnv(newEntry(secret)), digits), withHash(withEnv(newEntry(secret)), `"`+digits+`"`), newSpec(secret, digits), false},
		"removal":                   {current, withEnv(other), newSpec("", ""), false},
		"removal of a lone hash":    {withHash(withEnv(other), hash), withEnv(other), newSpec("", ""), false},
		"removal keeps foreign":     {withHash(withEnv(newEntry("shared")), hash), withHash(withEnv(newEntry("shared")), hash), newSpec("", ""), true},
		"removal keeps literal":     {withEnv(literal), withEnv(literal), newSpec("", ""), true},
		"removal keeps opt-out":     {optedOut, optedOut, newSpec("", ""), false},
		"removal needs no main":     {newDeployment("name: a") + newDeployment("name: b"), newDeployment("name: a") + newDeployment("name: b"), newSpec("", ""), false},
	} {
		t.Run(name, func(t *testing.T) {
			actual, err := applyPlan(test.before, test.spec, test.adopt)
			if diff := cmp.Diff(test.after, actual); err != nil || diff != "" {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}
