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

func TestProposeReturnsAConfigThatLoads(t *testing.T) {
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
		"infrastructure beside the apps": {
			files: testtree.Files{
				"apps/web.yaml": web, "apps/consumer.yaml": newDeployment("consumer", "shop/kafka-consumer"),
				"apps/graph.yaml": newDeployment("graph", "'neo4j:5'"), "apps/broker.yaml": newDeployment("broker", "confluentinc/cp-kafka"),
				"apps/charts.yaml": newDeployment("charts", "grafana/grafana"), "apps/metrics.yaml": newDeployment("metrics", "prom/prometheus"),
			},
			expected: `appPath: "apps/{app}"; excludeApps: [broker, charts, graph, metrics]`, apps: "broker charts consumer graph metrics web",
		},
		"workload with the app's name inside its own": {
			files: testtree.Files{
				"apps/web.yaml":       web,
				"apps/discovery.yaml": newDeployment("cache-deployment", "cache") + newDeployment("x-discovery-deployment", "x"),
			},
			expected: `appPath: "apps/{app}"; appOverrides:;   discovery: {workload: x-discovery-deployment}`, apps: "discovery web",
		},
		"sidecar before the app's container": {
			files:    testtree.Files{"apps/api.yaml": api, "apps/web.yaml": strings.Replace(web, "[", "[{name: proxy, image: envoyproxy/envoy}, ", 1)},
			expected: `appPath: "apps/{app}"; appOverrides:;   web: {container: main}`, apps: "api web",
		},
		"directory with several services": {
			files:    testtree.Files{"apps/blog.yaml": newDeployment("blog", "blog"), "apps/shop.yaml": web + api},
			expected: `appPath: "apps/{app}"; excludeApps: [shop]; appOverrides:;   api: {path: apps/shop.yaml};   web: {path: apps/shop.yaml}`, apps: "api blog shop web",
		},
		"one overlay for each cluster": {
			files: testtree.Files{
				"base/kustomization.yaml": "resources: [w.yaml]", "base/w.yaml": web,
				"clusters/a/overlays/t/kustomization.yaml": "resources: [../../../../base]", "clusters/b/overlays/t/kustomization.yaml": "resources: [../../../../base]",
			},
			expected: `appPath: "clusters/a/overlays/{tenant}"; apps: [web]`, apps: "web",
		},
		"apps at different depths": {
			files: testtree.Files{
				"src/web/k8s/t/w.yaml": web, "src/blog/k8s/t/w.yaml": newDeployment("blog", "blog"), "src/team/api/k8s/t/w.yaml": api,
			},
			tenant: "t", expected: `appPath: "src/{app}/k8s/{tenant}"; appOverrides:;   api: {path: "src/team/api/k8s/{tenant}"}`, apps: "api blog web",
		},
		"entries that cannot be apps": {
			files:    testtree.Files{"apps/web.yaml": web, "apps/api.yaml": api, "apps/_shared/a.txt": "", "apps/Chart.skeleton.yaml": "name: {{ name }}"},
			expected: `appPath: "apps/{app}"; excludeApps: [Chart.skeleton, _shared]`, apps: "api web",
		},
		"sole chart": {files: testtree.Files{"charts/web/Chart.yaml": ""}, expected: `appPath: charts/web; apps: [web]`, apps: "web"},
		"chart per app": {
			files:    testtree.Files{"src/web/chart/Chart.yaml": "", "src/api/chart/Chart.yaml": ""},
			expected: `appPath: "src/{app}/chart"`, apps: "api web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			proposal := propose(t, test.tenant, test.expected)
			if actual := discoverApps(t, proposal.FormatConfig()); actual != test.apps {
				t.Errorf("got the apps %q, expected %q", actual, test.apps)
			}
		})
	}
}

// propose compares the lines of the config that are not comments with expected, in which semicolons separate them.
func propose(t *testing.T, tenant, expected string) *detect.Proposal {
	t.Helper()
	proposal, err := detect.Propose(t.Context(), ".", tenant, nil)
	if err != nil {
		t.Fatal(err)
	}
	settings := slices.DeleteFunc(strings.Split(string(proposal.FormatConfig()), "\n"), func(line string) bool {
		return line == "" || line[0] == '#'
	})
	if diff := cmp.Diff(expected, strings.Join(settings, "; ")); diff != "" {
		t.Error(diff)
	}
	return proposal
}

// newOverlays returns a base with the app web, and an overlay for each tenant, which sets its namespace.
func newOverlays(namespaces map[string]string) testtree.Files {
	files := testtree.Files{
		"apps/web/base/kustomization.yaml": "resources: [w.yaml]", "apps/web/base/w.yaml": newDeployment("web", "web"),
	}
	for tenant, namespace := range namespaces {
		files["apps/web/overlays/"+tenant+"/kustomization.yaml"] = "resources: [../../base]\nnamespace: " + namespace
	}
	return files
}

func TestProposeFitsTheNamespacesOfAllTenants(t *testing.T) {
	const appPath = `appPath: "apps/{app}/overlays/{tenant}"`
	for expected, namespaces := range map[string]map[string]string{
		`namespace: "products-{tenant}"; `: {"prod": "products-prod", "dev": "products-dev"},
		`namespace: "{tenant}-products"; `: {"prod": "prod-products"},
		`namespace: "shop{tenant}"; `:      {"prod": "shopprod", "test": "shoptest"},
		`namespace: shop; `:                {"prod": "shop", "dev": "shop"},
		``:                                 {"prod": "prod", "dev": "dev"},
		`tenants:; - {name: prod, namespace: products}; `: {"prod": "products"},
		`namespace: "a-{tenant}"; tenants:; - {name: prod}; - {name: dev}; - {name: qa, namespace: b}; `: {
			"prod": "a-prod", "dev": "a-dev", "qa": "b",
		},
		`tenants:; - {name: prod, namespace: live}; - {name: eu, namespace: live}; - {name: qa, namespace: b}; `: {
			"prod": "live", "eu": "live", "qa": "b",
		},
	} {
		t.Run(expected, func(t *testing.T) {
			testtree.CreateAndChdir(t, newOverlays(namespaces))
			propose(t, "prod", expected+appPath)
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

func TestTrialExcludesAppsThatCannotUseTheSecret(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{
		"apps/web.yaml": newDeployment("web", "web"), "apps/api.yaml": newDeployment("api", "api"),
		"apps/mesh.yaml": newDeployment("mesh, namespace: mesh", "mesh"), "apps/docs/README.md": "",
		"apps/orders-db.yaml": newDeployment("orders-db", "shop/orders-db"),
	})
	proposal := propose(t, "t", `appPath: "apps/{app}"; excludeApps: [orders-db]`)
	file, err := proposal.ParseConfig(".")
	if err != nil {
		t.Fatal(err)
	}
	results, err := detect.Trial{Root: ".", Config: file, Tenants: proposal.ListTenants()}.Run(t.Context())
	results = proposal.ExcludeUnrelatedApps(results)
	if text := string(
		proposal.FormatConfig(),
	); err != nil || len(results) != 2 ||
		!strings.Contains(text, "[docs, mesh, orders-db]") {
		t.Errorf("got %v and %v with\n%s", results, err, text)
	}
}

func TestProposeRejectsARepositoryWithoutWorkloads(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web/service.yaml": "apiVersion: v1\nkind: Service"})
	_, err := detect.Propose(t.Context(), ".", "", nil)
	if err == nil || !strings.Contains(err.Error(), "found no workload") {
		t.Errorf("got %v", err)
	}
}
