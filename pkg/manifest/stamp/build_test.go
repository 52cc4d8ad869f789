//go:build e2e

package stamp

import (
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

const (
	firstHash  = "1111111111111111111111111111111111111111111111111111111111111111"
	secondHash = "abababababababababababababababababababababababababababababababab"

	withEnv      = deployment + "        env:\n        - {name: A, value: a}\n        - {name: B, value: b}\n"
	overlayFiles = "apps/web/overlays/acme/kustomization.yaml apps/web/overlays/acme/web.tiersecret.yaml"
	patchFiles   = "apps/web/kustomization.yaml apps/web/web.tiersecret.yaml"
)

func runProgram(t *testing.T, commandLine string) (string, error) {
	t.Helper()
	args := strings.Fields(commandLine)
	output, err := exec.CommandContext(t.Context(), args[0], args[1:]...).Output()
	return string(output), err
}

func readTree(t *testing.T) testtree.Files {
	t.Helper()
	files := testtree.Files{}
	if err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			files[path] = string(data)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func stampApps(t *testing.T, layout appdir.Layout, hash string) []Edit {
	t.Helper()
	edits, err := planApps(t.Context(), layout, hash)
	if err != nil {
		assertRejected(t, err, "no error", "")
		t.FailNow()
	}
	for _, edit := range edits {
		edits[0].Files = append(slices.Clip(edits[0].Files), edit.Files...)
	}
	if err := Write(edits[0].Files); err != nil {
		t.Fatal(err)
	}
	return edits
}

// layoutTest is a repository, the files that stamping it changes, and a command that builds what the tenant deploys.
type layoutTest struct {
	files        testtree.Files
	layout       appdir.Layout
	paths, build string
	// hashCount is the number of workloads that get the hash, if more than one. parts must be in the build.
	hashCount int
	parts     []string
}

// run injects, updates and removes, and checks each result with an independent build.
func (test layoutTest) run(t *testing.T) {
	t.Helper()
	testtree.CreateAndChdir(t, test.files)
	original := readTree(t)
	for _, hash := range []string{firstHash, secondHash} {
		edits := stampApps(t, test.layout, hash)
		if hash == firstHash && listPaths(edits...) != test.paths {
			t.Errorf("changed %q, expected %q", listPaths(edits...), test.paths)
		}
		built, err := runProgram(t, test.build)
		if count := strings.Count(built, hash); err != nil || count != max(test.hashCount, 1) {
			t.Fatalf("%d hashes, %v in\n%s", count, err, built)
		}
		for _, part := range append(test.parts, newSpec("web", hash).Secret) {
			if !strings.Contains(strings.Join(strings.Fields(built), " "), part) {
				t.Errorf("no %q in\n%s", part, built)
			}
		}
	}
	path := os.Getenv("PATH")
	t.Setenv("PATH", "")
	for _, edit := range stampApps(t, test.layout, secondHash) {
		if edit.Action != ActionNone || edit.Observed.Injection.Hash != secondHash {
			t.Errorf("idle run: got %s, %+v", edit.Action, edit.Observed)
		}
	}
	t.Setenv("PATH", path)
	stampApps(t, test.layout, "")
	if diff := cmp.Diff(original, readTree(t)); diff != "" {
		t.Errorf("removal:\n%s", diff)
	}
}

func newOverlays(workloads, fields string) testtree.Files {
	return testtree.Files{
		"apps/web/base/kustomization.yaml": "resources: [w.yaml]", "apps/web/base/w.yaml": workloads,
		"apps/web/overlays/acme/kustomization.yaml":  "namespace: acme\nresources:\n- ../../base\n" + fields,
		"apps/web/overlays/other/kustomization.yaml": "resources: [../../base, missing.yaml] # fails if it is built",
	}
}

func newKustomization(fields string, more testtree.Files) testtree.Files {
	files := testtree.Files{"apps/web/kustomization.yaml": "resources: [w.yaml]\n" + fields, "apps/web/w.yaml": withEnv}
	maps.Copy(files, more)
	return files
}

func formatPatch(operation string) string {
	return "patches:\n- target: {name: web}\n  patch: '- " + operation + "'\n"
}

func TestKustomizeLayouts(t *testing.T) {
	const (
		buildOverlay = "kustomize build apps/web/overlays/acme"
		buildApp     = "kustomize build apps/web"
		envPath      = "/spec/template/spec/containers/0/env"
	)
	api, redis := strings.ReplaceAll(deployment, "web", "api"), strings.ReplaceAll(deployment, "web", "redis")
	worker := strings.ReplaceAll(
		deployment, "web", "worker",
	) + "        envFrom: [{secretRef: {name: acme-web-info}}]\n"
	job := strings.NewReplacer("apps/v1", "batch/v1", "Deployment", "Job", "worker", "seed").Replace(worker)
	asRollout := strings.NewReplacer("apps/v1", "argoproj.io/v1alpha1", "Deployment", "Rollout").Replace
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(deployment))
	}))
	defer server.Close()
	for name, test := range map[string]layoutTest{
		"overlay per tenant": {files: newOverlays(deployment, ""), paths: overlayFiles, build: buildOverlay},
		"Rollout with a sidecar": {
			files: newOverlays(asRollout(withEnv)+"      - {name: proxy, image: proxy}\n", ""), paths: overlayFiles, build: buildOverlay,
			parts: []string{"name: A", "image: proxy"},
		},
		"name prefix and a database": {files: newOverlays(redis+"---\n"+deployment, "namePrefix: eu-\nnameSuffix: .v1\n"), paths: overlayFiles, build: buildOverlay},
		"worker and Job in the base": {
			files: newOverlays(deployment+"---\n"+worker+"---\n"+job, ""), paths: overlayFiles, build: buildOverlay, hashCount: 2,
		},
		"patch replaces annotations": {
			files: newOverlays(deployment, formatPatch("{op: add, path: /spec/template/metadata/annotations, value: {a: b}}")),
			paths: overlayFiles, build: buildOverlay, parts: []string{"a: b"},
		},
		"replacement by index": {
			files: newKustomization("replacements:\n- source: {kind: Deployment, fieldPath: kind}\n  targets: [{select: {name: web}, fieldPaths: [spec.template.spec.containers.0.env.1.value]}]\n", nil),
			paths: patchFiles, build: buildApp, parts: []string{"name: A value: a - name: B value: Deployment"},
		},
		"patch removes by index": {files: newKustomization(formatPatch("{op: remove, path: "+envPath+"/0}"), nil), paths: patchFiles, build: buildApp, parts: []string{"name: B"}},
		"patch appends":          {files: newKustomization(formatPatch("{op: add, path: "+envPath+"/-, value: {name: C}}"), nil), paths: patchFiles, build: buildApp, parts: []string{"name: C"}},
		"patch replaces containers": {
			files: newKustomization("patches: [{path: p.yaml}]\n", testtree.Files{"apps/web/w.yaml": asRollout(withEnv), "apps/web/p.yaml": asRollout(deployment)}),
			paths: patchFiles, build: buildApp,
		},
		"transformers and generators": {
			files: newKustomization("transformers:\n  - t.yaml\nconfigMapGenerator: [{name: c, files: [k=data/c.txt], envs: [c.env]}]", testtree.Files{
				"apps/web/t.yaml":     "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, target: {name: web}, path: ops.yaml}",
				"apps/web/ops.yaml":   "- {op: replace, path: " + envPath + ", value: [{name: C}]}",
				"apps/web/data/c.txt": "text", "apps/web/c.env": "a=b",
			}),
			paths: patchFiles, build: buildApp, parts: []string{"name: C"},
		},
		"own workload without patches": {files: newKustomization("", nil), paths: "apps/web/w.yaml", build: buildApp},
		"aliased env":                  {files: newKustomization("", testtree.Files{"apps/web/w.yaml": deployment + "        env: &e [{name: A}]\n      - {name: proxy, env: *e}\n"}), paths: patchFiles, build: buildApp},
		"base inside the app, namespace overridden": {
			files: testtree.Files{
				"apps/web/kustomization.yaml": "namespace: acme\nresources: [base]", "apps/web/base/kustomization.yaml": "namespace: default\nresources: [w.yaml]",
				"apps/web/base/w.yaml": strings.Replace(deployment, "name: web", "name: web\n  namespace: dev", 1),
			},
			paths: "apps/web/base/w.yaml", build: buildApp,
		},
		"inner base of another tenant": {
			files: testtree.Files{
				"apps/web/kustomization.yaml": "resources: [base]", "apps/web/base/kustomization.yaml": "resources: [w.yaml]", "apps/web/base/w.yaml": deployment,
				"other/kustomization.yaml": "resources: [../apps/web/base]",
			},
			paths: patchFiles, build: buildApp,
		},
		"inner base of a nested overlay": {
			files: testtree.Files{
				"apps/web/kustomization.yaml": "resources: [base]", "apps/web/base/kustomization.yaml": "resources: [w.yaml]", "apps/web/base/w.yaml": deployment,
				"apps/web/variants/other/kustomization.yaml": "resources: [../../base]",
			},
			paths: patchFiles, build: buildApp,
		},
		"inner base of a nested overlay with the same namespace": {
			files: testtree.Files{
				"apps/web/kustomization.yaml": "resources: [base]", "apps/web/base/kustomization.yaml": "namespace: acme\nresources: [w.yaml]", "apps/web/base/w.yaml": deployment,
				"apps/web/preview/kustomization.yaml": "namePrefix: preview-\nresources: [../base]",
			},
			paths: patchFiles, build: buildApp,
		},
		"own file of a nested overlay": {
			files: newKustomization("", testtree.Files{"apps/web/other/kustomization.yaml": "resources: [../w.yaml]"}), paths: patchFiles, build: buildApp,
		},
		"inner base of a nested overlay, for all apps": {
			files: testtree.Files{
				"k8s/kustomization.yaml": "resources: [base]", "k8s/base/kustomization.yaml": "resources: [w.yaml]", "k8s/base/w.yaml": api + "---\n" + deployment,
				"k8s/tests/mesh/kustomization.yaml": "resources: [../../base]",
			},
			layout: appdir.Layout{AppPath: "k8s", Apps: []string{"api", "web"}},
			paths:  "k8s/api.tiersecret.yaml k8s/kustomization.yaml k8s/web.tiersecret.yaml", build: "kustomize build k8s", hashCount: 2,
		},
		"base outside the app, through a symlink": {
			files: testtree.Files{"apps/web/kustomization.yaml": "resources: [base]", "apps/web/base": "-> ../../base", "base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": deployment, "other/base": "-> ../base"},
			paths: patchFiles, build: buildApp,
		},
		"remote base and a database": {
			files: testtree.Files{"apps/web/kustomization.yaml": "resources: [" + server.URL + "/w.yaml, redis.yaml]", "apps/web/redis.yaml": redis},
			paths: patchFiles, build: buildApp,
		},
		"file outside the kustomization": {
			files: testtree.Files{"apps/web/kustomization.yaml": "resources: [../../shared/w.yaml]\n", "shared/w.yaml": deployment},
			paths: patchFiles, build: buildApp + " --load-restrictor=LoadRestrictionsNone",
		},
		"list of apps": {
			files: testtree.Files{"apps/kustomization.yaml": "namePrefix: eu-\nresources: [web.yaml, api]", "apps/web.yaml": deployment, "apps/api/kustomization.yaml": "resources: [w.yaml]", "apps/api/w.yaml": api},
			paths: "apps/api/w.yaml apps/web.yaml", build: "kustomize build apps", hashCount: 2,
		},
		"list of apps that patches env": {
			files: testtree.Files{"apps/kustomization.yaml": "resources: [web.yaml, api.yaml]\n" + formatPatch("{op: add, path: "+envPath+", value: [{name: C}]}"), "apps/web.yaml": deployment, "apps/api.yaml": api},
			paths: "apps/api.tiersecret.yaml apps/kustomization.yaml apps/web.tiersecret.yaml", build: "kustomize build apps", hashCount: 2, parts: []string{"name: C"},
		},
		"overlay in the tenant's list": {
			files: newKustomization("", testtree.Files{"clusters/prod/kustomization.yaml": "namespace: acme\nresources: [../../apps/web]"}),
			paths: "apps/web/w.yaml", build: "kustomize build clusters/prod",
		},
		"one overlay for all apps": {
			files:  testtree.Files{"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": api + "---\n" + redis + "---\n" + deployment, "envs/acme/kustomization.yaml": "resources: [../../base]\n"},
			layout: appdir.Layout{AppPath: "envs/acme", Apps: []string{"api", "web"}},
			paths:  "envs/acme/api.tiersecret.yaml envs/acme/kustomization.yaml envs/acme/web.tiersecret.yaml", build: "kustomize build envs/acme", hashCount: 2,
		},
	} {
		t.Run(name, test.run)
	}
}

func TestPatchUpdateChangesTwoLines(t *testing.T) {
	testtree.CreateAndChdir(t, newOverlays(withEnv, ""))
	stampApps(t, appdir.Layout{}, firstHash)
	edit, err := planWeb(t, secondHash)
	if err != nil || len(edit.Files) != 1 || len(edit.Files[0].Lines) != 4 || edit.Action != ActionUpdate {
		t.Errorf("got %s, %+v, %v", edit.Action, edit.Files, err)
	}
}

func TestDeletedPatchIsRegenerated(t *testing.T) {
	testtree.CreateAndChdir(t, newOverlays(deployment, ""))
	stampApps(t, appdir.Layout{}, firstHash)
	expected := readTree(t)
	if err := os.Remove("apps/web/overlays/acme/web.tiersecret.yaml"); err != nil {
		t.Fatal(err)
	}
	stampApps(t, appdir.Layout{}, firstHash)
	if diff := cmp.Diff(expected, readTree(t)); diff != "" {
		t.Error(diff)
	}
}

func TestInjectionInPlaceFallsBackToAPatch(t *testing.T) {
	testtree.CreateAndChdir(t, newKustomization("", nil))
	stampApps(t, appdir.Layout{}, firstHash)
	overwrite := "resources: [w.yaml]\n" + formatPatch(
		"{op: replace, path: /spec/template/spec/containers/0/env, value: []}",
	)
	if err := os.WriteFile("apps/web/kustomization.yaml", []byte(overwrite), 0o600); err != nil {
		t.Fatal(err)
	}
	if paths := listPaths(stampApps(t, appdir.Layout{}, secondHash)...); paths != patchFiles {
		t.Errorf("changed %q, expected %q", paths, patchFiles)
	}
}

func TestKubectlReplacesKustomize(t *testing.T) {
	kubectl, err := exec.LookPath("kubectl")
	if err != nil {
		t.Fatal(err)
	}
	files := newOverlays(deployment, "")
	files["../bin/kubectl"] = "-> " + kubectl
	testtree.CreateAndChdir(t, files)
	bin, _ := filepath.Abs("../bin")
	t.Setenv("PATH", bin)
	if paths := listPaths(stampApps(t, appdir.Layout{}, firstHash)...); paths != overlayFiles {
		t.Errorf("changed %q, expected %q", paths, overlayFiles)
	}
}

func TestKustomizeRejections(t *testing.T) {
	for name, test := range map[string]struct {
		files          testtree.Files
		expected, hint string
	}{
		"build fails":        {newOverlays(deployment, "- missing.yaml\n"), "cannot build the unedited files: apps/web/overlays/acme: kustomize build failed", "run kustomize"},
		"patch sets literal": {newKustomization(formatPatch("{op: add, path: /spec/template/spec/containers/0/env/-, value: {name: SPRING_APPLICATION_JSON, value: x}}"), nil), "literal value", "document"},
		"generated ConfigMap": {
			newOverlays(deployment+"        envFrom: [{configMapRef: {name: c}}]\n", "configMapGenerator: [{name: c, literals: [SPRING_APPLICATION_JSON=x]}]"),
			"literal value in ConfigMap", "document",
		},
		"outer patch removes the injection": {
			newKustomization("", testtree.Files{"clusters/acme/kustomization.yaml": "resources: [../../apps/web]\n" + formatPatch("{op: remove, path: /spec/template/spec/containers/0/env}")}),
			`in the build of clusters/acme, Deployment "web" lacks`, `appPath: "clusters/{tenant}"`,
		},
		"another app includes it": {
			newKustomization("", testtree.Files{"apps/api/kustomization.yaml": "namePrefix: api-\nresources: [../web]"}),
			"the kustomization in apps/api includes it", "move the shared files into a base that both include",
		},
		"outer patch counts entries": {
			newKustomization("", testtree.Files{"clusters/acme/kustomization.yaml": "resources: [../../apps/web]\n" + formatPatch("{op: remove, path: /spec/template/spec/containers/0/env/1}")}),
			"also changes spec.template.spec.containers[0].env[0].name", "appPath",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			_, err := planWeb(t, firstHash)
			assertRejected(t, err, test.expected, test.hint)
		})
	}
}
