package detect_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/detect"
)

func newDeployment(name, image string) string {
	return fmt.Sprintf(
		"---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\nspec: {template: {spec: {containers: [{name: main, image: %s}]}}}\n",
		name,
		image,
	)
}

func TestInspectProposesAConfigThatLoads(t *testing.T) {
	t.Setenv("PATH", "") // the proposal does not depend on a build
	web := newDeployment("web", "web")
	api := newDeployment("api", "api")
	redis := newDeployment("cache", "docker.io/redis")
	const overlay = "resources: [../../base]"
	for name, test := range map[string]struct {
		files                  testtree.Files
		tenant, expected, apps string
	}{
		"apps directory": {
			files:    testtree.Files{"apps/web/w.yaml": web, "apps/blog-k8s/w.yaml": newDeployment("blog", "blog") + redis, "apps/proxy/w.yaml": newDeployment("proxy", "nginx"), "old/all.yaml": web + api},
			expected: `appPath: "apps/{app}"; excludeApps: [proxy]; appOverrides:;   blog-k8s: {workload: blog}`, apps: "blog-k8s proxy web",
		},
		"file per app": {files: testtree.Files{"apps/web.yaml": web, "apps/api.yaml": api}, expected: `appPath: "apps/{app}"`, apps: "api web"},
		"overlay per tenant": {
			files: testtree.Files{
				"k8s/web/base/kustomization.yaml": "resources: [w.yaml]", "k8s/web/base/w.yaml": web, "k8s/api/base/kustomization.yaml": "resources: [w.yaml]", "k8s/api/base/w.yaml": api,
				"k8s/web/overlays/t/kustomization.yaml": overlay + "\nnamespace: shop-t", "k8s/api/overlays/t/kustomization.yaml": overlay, "k8s/web/overlays/a/kustomization.yaml": overlay,
			},
			expected: `namespace: "shop-{tenant}"; appPath: "k8s/{app}/overlays/{tenant}"`, apps: "api web",
		},
		"one overlay for all apps": {
			files:  testtree.Files{"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": web + api + redis, "prod/t/kustomization.yaml": overlay, "prod/u/kustomization.yaml": overlay},
			tenant: "t", expected: `appPath: "prod/{tenant}"; apps: [api, web]`, apps: "api web",
		},
		"the tenant's overlay beside a larger example": {
			files: testtree.Files{
				"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": web, "overlays/t/kustomization.yaml": overlay,
				"example/all.yaml": web + api + newDeployment("mesh", "mesh"),
			},
			tenant: "t", expected: `appPath: "overlays/{tenant}"; apps: [web]`, apps: "web",
		},
		"the tenant's directories beside more examples": {
			files:  testtree.Files{"k8s/web/t/w.yaml": web, "k8s/api/t/w.yaml": api, "docs/a/w.yaml": web, "docs/b/w.yaml": web, "docs/c/w.yaml": web},
			tenant: "t", expected: `appPath: "k8s/{app}/{tenant}"`, apps: "api web",
		},
		"the apps directory beside one file of the tenant": {
			files:  testtree.Files{"apps/web.yaml": web, "apps/api.yaml": api, "extras/t/mesh.yaml": newDeployment("mesh", "mesh")},
			tenant: "t", expected: `appPath: "apps/{app}"`, apps: "api web",
		},
		"namespace of one overlay": {
			files:    testtree.Files{"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": web, "envs/t/kustomization.yaml": overlay + "\nnamespace: qa"},
			expected: `tenants:; - {name: t, namespace: qa}; appPath: "envs/{tenant}"; apps: [web]`, apps: "web",
		},
		"namespace of one app among several": {
			files:    testtree.Files{"apps/web.yaml": web, "apps/api.yaml": api, "apps/mesh.yaml": newDeployment("mesh, namespace: mesh", "mesh")},
			expected: `appPath: "apps/{app}"`, apps: "api mesh web",
		},
		"sole chart": {files: testtree.Files{"charts/web/Chart.yaml": ""}, expected: `appPath: charts/web; apps: [web]`, apps: "web"},
		"chart per app": {
			files:    testtree.Files{"src/web/chart/Chart.yaml": "", "src/api/chart/Chart.yaml": ""},
			expected: `appPath: "src/{app}/chart"`, apps: "api web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			proposal, err := detect.Inspect(t.Context(), ".", test.tenant, nil)
			if err != nil {
				t.Fatal(err)
			}
			text := proposal.FormatConfig()
			settings := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool {
				return line == "" || line[0] == '#'
			})
			if diff := cmp.Diff(test.expected, strings.Join(settings, "; ")); diff != "" {
				t.Error(diff)
			}
			actual := discoverApps(t, text)
			if actual != test.apps || len(proposal.Results) != len(strings.Fields(test.apps)) {
				t.Errorf("got the apps %q and %d results, expected %q", actual, len(proposal.Results), test.apps)
			}
		})
	}
}

func discoverApps(t *testing.T, text []byte) string {
	t.Helper()
	if err := os.WriteFile(config.DefaultName, text, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := config.Load("")
	if err != nil {
		t.Fatal(err)
	}
	tenants, err := file.Select(config.Selection{Names: []string{"t"}}, config.Flags{})
	if err != nil {
		t.Fatal(err)
	}
	apps, err := tenants[0].Layout.Discover()
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, app := range apps {
		names = append(names, app.Name)
	}
	return strings.Join(names, " ")
}

func TestInspectRejectsARepositoryWithoutWorkloads(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web/service.yaml": "apiVersion: v1\nkind: Service"})
	_, err := detect.Inspect(t.Context(), ".", "", nil)
	if err == nil || !strings.Contains(err.Error(), "found no workload") {
		t.Errorf("got %v", err)
	}
}
