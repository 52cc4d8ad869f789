package workload_test

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

func newCustomObject(apiVersion, kind, spec string) string {
	return "---\napiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: web}\nspec: " + spec + "\n"
}

const podTemplate = "{template: {spec: {containers: [{name: c, image: i}]}}}"

func TestPlanInjectsEveryKnownKind(t *testing.T) {
	request := newRequest(secret, hash)
	request.Selector.Kinds = []naming.WorkloadKind{
		{Group: "example.com", Kind: "Worker", PodTemplatePath: "spec.pods.template"},
	}
	for _, manifest := range []string{
		newCustomObject("serving.knative.dev/v1", "Service", podTemplate),
		newCustomObject("keda.sh/v1alpha1", "ScaledJob", "{jobTargetRef: "+podTemplate+"}"),
		newCustomObject("apps.kruise.io/v1alpha1", "CloneSet", podTemplate),
		newCustomObject("apps.openshift.io/v1", "DeploymentConfig", podTemplate),
		newCustomObject("example.com/v1", "Worker", "{pods: "+podTemplate+"}"),
	} {
		assertResult(
			t,
			manifest,
			withHash(strings.Replace(manifest, "[{name: c", "[{env: ["+newEntry(secret)+"], name: c", 1), hash),
			request,
		)
	}
}

func TestSelectorChoosesWorkloadAndContainer(t *testing.T) {
	const twoContainers = "containers: [{name: proxy}, {name: java}]"
	for name, test := range map[string]struct {
		manifests, expected string
		selector            workload.Selector
	}{
		"workload":      {newDeployment("name: blog") + newDeployment("name: web"), "Deployment/blog:c#", workload.Selector{Workload: "blog"}},
		"kind and name": {newDeployment("name: web") + newObject("CronJob", "name: web", "containers: [{name: c}]"), "CronJob/web:c#", workload.Selector{Workload: "CronJob/web"}},
		"container":     {newObject("Deployment", "name: a", twoContainers), "Deployment/a:java#", workload.Selector{Container: "java"}},
		"scope":         {newDeployment("name: a") + newDeployment("name: b"), "Deployment/b:c#", workload.Selector{Scope: []string{"Deployment/b"}}},
		"shared manifests": {
			withHash(newDeployment(`name: api, annotations: {tiersecret/inject: "true"}`), newHash) + newDeployment("name: web"),
			"Deployment/web:c#", workload.Selector{SharesManifests: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			after, err := applyRequests(
				test.manifests,
				workload.Request{InjectionSpec: newSpec(secret, hash), Selector: test.selector},
			)
			if actual := describeInjected(t, after); err != nil || actual != test.expected {
				t.Errorf("got %q, %v, expected %q", actual, err, test.expected)
			}
		})
	}
}

func TestRejectionNamesTheSetting(t *testing.T) {
	newEnvFrom := func(entry string) string {
		return newObject("Deployment", "name: web", "containers: [{name: c, envFrom: ["+entry+"]}]")
	}
	const source = "---\napiVersion: v1\nmetadata: {name: settings}\n"
	worker := newCustomObject("example.com/v1", "Worker", podTemplate)
	for name, test := range map[string]struct {
		manifests, expected string
		selector            workload.Selector
	}{
		"database beside the app":   {manifests: newDeployment("name: mysql") + newDeployment("name: web-app"), expected: "appOverrides: {web: {workload: web-app}}"},
		"Job with a generated name": {manifests: newObject("Job", "generateName: a-", "containers: [{name: c}]") + newObject("Job", "name: migrate", "containers: [{name: c}]"), expected: "{workload: migrate}"},
		"only generated names":      {manifests: strings.Repeat(newObject("Job", "generateName: a-", "containers: [{name: c}]"), 2), expected: "; annotate each workload"},
		"name inside another": {
			manifests: newDeployment("name: wax") + newDeployment("name: shop-web-deployment"), expected: "workload: shop-web-deployment",
		},
		"unknown kind":             {manifests: worker, expected: `workloadKinds: [{group: "example.com", kind: Worker, podTemplatePath: spec.template}]`},
		"unknown kind and a cache": {manifests: worker + newDeployment("name: redis"), expected: "workloadKinds: [{"},
		"no pod template":          {manifests: newCustomObject("example.com/v1", "Task", "{containers: [{image: i}]}"), expected: "excludeApps"},
		"another group's Job":      {manifests: newCustomObject("batch.volcano.sh/v1", "Job", "{tasks: ["+podTemplate+"]}"), expected: "not a known workload kind"},
		"fixed Knative revision":   {manifests: newCustomObject("serving.knative.dev/v1", "Service", "{template: {metadata: {name: v1}}}"), expected: "fixed revision name"},
		"missing workload":         {newDeployment("name: web"), `appOverrides.web.workload "blog"`, workload.Selector{Workload: "blog"}},
		"missing container":        {newDeployment("name: web"), "appOverrides.web.container names no container", workload.Selector{Container: "x"}},
		"another app's workload":   {newDeployment("name: api"), "cannot select the workload of web", workload.Selector{SharesManifests: true}},
		"ReplicaSet": {
			manifests: newCustomObject("apps/v1", "ReplicaSet", podTemplate), expected: "make it a Deployment",
		},
		"ReplicationController beside Jobs": {
			manifests: strings.Replace(newCustomObject("v1", "ReplicationController", podTemplate), "web", "ui", 1) +
				strings.Repeat(newObject("Job", "generateName: a-", "containers: [{name: c}]"), 2),
			expected: `ReplicationController "ui" would not replace its pods`,
		},
		"envFrom ConfigMap": {
			manifests: newEnvFrom("{configMapRef: {name: settings}}") + source + "kind: ConfigMap\ndata: {SPRING_APPLICATION_JSON: canary}\n",
			expected:  `web.yaml:10: SPRING_APPLICATION_JSON is set to a literal value in ConfigMap "settings"`,
		},
		"envFrom Secret with a prefix": {
			manifests: newEnvFrom("{prefix: SPRING_, secretRef: {name: settings}}") + source + "kind: Secret\nstringData: {APPLICATION_JSON: canary}\n",
			expected:  `literal value in Secret "settings"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := applyRequests(
				test.manifests,
				workload.Request{InjectionSpec: newSpec(secret, hash), Selector: test.selector},
			)
			if err == nil {
				t.Fatal("expected an error")
			}
			message := err.Error() + "; " + usererror.GetHint(err)
			if !strings.Contains(message, test.expected) || strings.Contains(message, "canary") {
				t.Errorf("got %s, expected %q and no value", message, test.expected)
			}
		})
	}
}

func TestPlanRejectsOneWorkloadForTwoApps(t *testing.T) {
	api := newRequest("acme-api-info", hash)
	api.App, api.Selector.Workload = "api", "web"
	_, err := applyRequests(newDeployment("name: web"), newRequest(secret, hash), api)
	if err == nil || !strings.Contains(err.Error(), "selected by both web and api") {
		t.Errorf("got %v", err)
	}
}

func TestDescribeSkipped(t *testing.T) {
	main := newObject("Deployment", "name: web", "containers: [{name: c, image: 'registry:5000/web:2'}]")
	for other, expected := range map[string]string{
		newObject("CronJob", "name: report", "containers: [{name: c, image: 'registry:5000/web:1'}]"):                                            `CronJob "report" runs the same image`,
		newObject("Worker", "name: queue", "containers: [{name: c, image: other}]"):                                                              `Worker "queue" is not injected`,
		newObject("CronJob", "name: report", "containers: [{name: c, image: 'registry:5000/backup'}]"):                                           "",
		newObject("CronJob", `name: report, annotations: {tiersecret/inject: "false"}`, "containers: [{name: c, image: 'registry:5000/web:2'}]"): "",
	} {
		file, err := yamledit.Parse("web.yaml", []byte(main+other))
		if err != nil {
			t.Fatal(err)
		}
		inventory, request := workload.NewInventory(file.Documents()...), newRequest(secret, hash)
		changes, err := workload.Plan(inventory, request)
		if err != nil {
			t.Fatal(err)
		}
		actual := request.DescribeSkipped(inventory, changes[0], nil)
		if !strings.HasPrefix(actual, expected) || expected == "" && actual != "" {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}
