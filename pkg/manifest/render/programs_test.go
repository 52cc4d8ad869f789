//go:build e2e

package render_test

import (
	"errors"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

const (
	chartFile      = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
	hashAnnotation = `saas/tier-secret-hash: "123e4"`
)

func assertContains(t *testing.T, stream string, err error, parts ...string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(stream, part) {
			t.Errorf("no %q in\n%s", part, stream)
		}
	}
}

func isolateHelm(t *testing.T) {
	t.Helper()
	for _, variable := range []string{"HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
}

func TestKustomizeWithASharedBase(t *testing.T) {
	actual, err := build(t, testtree.Files{
		"apps/web/kustomization.yaml": "namespace: acme\nresources: [../../base]",
		"base/kustomization.yaml":     "resources: [w.yaml]", "base/w.yaml": deployment,
	}, render.Options{Images: []string{"web=web:2"}, NamePrefix: "a-", NameSuffix: "-b"})
	assertContains(
		t, actual, err, hashAnnotation, "namespace: acme", "image: web:2", "name: a-web-b", "name: acme-web-info",
	)
}

func TestHelmOptions(t *testing.T) {
	isolateHelm(t)
	files := testtree.Files{
		"apps/web/Chart.yaml": chartFile, "apps/web/crds/crd.yaml": "kind: CustomResourceDefinition",
		"apps/web/values.yaml":      "{a: chart, b: chart, c: chart, d: chart, e: chart}",
		"apps/web/-odd, name.yaml":  "{b: file, c: file, d: file, e: file}",
		"shared.yaml":               "{c: shared, d: shared, e: shared}",
		"apps/web/templates/w.yaml": deployment,
		"apps/web/templates/c.yaml": `kind: ConfigMap
values: {{ toJson .Values }}
where: {{ .Release.Name }} {{ .Release.Namespace }} {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "x.io/v1" }}`,
	}
	actual, err := build(t, files, render.Options{
		ReleaseName:              "acme-web",
		Namespace:                "acme",
		KubeVersion:              "1.30.2",
		APIVersions:              []string{"x.io/v1"},
		ValuesFiles:              []string{"-odd, name.yaml", "/shared.yaml", "absent.yaml"},
		IgnoreMissingValuesFiles: true,
		Values:                   "{d: inline, e: inline}",
		Set:                      map[string]string{"e": "x,y=z", "l": "{1,2}"},
		SetString:                map[string]string{"s": "1"},
	})
	assertContains(
		t,
		actual,
		err,
		hashAnnotation,
		"kind: CustomResourceDefinition",
		"where: acme-web acme v1.30.2 true",
		`{"a":"chart","b":"file","c":"shared","d":"inline","e":"x,y=z","l":[1,2],"s":"1"}`,
	)

	actual, err = build(t, files, render.Options{SkipCRDs: true, SkipTests: true, SkipSchemaValidation: true})
	assertContains(t, actual, err, "where: web default")
	if strings.Contains(actual, "CustomResourceDefinition") {
		t.Error("the CRD was not left out")
	}
}

func TestHelmFetchesDependencies(t *testing.T) {
	isolateHelm(t)
	helm := func(args ...string) {
		if output, err := exec.CommandContext(t.Context(), "helm", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	library := testtree.Files{"library/Chart.yaml": chartFile, "library/templates/w.yaml": deployment}
	dependent := func(repository string) testtree.Files {
		files := maps.Clone(library)
		files["apps/web/Chart.yaml"] = chartFile + "dependencies: [{name: web, version: 1.0.0, repository: '" + repository + "'}]"
		return files
	}
	actual, err := build(t, dependent("file://../../library"), render.Options{})
	assertContains(t, actual, err, hashAnnotation)

	// With a lock file, helm fetches only from repositories that were added by name.
	served := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	testtree.CreateAndChdir(t, dependent(server.URL))
	helm("package", "library", "--destination", served)
	helm("repo", "index", served)
	helm("dependency", "update", "apps/web")
	if err := os.RemoveAll("apps/web/charts"); err != nil {
		t.Fatal(err)
	}
	actual, err = inject(render.Build(t.Context(), "apps/web", render.Options{}))
	assertContains(t, actual, err, hashAnnotation)
	assertAbsent(t, "apps/web/charts")

	server.Close()
	_, err = render.Build(t.Context(), "apps/web", render.Options{Root: "."})
	if !errors.Is(err, render.ErrChartBuild) || usererror.GetHint(err) != "run `helm dependency update apps/web`" {
		t.Errorf("got %v with the hint %q", err, usererror.GetHint(err))
	}
}

func assertAbsent(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v, expected no such file", path, err)
		}
	}
}

func TestHelmBuildsLocalDependenciesFromTheirDirectories(t *testing.T) {
	isolateHelm(t)
	formatChart := func(name, version, dependency string) string {
		return "{apiVersion: v2, name: " + name + ", version: " + version + ", dependencies: [" + dependency + "]}"
	}
	const onService = "{name: service, version: 1.0.0, repository: 'file://../../service'}"
	const onLibrary = "{name: library, version: ^1.0.0, repository: 'file://../library'}"
	testtree.CreateAndChdir(t, testtree.Files{
		"apps/web/Chart.yaml":      formatChart("web", "1.0.0", onService),
		"service/Chart.yaml":       formatChart("service", "1.0.0", onLibrary),
		"service/values.yaml":      "tag: first",
		"service/templates/w.yaml": `{{ include "workload" . }}`,
		"library/Chart.yaml":       "{apiVersion: v2, name: library, version: 1.2.0, type: library}",
		"library/templates/_w.tpl": "{{ define \"workload\" }}\n" + deployment + "tag: {{ .Values.tag }}\n{{ end }}",
	})
	writeFile := func(path, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	assertTag := func(expected string) {
		t.Helper()
		actual, err := inject(render.Build(t.Context(), "apps/web", render.Options{Root: "."}))
		assertContains(t, actual, err, "tag: "+expected)
	}
	assertTag("first")
	assertAbsent(t, "apps/web/charts", "apps/web/Chart.lock", "service/charts")

	for _, directory := range []string{"service", "apps/web"} {
		if output, err := exec.CommandContext(t.Context(), "helm", "dependency", "update", directory).
			CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	writeFile("service/values.yaml", "tag: second")
	assertTag("second")

	// The chart requires the packaged version, which the directory no longer is.
	writeFile("service/Chart.yaml", formatChart("service", "2.0.0", onLibrary))
	assertTag("first")

	writeFile("apps/web/Chart.yaml", formatChart("web", "1.0.0", "{name: gone, repository: 'file://../gone'}"))
	_, err := render.Build(t.Context(), "apps/web", render.Options{Root: "."})
	if !errors.Is(err, render.ErrChartBuild) ||
		!strings.Contains(usererror.GetHint(err), "helm dependency update apps/web") {
		t.Errorf("got %v with the hint %q", err, usererror.GetHint(err))
	}
}

func TestBuildErrorsContainCauseAndNoValue(t *testing.T) {
	isolateHelm(t)
	withCanary := deployment + "        - {name: B, value: canary}\n"
	for expected, files := range map[string]testtree.Files{
		"set the image":      {"apps/web/Chart.yaml": chartFile, "apps/web/templates/w.yaml": `{{ required "set the image" .Values.image }}`},
		"invalid map":        {"apps/web/Chart.yaml": chartFile, "apps/web/values.yaml": "a: {{ canary }}"},
		"gone.yaml":          {"apps/web/kustomization.yaml": "resources: [gone.yaml]"},
		"unable to parse":    {"apps/web/kustomization.yaml": "patches: [{patch: 'value: canary'}]\nresources: [w.yaml]", "apps/web/w.yaml": withCanary},
		"already registered": {"apps/web/kustomization.yaml": "resources: [a.yaml, b.yaml]", "apps/web/a.yaml": withCanary, "apps/web/b.yaml": withCanary},
	} {
		t.Run(expected, func(t *testing.T) {
			_, err := build(t, files, render.Options{})
			if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "canary") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestHelmValuesGlobOmitsExplicitFiles(t *testing.T) {
	isolateHelm(t)
	actual, err := build(t, testtree.Files{
		"apps/web/Chart.yaml": chartFile, "apps/web/templates/c.yaml": "kind: ConfigMap\nvalues: {{ toJson .Values }}",
		"envs/1.yaml": "{a: 1, b: 1, c: 1}", "envs/2.yaml": "{a: 2, b: 2}", "envs/3.yaml": "{a: 3}",
	}, render.Options{ValuesFiles: []string{"/envs/3.yaml", "/envs/*.yaml"}})
	assertContains(t, actual, err, `{"a":2,"b":2,"c":1}`)
}
