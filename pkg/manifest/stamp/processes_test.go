//go:build e2e

package stamp

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// newOverlayApps returns an app with a base and an overlay for each of names.
func newOverlayApps(names ...string) testtree.Files {
	files := testtree.Files{}
	for _, name := range names {
		for path, content := range newOverlays(deployment, "") {
			files[strings.ReplaceAll(path, "web", name)] = strings.ReplaceAll(content, "web", name)
		}
	}
	return files
}

func TestVerifiedInjectionIsBuiltOnlyWithOtherInputs(t *testing.T) {
	api := strings.ReplaceAll(deployment, "web", "api")
	for name, test := range map[string]struct {
		files  testtree.Files
		layout appdir.Layout
		// inputs are read by the build, and unrelatedPath is not.
		inputs        []string
		unrelatedPath string
	}{
		"overlay": {
			files:         newOverlays(deployment, ""),
			inputs:        []string{basePath, overlayDirectory + "/kustomization.yaml", patchPath},
			unrelatedPath: "apps/web/overlays/other/kustomization.yaml",
		},
		"kustomization with its own workload": {
			files:         newKustomization("configMapGenerator: [{name: c, envs: [c.env]}]\n", testtree.Files{"apps/web/c.env": "a=b"}),
			inputs:        []string{"apps/web/w.yaml", "apps/web/c.env"},
			unrelatedPath: "apps/web/README.md",
		},
		"one overlay for all apps": {
			files: testtree.Files{
				"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": api + "---\n" + deployment,
				"envs/acme/kustomization.yaml": "resources: [../../base]\n",
			},
			layout:        appdir.Layout{AppPath: "envs/acme", Apps: []string{"api", "web"}},
			inputs:        []string{"base/w.yaml"},
			unrelatedPath: "base/README.md",
		},
		"chart": {
			files:         newChart("apps/web", testtree.Files{"apps/web/values-acme.yaml": ""}),
			inputs:        []string{"apps/web/templates/w.yaml", "apps/web/values.yaml", "apps/web/values-acme.yaml"},
			unrelatedPath: "apps/web/values-other.yaml",
		},
		"chart that reads its files": {
			files:         newChart("apps/web", testtree.Files{"apps/web/templates/NOTES.txt": `{{ .Files.Get "a.yaml" }}`, "apps/web/a.yaml": ""}),
			inputs:        []string{"apps/web/a.yaml"},
			unrelatedPath: "README.md",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			getCount, runCount := testtree.CountBuilds(t), 0
			assertBuilds := func(step string, expected bool) {
				t.Helper()
				runCount++
				hash := strings.Repeat(fmt.Sprintf("a%x", runCount), 32)
				stampApps(t, test.layout, hash)
				if count := getCount(); count > 0 != expected {
					t.Errorf("%s: got %d processes", step, count)
				}
			}
			assertBuilds("the first injection", true)
			testtree.CreateAndChdir(t, readTree(t))
			writeFile(t, test.unrelatedPath, "# edited\n")
			assertBuilds("a new value in a copy of the repository", false)
			for _, path := range test.inputs {
				writeFile(t, path, readTree(t)[path]+"\n# edited\n")
				assertBuilds("an edit of "+path, true)
				assertBuilds("the value after that", false)
			}
		})
	}
}

func TestAnotherRequestIsBuilt(t *testing.T) {
	for name, modify := range map[string]func(*appdir.Request){
		"a new variable": func(r *appdir.Request) { r.Spec.Projection.Variables = []string{"PORT", "URL"} },
		"a new file":     func(r *appdir.Request) { r.Spec.Projection.Files = []string{"/a.pem"} },
		"a fixed name":   func(r *appdir.Request) { r.Spec.Secret = "acme-web-info" },
		"a container":    func(r *appdir.Request) { r.App.Selector.Container = "web" },
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, newOverlays(deployment, ""))
			projection := naming.Projection{Format: naming.FormatEnv, Variables: []string{"PORT"}}
			stampRequest(t, newWebRequest(t, firstHash, projection))
			getCount, request := testtree.CountBuilds(t), newWebRequest(t, secondHash, projection)
			modify(&request)
			stampRequest(t, request)
			if getCount() == 0 {
				t.Error("nothing was built")
			}
		})
	}
}

func TestOverlaysShareAProcess(t *testing.T) {
	const sharedObject = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}\n"
	for name, test := range map[string]struct {
		files         testtree.Files
		expectedCount int
	}{
		"independent overlays": {expectedCount: 2},
		"one with a setting of the whole process": {
			testtree.Files{overlayDirectory + "/kustomization.yaml": "resources: [../../base]\nsortOptions: {order: fifo}\n"}, 2 + 2,
		},
		"two with the same object": {
			testtree.Files{
				basePath:               deployment + sharedObject,
				"apps/api/base/w.yaml": strings.ReplaceAll(deployment, "web", "api") + sharedObject,
			},
			1 + 3*2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := newOverlayApps("api", "shop", "web")
			maps.Copy(files, test.files)
			testtree.CreateAndChdir(t, files)
			getCount := testtree.CountBuilds(t)
			stampApps(t, appdir.Layout{}, firstHash)
			if count := getCount(); count != test.expectedCount {
				t.Errorf("got %d processes, expected %d", count, test.expectedCount)
			}
			for _, app := range []string{"api", "shop", "web"} {
				built, err := runProgram(t, "kustomize build apps/"+app+"/overlays/acme")
				if err != nil || !strings.Contains(built, newSpec(app, firstHash).Secret) {
					t.Errorf("%v\n%s", err, built)
				}
			}
		})
	}
}

func TestFailedAppDoesNotFailTheOthers(t *testing.T) {
	api := strings.ReplaceAll(deployment, "web", "api")
	brokenOverlay := newOverlayApps("api", "web")
	brokenOverlay[overlayDirectory+"/kustomization.yaml"] = "resources: [../../base]\npatches: [{path: missing.yaml}]\n"
	for name, test := range map[string]struct {
		files    testtree.Files
		layout   appdir.Layout
		expected string
	}{
		"in one process": {files: brokenOverlay, expected: "apps/web/overlays/acme: kustomize build failed"},
		"in one build": {
			files: testtree.Files{
				"k8s/kustomization.yaml": "resources: [w.yaml]", "k8s/w.yaml": api + "---\n" + withEnv,
				"clusters/acme/kustomization.yaml": "resources: [../../k8s]\n" +
					formatPatch("{op: remove, path: /spec/template/spec/containers/0/env}"),
			},
			layout:   appdir.Layout{AppPath: "k8s", Apps: []string{"api", "web"}},
			expected: `Deployment "web" lacks`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			test.layout.Tenant, test.layout.BaseDir, test.layout.AppsDir = "acme", ".", "apps"
			apps, err := test.layout.Discover()
			if err != nil {
				t.Fatal(err)
			}
			edits, errs := NewPlanner(".", nil).Plan(t.Context(), []appdir.Request{
				{App: apps[0], Spec: newSpec("api", firstHash)}, {App: apps[1], Spec: newSpec("web", firstHash)},
			})
			assertRejected(t, errs[1], test.expected, "")
			if errs[0] != nil || edits[0].Action != ActionInject {
				t.Fatalf("api: got %s and the error %v", edits[0].Action, errs[0])
			}
			for _, file := range edits[0].Files {
				if strings.Contains(string(file.After), "acme-web-info") {
					t.Errorf("%s has the injection of web", file.Path)
				}
			}
		})
	}
}
