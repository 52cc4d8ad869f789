//go:build e2e

package stamp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	overlayDirectory = "apps/web/overlays/acme"
	basePath         = "apps/web/base/w.yaml"
	patchPath        = overlayDirectory + "/web.tiersecret.yaml"

	deploymentKind = "apiVersion: apps/v1\nkind: Deployment\n"
	rolloutKind    = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\n"
	plainPod       = "{spec: {containers: [{name: main, image: web}]}}"
	foreignEntry   = "{name: SPRING_APPLICATION_JSON, valueFrom: {secretKeyRef: {name: app-config, key: json}}}"
)

// listBuildCommands returns the Kustomize of Argo CD, and that of kubectl.
func listBuildCommands() []string { return []string{"kustomize build ", "kubectl kustomize "} }

func formatWorkload(kind, template string) string {
	return kind + "metadata: {name: web}\nspec:\n  template: " + template + "\n"
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func newWebRequest(t *testing.T, hash string, projection naming.Projection) appdir.Request {
	t.Helper()
	apps, err := appdir.Layout{Tenant: "acme", BaseDir: ".", AppsDir: "apps"}.Discover()
	if err != nil {
		t.Fatal(err)
	}
	request := appdir.Request{App: apps[0], Spec: newSpec("web", hash)}
	request.Spec.Projection = projection
	return request
}

func stampRequest(t *testing.T, request appdir.Request) Edit {
	t.Helper()
	edits, errs := NewPlanner(".", nil).Plan(t.Context(), []appdir.Request{request})
	if errs[0] != nil {
		t.Fatal(errs[0])
	}
	if err := Write(edits[0].Files); err != nil {
		t.Fatal(err)
	}
	return edits[0]
}

func decodeObject(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

// assertBuildEqualsRender compares the overlay's build with what render makes of its base, which has one workload.
func assertBuildEqualsRender(t *testing.T, request appdir.Request) {
	t.Helper()
	base, err := render.Build(t.Context(), filepath.Dir(basePath), render.Options{})
	if err != nil {
		t.Fatal(err)
	}
	selector := workload.Selector{Container: "main"}
	rendered, err := render.Inject(base, workload.Request{InjectionSpec: request.Spec, Selector: selector, Adopt: true})
	if err != nil {
		t.Fatal(err)
	}
	expected := decodeObject(
		t,
		strings.Replace(string(rendered), "\nmetadata:\n", "\nmetadata:\n  namespace: acme\n", 1),
	)
	for _, command := range listBuildCommands() {
		built, err := runProgram(t, command+overlayDirectory)
		if diff := cmp.Diff(expected, decodeObject(t, built)); err != nil || diff != "" {
			t.Errorf("%s: got the error %v\n%s", command, err, diff)
		}
	}
}

// assertIdle fails if a run for request starts a program or changes a file.
func assertIdle(t *testing.T, request appdir.Request) {
	t.Helper()
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	if edit := stampRequest(t, request); len(edit.Files) > 0 {
		t.Errorf("an idle run changed %s", listPaths(edit))
	}
	t.Setenv("PATH", path)
}

func TestPatchSurvivesEditsOfTheBase(t *testing.T) {
	files := []string{"/etc/a.pem", "/etc/b.pem"}
	variables := []string{"DB_URL", "PORT"}
	bases := []string{
		"{metadata: {annotations: {a: b}}, spec: {containers: [{name: main, image: web, " +
			"env: [{name: A, value: '$(SPRING_APPLICATION_JSON) $(PORT)'}, {name: DB_URL_2}], envFrom: [{configMapRef: {name: c}}], " +
			"volumeMounts: [{name: tmp, mountPath: /tmp}]}], volumes: [{name: tmp, emptyDir: {}}]}}",
		"{spec: {initContainers: [{name: init}], containers: [{name: main-proxy}, {name: 'main', image: web}, {name: web}]}}",
		"{metadata: {annotations: null}, spec: {containers: [{name: main, env: null, envFrom: [], volumeMounts: null}], volumes: null}}",
	}
	for name, test := range map[string]struct {
		kind       string
		projection naming.Projection
	}{
		"Deployment":     {kind: deploymentKind},
		"Rollout":        {kind: rolloutKind},
		"env":            {rolloutKind, naming.Projection{Format: naming.FormatEnv, Variables: variables}},
		"env with files": {rolloutKind, naming.Projection{Format: naming.FormatEnv, Variables: variables, Files: files}},
		"file":           {deploymentKind, naming.Projection{Format: naming.FormatFile, MountPath: "/app.json"}},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, newOverlays(formatWorkload(test.kind, plainPod), ""))
			request := newWebRequest(t, firstHash, test.projection)
			stampRequest(t, request)
			assertBuildEqualsRender(t, request)
			for _, base := range bases {
				writeFile(t, basePath, formatWorkload(test.kind, base))
				assertBuildEqualsRender(t, request)
				assertIdle(t, request)
			}
			// The next value goes to the same container, which nothing in the base selects any more.
			writeFile(t, basePath, formatWorkload(test.kind, bases[1]))
			request = newWebRequest(t, secondHash, test.projection)
			stampRequest(t, request)
			assertBuildEqualsRender(t, request)
		})
	}
}

func TestPatchWorksForEachShapeOfWorkload(t *testing.T) {
	const build = "kustomize build " + overlayDirectory
	for name, test := range map[string]layoutTest{
		"container without a name": {files: newOverlays(
			formatWorkload("apiVersion: serving.knative.dev/v1\nkind: Service\n", "{spec: {containers: [{image: web}]}}"), "",
		)},
		"container whose name is a number": {files: newOverlays(
			formatWorkload(deploymentKind, "{spec: {containers: [{name: '123', image: web}]}}"), "",
		)},
		"container with a comment": {files: newOverlays(strings.Replace(deployment, "- name: web", "- name: \"web\" # the app", 1), "")},
		"workloadRef": {files: newOverlays(
			deployment+"---\n"+rollout+"spec: {workloadRef: {apiVersion: apps/v1, kind: Deployment, name: web}}\n", "",
		)},
		"init container with a reference": {files: newOverlays(
			deployment+"      initContainers: [{name: migrate, env: [{name: A, valueFrom: {secretKeyRef: {name: acme-web-info, key: SPRING_APPLICATION_JSON}}}]}]\n", "",
		), parts: []string{"name: migrate"}},
		"values that resemble other types": {files: newOverlays(
			deployment+"        env: [{name: A, value: 'on'}, {name: B, value: '010'}, {name: C, value: '1e3'}, {name: D, value: '2020-01-01'}]\n"+
				"        securityContext: {runAsUser: 1000650000}\n", "commonAnnotations: {a: 'true'}\n",
		), parts: []string{`value: "010"`, "runAsUser: 1000650000"}},
		"generated ConfigMap": {files: newOverlays(
			deployment+"        envFrom: [{configMapRef: {name: c}}]\n", "configMapGenerator: [{name: c, literals: [A=b]}]\n",
		), parts: []string{"configMapRef: name: c-"}},
	} {
		test.paths, test.build = overlayFiles, build
		t.Run(name, test.run)
	}
}

// Argo CD writes an Application's overrides into the overlay before it builds.
func TestPatchSurvivesAnApplicationsOverrides(t *testing.T) {
	testtree.CreateAndChdir(t, newOverlays(deployment, ""))
	stampApps(t, appdir.Layout{}, firstHash)
	options := render.Options{Root: ".", NamePrefix: "eu-", Images: []string{"web=web:2"}}
	manifests, err := render.Build(t.Context(), overlayDirectory, options)
	if err != nil {
		t.Fatal(err)
	}
	if err := render.CheckInjected(manifests, workload.Request{InjectionSpec: newSpec("web", firstHash)}); err != nil {
		t.Error(err)
	}
}

func TestPatchKeepsItsWorkloadWhenTheBaseGainsAnother(t *testing.T) {
	shop := strings.ReplaceAll(deployment, "web", "shop")
	testtree.CreateAndChdir(t, newOverlays(shop, "namePrefix: eu-\n"))
	stampApps(t, appdir.Layout{}, firstHash)
	writeFile(t, basePath, strings.ReplaceAll(deployment, "web", "redis")+"---\n"+shop)
	assertIdle(t, newWebRequest(t, firstHash, naming.Projection{}))
	expected := []workload.Target{{Workload: "Deployment/eu-shop", Containers: []string{"shop"}}}
	if diff := cmp.Diff(expected, stampApps(t, appdir.Layout{}, secondHash)[0].Targets); diff != "" {
		t.Error(diff)
	}
}

func TestPatchFollowsTheBasesOwnReferences(t *testing.T) {
	const (
		envFrom = "{secretRef: {name: acme-web-info}}"
		source  = "{secret: {name: acme-web-info}}"
		other   = "{secretRef: {name: acme-web-info-other}}"
	)
	format := func(envFrom, sources string) string {
		return formatWorkload(rolloutKind, "{spec: {containers: [{name: main, envFrom: ["+envFrom+"]}], "+
			"volumes: [{name: v.1, projected: {sources: ["+sources+"]}}]}}")
	}
	testtree.CreateAndChdir(t, newOverlays(format(envFrom, source), ""))
	request := newWebRequest(t, firstHash, naming.Projection{})
	stampRequest(t, request)
	writeFile(t, basePath, format(other+", "+envFrom, "{configMap: {name: acme-web-info}}, "+source))
	assertBuildEqualsRender(t, request)
	assertIdle(t, request)
}

func TestPatchReplacesAnInjectionOfAnotherFormat(t *testing.T) {
	injected := strings.Replace(foreignEntry, "app-config", "acme-web-info", 1)
	template := "{spec: {containers: [{name: main, env: [{name: A}, " + injected + "]}]}}"
	testtree.CreateAndChdir(t, newOverlays(formatWorkload(rolloutKind, template), ""))
	request := newWebRequest(t, firstHash, naming.Projection{Format: naming.FormatFile, MountPath: "/app.json"})
	stampRequest(t, request)
	assertBuildEqualsRender(t, request)
}

func TestAdoptedVariableSurvivesItsRemovalFromTheBase(t *testing.T) {
	format := func(env string) string {
		return formatWorkload(rolloutKind, "{spec: {containers: [{name: main, env: "+env+"}]}}")
	}
	testtree.CreateAndChdir(t, newOverlays(format("["+foreignEntry+"]"), ""))
	request := newWebRequest(t, firstHash, naming.Projection{})
	request.Adopt = true
	stampRequest(t, request)
	request.Adopt = false
	for _, env := range []string{"[{name: SPRING_APPLICATION_JSON_2}, " + foreignEntry + ", {name: B}]", "[]", "null"} {
		writeFile(t, basePath, format(env))
		assertBuildEqualsRender(t, request)
		assertIdle(t, request)
	}
}

func TestRenameFailsTheBuildUntilTheNextStamp(t *testing.T) {
	for name, renamed := range map[string]string{
		"workload":  strings.Replace(deployment, "name: web", "name: web-v2", 1),
		"container": strings.Replace(deployment, "- name: web", "- name: web-v2", 1),
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, newOverlays(deployment, ""))
			stampApps(t, appdir.Layout{}, firstHash)
			writeFile(t, basePath, renamed)
			for _, command := range listBuildCommands() {
				if built, err := runProgram(t, command+overlayDirectory); err == nil {
					t.Errorf("%s: expected a failed build, got\n%s", command, built)
				}
			}
			if stampApps(t, appdir.Layout{}, firstHash)[0].KeepsBuild {
				t.Error("the repair of a failed build is said to keep it")
			}
			built, err := runProgram(t, "kustomize build "+overlayDirectory)
			if err != nil || !strings.Contains(built, firstHash) {
				t.Errorf("%v\n%s", err, built)
			}
		})
	}
}
