package render_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
      - name: web
        image: web:1
        env: &env
        - {name: A, value: "on"}
`

func newSpec() naming.InjectionSpec {
	return naming.InjectionSpec{
		Scheme:    naming.NewDefaultScheme(),
		Tenant:    "acme",
		Namespace: "acme",
		App:       "web",
		Secret:    "acme-web-info",
		Hash:      "123e4",
	}
}

func inject(manifests render.Manifests, err error) (string, error) {
	if err != nil {
		return "", err
	}
	stream, err := render.Inject(manifests, workload.Request{InjectionSpec: newSpec()})
	return string(stream), err
}

func read(text string) (string, error) { return inject(render.Read(strings.NewReader(text), "input")) }

// build renders apps/web in a repository of these files.
func build(t *testing.T, files testtree.Files, opts render.Options) (string, error) {
	t.Helper()
	testtree.CreateAndChdir(t, files)
	opts.Root = "."
	return inject(render.Build(t.Context(), "apps/web", opts))
}

func TestInjectExpandsSharedEnvAlias(t *testing.T) {
	actual, err := read(
		"\ufeff# only a comment\n--- # first\nkind: ConfigMap # as written\r\ndata: {a: 1.10}\n---\n\n---\n" +
			deployment + "      - name: proxy\n        env: *env\n---\nkind: Service",
	)
	const expected = "---\nkind: ConfigMap # as written\r\n" + `data: {a: 1.10}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    metadata:
      annotations:
        saas/tier-secret-hash: "123e4"
    spec:
      containers:
      - env:
        - name: SPRING_APPLICATION_JSON
          valueFrom:
            secretKeyRef:
              key: SPRING_APPLICATION_JSON
              name: acme-web-info
        - name: A
          value: "on"
        image: web:1
        name: web
      - env:
        - name: A
          value: "on"
        name: proxy
---
kind: Service
`
	if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestInjectMatchesStamp(t *testing.T) {
	rendered, err := build(t, testtree.Files{"apps/web/w.yaml": deployment}, render.Options{})
	if err != nil {
		t.Fatal(err)
	}
	edits, errs := stamp.NewPlanner(".", nil).
		Plan(t.Context(), []appdir.Request{{App: appdir.App{Name: "web", Path: "apps/web"}, Spec: newSpec()}})
	if errs[0] != nil {
		t.Fatal(errs[0])
	}
	stamped, _ := kubeyaml.YAMLToJSON(edits[0].Files[0].After)
	renderedJSON, err := kubeyaml.YAMLToJSON([]byte(rendered))
	if diff := cmp.Diff(string(stamped), string(renderedJSON)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestReadPreservesValues(t *testing.T) {
	for name, test := range map[string]struct{ text, expected string }{
		"JSON": {
			"{\n\t\"kind\": \"A\", \"n\": 9007199254740993, \"s\": \"\\/\\ud83d\\ude00\"} {\"kind\": \"B\"}",
			"---\nkind: A\n\"n\": 9007199254740993\ns: \"/\\U0001F600\"\n---\nkind: B\n",
		},
		"flow style": {"{kind: A}", "---\n{kind: A}\n"},
		"UTF-16":     {"\xff\xfek\x00i\x00n\x00d\x00:\x00 \x00A\x00", "---\nkind: A\n"},
	} {
		if actual, err := read(test.text); err != nil || actual != test.expected {
			t.Errorf("%s: got %q, %v", name, actual, err)
		}
	}
}

func TestInjectsTheOutputOfJsonnet(t *testing.T) {
	const service, workload = `{"apiVersion": "v1", "kind": "Service"}`,
		`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}, "spec": {"template": {"spec": {"containers": [{"name": "web"}]}}}}`
	for name, text := range map[string]string{
		"array":          "[\n   " + service + ",\n   " + workload + "\n]\n",
		"array and CRLF": "\ufeff[" + workload + ",\r\n" + service + "]\r\n",
		"YAML stream":    "---\n" + service + "\n---\n" + workload + "\n...\n",
		"List":           `{"apiVersion": "v1", "kind": "List", "items": [` + service + "," + workload + "]}",
	} {
		fromStream, err := read(text)
		if err != nil || !strings.Contains(fromStream, "acme-web-info") || !strings.Contains(fromStream, "Service") {
			t.Errorf("%s: got %q, %v", name, fromStream, err)
		}
		testtree.CreateAndChdir(t, testtree.Files{"web.json": text})
		fromFile, err := inject(render.Build(t.Context(), "web.json", render.Options{}))
		if err != nil || fromFile != fromStream {
			t.Errorf("%s in a file: got %q, %v", name, fromFile, err)
		}
	}
}

func TestReadRejectsInvalidInput(t *testing.T) {
	for expected, text := range map[string]string{
		"input contains no manifests":              "# nothing\n",
		"input:3: this is not a Kubernetes object": "kind: A\n---\nerror: canary\n",
		"input:3: not valid YAML: an alias":        "kind: &canary A\n---\nkind: *canary\n",
		"input:2: kubectl would not detect":        "kind: A\n--- {kind: B}\n",
		"input:15: SPRING_APPLICATION_JSON is set": "kind: A\n---\n" + deployment + "        - {name: SPRING_APPLICATION_JSON, value: canary}\n",
		"input: the app has more than 10 MiB":      strings.Repeat("#", render.MaxSize+1),
		"input has more than 5000 documents":       strings.Repeat("kind: A\n---\n", render.MaxDocuments+1),
		"input:1: nested more than 128 levels":     strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000),
		"aliases expand to more than 1 MiB":        strings.Repeat("---\n"+deployment+"a: &a "+strings.Repeat("x", 1000)+"\nb: ["+strings.Repeat("*a,", 600)+"]\n", 2),
		"input:1: this document has no JSON form":  deployment + "x: {{ canary }}\n",
	} {
		_, err := read(text)
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "canary") {
			t.Errorf("got %v, expected %q and no value", err, expected)
		}
	}
}

func TestBuildPlainDirectory(t *testing.T) {
	files := testtree.Files{
		"apps/web/a.yaml": "kind: A", "apps/web/b.yml": "kind: B", "apps/web/c.json": `{"kind": "C"}`,
		"apps/web/d.yaml": "-> ../../shared.yaml", "shared.yaml": "kind: D", "apps/web/sub/e.yaml": "kind: E",
		"apps/web/a.txt": "kind: Text", "apps/web/dangling.yaml": "-> gone", "apps/web/empty.yaml": "",
		"apps/web/skipped.yaml": "kind: Skipped # +argocd:skip-file-rendering",
		"apps/web/values.yaml":  "replicas: 2", "apps/web/template.yaml": "{{- if x }}",
	}
	for expected, opts := range map[string]render.Options{
		"A B C D":   {},
		"A B C D E": {Recurse: true},
		"A D E":     {Recurse: true, Include: "*.yaml"},
		"A":         {Recurse: true, Include: "*.yaml", Exclude: "{d.yaml,sub/*}"},
	} {
		t.Run(expected, func(t *testing.T) {
			actual, err := build(t, files, opts)
			actual = strings.Join(strings.Fields(strings.ReplaceAll(actual, "---\nkind:", "")), " ")
			if err != nil || actual != expected {
				t.Errorf("got %q, %v", actual, err)
			}
		})
	}
}

func TestBuildRejectsInputBeforeRunningAProgram(t *testing.T) {
	t.Setenv("PATH", "")
	const outside = "outside the repository"
	chart := testtree.Files{"apps/web/Chart.yaml": "name: web", "apps/web/values.yaml": "", "../values.yaml": ""}
	large := "kind: A\n#" + strings.Repeat("x", 3<<20)
	for name, test := range map[string]struct {
		files    testtree.Files
		opts     render.Options
		expected string
	}{
		"Jsonnet":         {files: testtree.Files{"apps/web/a.jsonnet": "{}"}, expected: "is Jsonnet"},
		"broken manifest": {files: testtree.Files{"apps/web/a.yaml": deployment + "x: ["}, expected: "not valid YAML"},
		"broken JSON":     {files: testtree.Files{"apps/web/a.json": `{"kind": "A",`}, expected: "not valid YAML"},
		"missing kind":    {files: testtree.Files{"apps/web/a.yaml": "kind: A\n---\nspec: {}"}, expected: "a.yaml:3: this is not a Kubernetes object"},
		"not a manifest":  {files: testtree.Files{"apps/web": "replicas: 2"}, expected: "web:1: this is not a Kubernetes object"},
		"broken glob":     {testtree.Files{"apps/web/a.yaml": ""}, render.Options{Include: "[a"}, "is not a glob"},
		"total size":      {files: testtree.Files{"apps/web/a.yaml": large, "apps/web/b.yaml": large, "apps/web/c.yaml": large, "apps/web/d.yaml": large}, expected: "more than 10 MiB"},
		"file symlink":    {files: testtree.Files{"apps/web/a.yaml": "-> ../../../a.yaml", "../a.yaml": "kind: A"}, expected: outside},
		"base of a base": {
			files:    testtree.Files{"apps/web/kustomization.yaml": "resources: [b]", "apps/web/b/Kustomization": "components: [../../../../c]", "../c/kustomization.yaml": "{}"},
			expected: outside,
		},
		"base by URL":               {files: testtree.Files{"apps/web/kustomization.yaml": "resources: ['file:///srv/base']"}, expected: outside},
		"symlink in a chart":        {files: testtree.Files{"apps/web/Chart.yaml": "", "apps/web/files/a": "-> ../../../../a", "../a": ""}, expected: outside},
		"local dependency":          {files: testtree.Files{"apps/web/Chart.yaml": "dependencies: [{repository: 'file://../../../c'}]", "../c/Chart.yaml": ""}, expected: outside},
		"values outside":            {chart, render.Options{ValuesFiles: []string{"../../../values.yaml"}}, outside},
		"values by URL":             {chart, render.Options{ValuesFiles: []string{"https://values.invalid/a"}}, "given as a URL"},
		"values glob without match": {chart, render.Options{ValuesFiles: []string{"envs/*.yaml"}}, `"envs/*.yaml": file does not exist`},
		"values recursive glob":     {chart, render.Options{ValuesFiles: []string{"**/a.yaml"}}, "recursive glob"},
		"nested kustomization":      {testtree.Files{"apps/web/base/kustomization.yaml": "kind: Kustomization"}, render.Options{Recurse: true}, "inside a plain directory"},
		"values missing":            {chart, render.Options{ValuesFiles: []string{"--post-renderer=x"}}, "does not exist"},
		"release template":          {chart, render.Options{ReleaseName: `{{env "HOME"}}`}, "cannot be the name of a Helm release"},
		"no helm":                   {files: chart, expected: "needs helm, which is not on the PATH"},
		"no kustomize":              {files: testtree.Files{"apps/web/Chart.yaml": "", "apps/web/kustomization.yml": "{}"}, expected: "needs kustomize"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := build(t, test.files, test.opts); err == nil || !strings.Contains(err.Error(), test.expected) {
				t.Errorf("got %v, expected %q", err, test.expected)
			}
		})
	}
}
