//go:build e2e

package detect_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/detect"
)

// newChart returns a chart with one Deployment, whose env is a value.
func newChart(directory, name, workloadName, image string) testtree.Files {
	return testtree.Files{
		directory + "/Chart.yaml":       "{apiVersion: v2, name: " + name + ", version: 1.0.0}",
		directory + "/values.yaml":      "env: []\nreplicas: 1\n",
		directory + "/templates/w.yaml": newDeployment("'"+workloadName+"'", image+", env: {{ toJson .Values.env }} "),
	}
}

func mergeFiles(sets ...testtree.Files) testtree.Files {
	files := testtree.Files{}
	for _, set := range sets {
		maps.Copy(files, set)
	}
	return files
}

func formatDependent(name string, dependencies ...string) string {
	var entries []string
	for _, path := range dependencies {
		entries = append(
			entries,
			"{name: "+path[strings.LastIndex(path, "/")+1:]+", version: 1.0.0, repository: 'file://"+path+"'}",
		)
	}
	return "{apiVersion: v2, name: " + name + ", version: 1.0.0, dependencies: [" + strings.Join(entries, ", ") + "]}"
}

func TestProposalForChartsPassesItsTrial(t *testing.T) {
	const release, values = "{{ .Release.Name }}", "replicas: 2\n"
	overlays := newOverlays(map[string]string{"t": "t", "u": "u"})
	apiValues := func(directory string) testtree.Files {
		return testtree.Files{directory + "/values-t.yaml": "", directory + "/values-u.yaml": ""}
	}
	for name, test := range map[string]struct {
		files testtree.Files
		// injected is TENANT/APP for each result.
		tenant, expected, injected string
	}{
		"one Deployment": {
			files: newChart("chart", "shop", "web", "web"), expected: `appPath: chart; apps: [web]`, injected: "example/web",
		},
		"workload named after the release": {
			files: newChart("chart", "shop", release, "nginx"), tenant: "t",
			expected: `appPath: chart; apps: [shop]; appOverrides:;   shop: {workload: "{tenant}"}`, injected: "t/shop",
		},
		"umbrella": {
			files: mergeFiles(
				newChart("services/web", "web", release+"-web", "web"), newChart("services/api", "api", "api", "api"),
				newChart("services/db", "db", "db", "postgres"), apiValues("umbrella"),
				testtree.Files{"umbrella/Chart.yaml": formatDependent("all", "../services/web", "../services/api", "../services/db")},
			),
			expected: `appPath: umbrella; apps: [api, web]`, injected: "t/api t/web u/api u/web",
		},
		"umbrella for each tenant": {
			files: mergeFiles(
				newChart("services/web", "web", "web", "web"), newChart("services/api", "api", "api", "api"),
				testtree.Files{
					"envs/t/Chart.yaml": formatDependent("t", "../../services/web", "../../services/api"), "envs/t/values.yaml": "",
					"envs/u/Chart.yaml": formatDependent("u", "../../services/web"), "envs/u/values.yaml": "",
				},
			),
			expected: `tenants:; - {name: t}; - {name: u, apps: [web]}; appPath: "envs/{tenant}"; apps: [api, web]`, injected: "t/api t/web u/web",
		},
		"charts around a common one": {
			files: mergeFiles(newChart("charts/common", "common", release, "app"), newChart("charts/metrics", "metrics", release, "prom/prometheus"), testtree.Files{
				"charts/web/Chart.yaml": formatDependent("web", "../common"), "charts/web/values.yaml": "",
				"charts/api/Chart.yaml": formatDependent("api", "../common"), "charts/api/values.yaml": "",
				"charts/Chart.skeleton.yaml": "apiVersion: v2\nname: {{ name }}\n",
			}),
			expected: `appPath: "charts/{app}"; excludeApps: [Chart.skeleton, common, metrics]`, injected: "example/api example/web",
		},
		"chart among overlays": {
			files: mergeFiles(overlays, newChart("apps/api", "api", "api", "api"), apiValues("apps/api")), tenant: "t",
			expected: `appPath: "apps/{app}"`, injected: "t/api t/web u/api u/web",
		},
		"chart beside overlays": {
			files:    mergeFiles(overlays, newChart("charts/api", "api", "api", "api"), apiValues("charts/api")),
			expected: `appPath: "apps/{app}/overlays/{tenant}"; appOverrides:;   api: {path: charts/api}`, injected: "t/api t/web u/api u/web",
		},
		"chart of an app that has overlays too": {
			files:    mergeFiles(overlays, newChart("charts/web", "web", "web", "web")),
			expected: `appPath: "apps/{app}/overlays/{tenant}"`, injected: "t/web u/web",
		},
		"values for each tenant": {
			files: mergeFiles(newChart("chart", "web", "web", "web"), testtree.Files{
				"config/common.yaml": values, "config/envs/t-values.yaml": values, "config/envs/u-values.yaml": values, "config/regions/eu-values.yaml": values,
			}),
			expected: `appPath: chart; apps: [web]; helm:;   valuesFiles: [config/common.yaml, "config/envs/{tenant}-values.yaml"]`, injected: "t/web u/web",
		},
		"values in a directory of the chart": {
			files:    mergeFiles(newChart("chart", "web", "web", "web"), apiValues("chart/values")),
			expected: `appPath: chart; apps: [web]; helm:;   valuesFiles: ["chart/values/values-{tenant}.yaml"]`, injected: "t/web u/web",
		},
		"values for each tenant and app": {
			files: mergeFiles(newChart("charts/spring", "spring", release, "app"), testtree.Files{
				"envs/t/web.yaml": values, "envs/t/api.yaml": "", "envs/u/web.yaml": values,
			}),
			expected: `helm:;   chart: charts/spring;   valuesFiles: ["envs/{tenant}/{app}.yaml"]`, injected: "t/api t/web u/web",
		},
		"namespace in a later tenant's values": {
			files: mergeFiles(newChart("chart", "spring", release+"', namespace: '{{ .Values.namespace }}", "app"), testtree.Files{
				"envs/t/api.yaml": values, "envs/t/web.yaml": values, "envs/u/api.yaml": values, "envs/u/web.yaml": values,
				"envs/v/api.yaml": "namespace: other", "envs/v/web.yaml": "namespace: other",
			}),
			expected: `tenants:; - {name: t}; - {name: u}; - {name: v, namespace: other}; ` +
				`helm:;   chart: chart;   valuesFiles: ["envs/{tenant}/{app}.yaml"]`,
			injected: "t/api t/web u/api u/web v/api v/web",
		},
		"values in each app's directory": {
			files: mergeFiles(newChart("charts/spring", "spring", release, "app"), testtree.Files{
				"apps/web/values.yaml": values, "apps/web/values-t.yaml": values, "apps/api/values.yaml": values, "apps/api/values-t.yaml": values,
			}),
			expected: `helm:;   chart: charts/spring;   valuesFiles: ["apps/{app}/values.yaml", "apps/{app}/values-{tenant}.yaml"]`, injected: "t/api t/web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			proposal := propose(t, test.tenant, test.expected)
			file, err := proposal.ParseConfig(".")
			if err != nil {
				t.Fatal(err)
			}
			results, err := detect.Trial{Root: ".", Config: file, Tenants: proposal.ListTenants()}.Run(t.Context())
			var injected []string
			for _, result := range results {
				injected = append(injected, result.Tenant+"/"+result.App)
				if result.Err != nil || len(result.Targets) != 1 {
					t.Errorf("%s of %s: got %v and %v", result.App, result.Tenant, result.Targets, result.Err)
				}
			}
			if actual := strings.Join(injected, " "); err != nil || actual != test.injected {
				t.Errorf("got %q and %v, expected %q", actual, err, test.injected)
			}
		})
	}
}

func TestProposalBuildsOneReleaseOfEachLaterTenant(t *testing.T) {
	tenants, apps := []string{"t", "u", "v"}, []string{"api", "mail", "web"}
	files := newChart("chart", "spring", "{{ .Release.Name }}", "app")
	for _, tenant := range tenants {
		for _, app := range apps {
			files["envs/"+tenant+"/"+app+".yaml"] = "replicas: 2\n"
		}
	}
	testtree.CreateAndChdir(t, files)
	getBuildCount := testtree.CountBuilds(t)
	propose(t, "", `helm:;   chart: chart;   valuesFiles: ["envs/{tenant}/{app}.yaml"]`)
	if actual, expected := getBuildCount(), len(apps)+len(tenants)-1; actual != expected {
		t.Errorf("got %d builds, expected %d", actual, expected)
	}
}
