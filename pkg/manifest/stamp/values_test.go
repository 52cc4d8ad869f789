//go:build e2e

package stamp

import (
	"maps"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

const chartFile = "apiVersion: v2\nname: web\nversion: 1.0.0\n"

// newTemplate returns a Deployment with one more line in its env, and one in its annotations.
func newTemplate(name, envLine, annotationsLine string) string {
	return strings.NewReplacer("web", name, "labels: {app: web}", "annotations:\n        "+annotationsLine).
		Replace(withEnv) +
		"        " + envLine + "\n"
}

func newDefaultTemplate(name, valuesPrefix string) string {
	return newTemplate(
		name,
		"{{ with "+valuesPrefix+".configSecret }}- {name: SPRING_APPLICATION_JSON, valueFrom: {secretKeyRef: {name: {{ . }}, key: SPRING_APPLICATION_JSON}}}{{ end }}",
		"{{ toJson "+valuesPrefix+".podAnnotations }}",
	)
}

func newChart(dir string, more testtree.Files) testtree.Files {
	files := testtree.Files{
		dir + "/Chart.yaml": chartFile, dir + "/values.yaml": "# defaults\npodAnnotations: {}\n",
		dir + "/templates/w.yaml": newDefaultTemplate("{{ .Release.Name }}", ".Values"),
	}
	maps.Copy(files, more)
	return files
}

func TestHelmLayouts(t *testing.T) {
	for name, test := range map[string]layoutTest{
		"chart per app": {files: newChart("apps/web", nil), paths: "apps/web/values.yaml", build: "helm template web apps/web"},
		"nested chart": {
			files: newChart("src/web/chart", testtree.Files{"src/web/openapi.yaml": "openapi: 3.0.0"}), layout: appdir.Layout{AppPath: "src/{app}"},
			paths: "src/web/chart/values.yaml", build: "helm template web src/web/chart",
		},
		"values file per tenant": {
			files: newChart("apps/web", testtree.Files{"apps/web/values-acme.yaml": "", "apps/web/values-other.yaml": ""}),
			paths: "apps/web/values-acme.yaml", build: "helm template web apps/web -f apps/web/values-acme.yaml",
		},
		"shared chart": {
			files:  newChart("charts/spring", testtree.Files{"envs/acme/web.yaml": "replicas: 2 # note\r\n", "envs/acme/api.yaml": "podAnnotations:\n  a: b\n", "envs/other/web.yaml": ""}),
			layout: appdir.Layout{Helm: appdir.Helm{Chart: "charts/spring", ValuesFiles: []string{"values.yaml", "envs/{tenant}/{app}.yaml"}}},
			paths:  "envs/acme/api.yaml envs/acme/web.yaml", build: "helm template web charts/spring -f envs/acme/web.yaml",
		},
		"values in the app's directory": {
			files: newChart("charts/spring", testtree.Files{"apps/web/values.yaml": "a: b\n"}), layout: appdir.Layout{Helm: appdir.Helm{Chart: "charts/spring"}},
			paths: "apps/web/values.yaml", build: "helm template web charts/spring -f apps/web/values.yaml",
		},
		"one release for all apps": {
			files: newChart("chart", testtree.Files{
				"chart/values.yaml": "{web: {}, api: {}}", "envs/acme.yaml": "web:\n  replicas: 2\n",
				"chart/templates/w.yaml": newDefaultTemplate("web", ".Values.web"), "chart/templates/a.yaml": newDefaultTemplate("api", ".Values.api"),
			}),
			layout: appdir.Layout{Apps: []string{"api", "web"}, Helm: appdir.Helm{Chart: "chart", ValuesFiles: []string{"envs/{tenant}.yaml"}}},
			paths:  "envs/acme.yaml", build: "helm template acme chart -f envs/acme.yaml", hashCount: 2,
		},
		"random password": {
			files: newChart("apps/web", testtree.Files{"apps/web/templates/s.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {p: {{ randAlpha 20 }} }}"}),
			paths: "apps/web/values.yaml", build: "helm template web apps/web",
		},
	} {
		t.Run(name, test.run)
	}
}

func TestHelmRejections(t *testing.T) {
	for name, test := range map[string]struct {
		files          testtree.Files
		layout         appdir.Layout
		expected, hint string
	}{
		"value changes another object": {
			files:    newChart("apps/web", testtree.Files{"apps/web/templates/c.yaml": "{kind: ConfigMap, metadata: {name: c}, data: {a: {{ empty .Values.configSecret }} }}"}),
			expected: `also changes data.a of ConfigMap "c"`, hint: "only the app's pod template",
		},
		"shared key": {
			files: newChart("chart", nil), layout: appdir.Layout{AppPath: "chart", Apps: []string{"api", "web"}, Helm: appdir.Helm{SecretNameKey: "secret"}},
			expected: "has no {app}", hint: `"{app}.secret"`,
		},
		"last file shared by tenants": {
			files: newChart("apps/web", testtree.Files{"acme.yaml": ""}), layout: appdir.Layout{Helm: appdir.Helm{ValuesFiles: []string{"{tenant}.yaml", "values.yaml"}}},
			expected: "all tenants share it", hint: "{tenant}",
		},
		"missing values file": {
			files: newChart("apps/web", nil), layout: appdir.Layout{Helm: appdir.Helm{ValuesFiles: []string{"{tenant}.yaml"}}},
			expected: "acme.yaml of app web matches no file", hint: "create",
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			_, err := planApps(t.Context(), test.layout, firstHash)
			assertRejected(t, err, test.expected, test.hint)
		})
	}
}
