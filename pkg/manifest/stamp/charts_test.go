//go:build e2e

package stamp

import (
	gocmp "cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chartprobe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const buildWeb = "helm template web apps/web -f apps/web/values-acme.yaml"

// formatField returns the template lines that render a value as a field, unless it is empty.
func formatField(column int, field, expression string) string {
	return fmt.Sprintf("{{- with %s }}\n%*s%s: {{ toJson . }}\n{{- end }}\n", expression, column, "", field)
}

// formatChartWorkload returns a Deployment with more lines in its pod's metadata and after its container's image.
func formatChartWorkload(name, metadataLines, containerLines string) string {
	return "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + name + "\nspec:\n  template:\n    metadata:\n" +
		"      labels: {a: b}\n" + metadataLines + "    spec:\n      containers:\n      - name: main\n" +
		"        image: " + name + "\n" + containerLines
}

func formatFullWorkload(name, values string) string {
	return formatChartWorkload(
		name,
		formatField(6, "annotations", values+".podAnnotations"),
		formatField(8, "env", values+".extraEnvVars")+formatField(8, "envFrom", values+".envFrom")+
			formatField(
				8,
				"volumeMounts",
				values+".extraVolumeMounts",
			)+formatField(6, "volumes", values+".extraVolumes"),
	)
}

func newWebChart(template, defaults, tenantValues string) testtree.Files {
	return testtree.Files{
		"apps/web/Chart.yaml": chartFile, "apps/web/templates/w.yaml": template,
		"apps/web/values.yaml": defaults, "apps/web/values-acme.yaml": tenantValues,
	}
}

func addFiles(files, more testtree.Files) testtree.Files {
	maps.Copy(files, more)
	return files
}

func listProjections() map[string]naming.Projection {
	env := naming.AppFormat{Format: naming.FormatEnv}
	return map[string]naming.Projection{
		"spring-json":    {},
		"env":            {AppFormat: env, Variables: []string{"DB_URL", "DB_USER"}},
		"file":           {AppFormat: naming.AppFormat{Format: naming.FormatFile, MountPath: "/config/app.json"}},
		"with files":     {Files: []string{"/etc/a.pem", "/etc/b.pem"}},
		"env with files": {AppFormat: env, Variables: []string{"DB_URL"}, Files: []string{"/etc/a.pem"}},
	}
}

// chartRun is one run of stamp for all apps of a layout.
type chartRun struct {
	layout appdir.Layout
	// tenant defaults to acme.
	tenant, hash string
	projection   naming.Projection
	adopts       bool
	// planner is new for each run, unless it is set.
	planner *Planner
}

func (r chartRun) plan(t *testing.T) ([]Edit, error) {
	t.Helper()
	r.layout.Tenant, r.layout.BaseDir, r.layout.AppsDir = gocmp.Or(r.tenant, "acme"), ".", "apps"
	apps, err := r.layout.Discover()
	if err != nil {
		t.Fatal(err)
	}
	var requests []appdir.Request
	for _, app := range apps {
		spec := newSpec(app.Name, r.hash)
		spec.Tenant, spec.Projection = r.layout.Tenant, r.projection
		spec.Secret = strings.Replace(spec.Secret, "acme", spec.Tenant, 1)
		requests = append(requests, appdir.Request{App: app, Spec: spec, Adopt: r.adopts})
	}
	edits, errs := gocmp.Or(r.planner, NewPlanner(".", nil)).Plan(t.Context(), requests)
	return edits, gocmp.Or(errs...)
}

func (r chartRun) stamp(t *testing.T) []Edit {
	t.Helper()
	edits, err := r.plan(t)
	if err != nil {
		assertRejected(t, err, "no error", "")
		t.FailNow()
	}
	var files []File
	for _, edit := range edits {
		files = append(files, edit.Files...)
	}
	if err := Write(files); err != nil {
		t.Fatal(err)
	}
	return edits
}

// assertBuilt compares the number of occurrences of each text in a build, whose quotes and spaces are removed.
func assertBuilt(t *testing.T, commandLine string, counts map[string]int) {
	t.Helper()
	built, err := runProgram(t, commandLine)
	compact := strings.NewReplacer(`"`, "", " ", "", "\n", "").Replace(built)
	for text, expected := range counts {
		if count := strings.Count(compact, text); err != nil || count != expected {
			t.Errorf("got %d of %q, expected %d, error %v, in\n%s", count, text, expected, err, built)
		}
	}
}

func TestChartWithItsOwnValues(t *testing.T) {
	const ownEntry = "extraEnvVars:\n- name: OWN\n  value: kept\n"
	annotations := formatField(6, "annotations", ".Values.podAnnotations")
	newChartWith := func(lines, defaults string) testtree.Files {
		return newWebChart(formatChartWorkload("web", annotations, lines), defaults, "# acme\n")
	}
	secret := newSpec("web", secondHash).Secret
	variable := "name:" + secret
	formatMapLines := func(value string) string {
		return "        env:\n{{- range $name, $value := .Values.env }}\n        - name: {{ $name }}\n" +
			"          valueFrom: {{ toJson " + value + " }}\n{{- end }}\n"
	}
	for name, test := range map[string]struct {
		files    testtree.Files
		expected map[string]int
	}{
		"own entries in the same file": {
			newWebChart(formatFullWorkload("web", ".Values"), "", ownEntry),
			map[string]int{variable: 1, "kept": 1, secondHash: 1, "envFrom": 0},
		},
		"inherited entries": {
			newWebChart(formatFullWorkload("web", ".Values"), ownEntry+"- {name: N, value: '007', optional: yes, count: 1}\n", "a: b\r\n"),
			map[string]int{variable: 1, "kept": 1, "value:007": 1, "optional:true": 1},
		},
		"an empty list that overrides entries": {
			newWebChart(formatFullWorkload("web", ".Values"), ownEntry, "extraEnvVars: []\n"),
			map[string]int{variable: 1, "kept": 0},
		},
		"list declared as a mapping": {newChartWith(formatField(8, "env", ".Values.env"), "env: {}"), map[string]int{variable: 1}},
		"map with valueFrom":         {newChartWith(formatMapLines("$value.valueFrom"), ""), map[string]int{variable: 1}},
		"map of sources":             {newChartWith(formatMapLines("$value"), "env: {}"), map[string]int{variable: 1}},
		"only envFrom": {
			newChartWith(formatField(8, "envFrom", ".Values.app.envFrom"), "app: {envFrom: [{configMapRef: {name: kept}}]}"),
			map[string]int{"{name:kept}},{secretRef:{" + variable: 1},
		},
		"name of a Secret": {
			newChartWith("{{- with .Values.extraEnvVarsSecret }}\n        envFrom: [{secretRef: {name: {{ . }} }}]\n{{- end }}\n", "extraEnvVarsSecret: ''"),
			map[string]int{variable: 1},
		},
		"no pod annotations": {
			newWebChart(formatChartWorkload("web", "", formatField(8, "env", ".Values.extraEnv")), "", ""),
			map[string]int{variable: 1, secondHash: 0},
		},
		"a database shares the annotations and a list": {
			addFiles(
				newChartWith(formatField(8, "env", "concat .Values.env .Values.webEnv"), "{env: [], webEnv: []}"),
				testtree.Files{"apps/web/templates/r.yaml": formatChartWorkload("redis", annotations, formatField(8, "env", ".Values.env"))},
			),
			map[string]int{variable: 1, secondHash: 0},
		},
		"annotations that enable another field": {
			newChartWith(formatField(8, "env", ".Values.extraEnv")+"        stdin: {{ empty .Values.podAnnotations }}\n", ""),
			map[string]int{variable: 1, secondHash: 0, "stdin:true": 1},
		},
		"a candidate that breaks the build": {
			newChartWith(formatField(8, "env", ".Values.extraEnv")+"        workingDir: {{ .Values.environment | default `a` | upper }}\n", ""),
			map[string]int{variable: 1},
		},
		"configSecret with another meaning": {
			newChartWith(formatField(8, "env", ".Values.extraEnv")+formatField(8, "workingDir", ".Values.configSecret"), ""),
			map[string]int{secret: 1, "workingDir": 0},
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			chartRun{hash: firstHash}.stamp(t)
			chartRun{hash: secondHash}.stamp(t)
			assertBuilt(t, buildWeb, test.expected)
			path := os.Getenv("PATH")
			t.Setenv("PATH", "")
			if edit := (chartRun{hash: secondHash}).stamp(t)[0]; edit.Action != ActionNone ||
				edit.Observed.Injection.Hash != secondHash {
				t.Errorf("idle run: got %s, %+v", edit.Action, edit.Observed)
			}
			t.Setenv("PATH", path)
			chartRun{}.stamp(t)
			if diff := cmp.Diff(test.files, readTree(t)); diff != "" {
				t.Errorf("removal:\n%s", diff)
			}
		})
	}
}

func TestChartChangesBetweenAllFormats(t *testing.T) {
	files := newWebChart(formatFullWorkload("web", ".Values"), "extraVolumes: [{name: kept, emptyDir: {}}]\n", "a: b\n")
	testtree.CreateAndChdir(t, files)
	for index, step := range []struct {
		projection string
		expected   map[string]int
	}{
		{"env", map[string]int{"secretRef": 1, "secretKeyRef": 0, "tiersecret/format:env": 1}},
		{"with files", map[string]int{"secretRef": 0, "secretKeyRef": 1, "subPath": 2, "secretName": 1, "tiersecret/format": 0}},
		{"env with files", map[string]int{"name:DB_URL": 1, "SPRING": 0, "subPath": 1}},
		{"file", map[string]int{"secretKeyRef": 0, "subPath": 1, "mountPath:/config/app.json": 1}},
		{"spring-json", map[string]int{"secretKeyRef": 1, "subPath": 0, "secretName": 0}},
		{"env", map[string]int{"secretKeyRef": 2, "SPRING": 0}},
	} {
		hash := strings.Repeat(fmt.Sprint(index, "a"), 32)
		chartRun{hash: hash, projection: listProjections()[step.projection]}.stamp(t)
		step.expected["name:kept"], step.expected[hash] = 1, 1
		assertBuilt(t, buildWeb, step.expected)
	}
	chartRun{}.stamp(t)
	if diff := cmp.Diff(files, readTree(t)); diff != "" {
		t.Errorf("removal:\n%s", diff)
	}
}

func TestChartFollowsEditsOfAnInheritedList(t *testing.T) {
	testtree.CreateAndChdir(t, newWebChart(formatFullWorkload("web", ".Values"), "extraEnvVars: []\n", ""))
	chartRun{hash: firstHash}.stamp(t)
	for _, value := range []string{"canary-1", "canary-2"} {
		writeFile(t, "apps/web/values.yaml", "extraEnvVars: [{name: OWN, value: "+value+"}]\n")
		lines := chartRun{hash: firstHash}.stamp(t)[0].Files[0].Lines
		assertBuilt(t, buildWeb, map[string]int{"canary": 1, value: 1, "secretKeyRef": 1})
		if text := fmt.Sprint(lines); strings.Contains(text, "canary") {
			t.Errorf("the displayed lines have a value: %s", text)
		}
	}
}

func TestChartRejectsAListThatCouldNotFollowTheInheritedOne(t *testing.T) {
	const defaults = "web: {extraEnvVars: [{name: OWN, value: kept}]}\n"
	template := formatFullWorkload("web", ".Values.web")
	for _, values := range []string{"{}\n", "web: {}\n", "web: {replicas: 2}\n", `{"web": {"replicas": 2}}`} {
		t.Run(values, func(t *testing.T) {
			testtree.CreateAndChdir(t, newWebChart(template, defaults, values))
			_, err := chartRun{hash: firstHash}.plan(t)
			assertRejected(t, err, "the list web.extraEnvVars cannot extend the inherited one", "without braces")
		})
	}
	testtree.CreateAndChdir(t, newWebChart(template, defaults, defaults))
	chartRun{hash: firstHash}.stamp(t)
	assertBuilt(t, buildWeb, map[string]int{"kept": 1, "secretKeyRef": 1})
}

func TestChartWithAnotherSourceOfTheVariable(t *testing.T) {
	const entry = "extraEnvVars:\n- name: SPRING_APPLICATION_JSON\n"
	const reference = entry + "  valueFrom: {secretKeyRef: {name: app-config, key: json}}\n"
	template := formatFullWorkload("web", ".Values")
	for name, files := range map[string]testtree.Files{
		"inherited": newWebChart(template, reference, ""), "in the tenant's file": newWebChart(template, "", reference),
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, files)
			_, err := chartRun{hash: firstHash}.plan(t)
			assertRejected(t, err, `the Secret "app-config"`, "--adopt")
			chartRun{hash: firstHash, adopts: true}.stamp(t)
			chartRun{hash: secondHash}.stamp(t)
			assertBuilt(t, buildWeb, map[string]int{"app-config": 0, "key:SPRING_APPLICATION_JSON": 1, secondHash: 1})
		})
	}
	t.Run("literal", func(t *testing.T) {
		testtree.CreateAndChdir(t, newWebChart(template, entry+"  value: '{}'\n", ""))
		_, err := chartRun{hash: firstHash, adopts: true}.plan(t)
		assertRejected(t, err, "literal value", "remove the entry")
	})
	t.Run("copied from another tenant", func(t *testing.T) {
		testtree.CreateAndChdir(
			t,
			addFiles(newWebChart(template, "", ""), testtree.Files{"apps/web/values-u.yaml": ""}),
		)
		run := chartRun{tenant: "u", hash: firstHash, projection: listProjections()["env"]}
		run.stamp(t)
		writeFile(t, "apps/web/values-acme.yaml", readTree(t)["apps/web/values-u.yaml"])
		run.tenant = ""
		_, err := run.plan(t)
		assertRejected(t, err, `the Secret "u-web-info-`, "--adopt")
		run.adopts = true
		run.stamp(t)
		assertBuilt(t, buildWeb, map[string]int{"u-web": 0, "acme-web-info": 1})
	})
}

// newUmbrella returns a chart that has the chart service twice, whose workload is a template of a library.
func newUmbrella(template string) testtree.Files {
	const onService = "{name: service, version: 1.0.0, repository: 'file://../service', alias: "
	return testtree.Files{
		"all/Chart.yaml":           "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [" + onService + "web}, " + onService + "api}]}",
		"all/values.yaml":          "web:\n  replicas: 2\n",
		"service/Chart.yaml":       "{apiVersion: v2, name: service, version: 1.0.0, dependencies: [{name: library, version: 1.0.0, repository: 'file://../library'}]}",
		"service/values.yaml":      "extraEnvVars: [{name: OWN, value: kept}]\n",
		"service/templates/w.yaml": `{{ include "workload" . }}`,
		"library/Chart.yaml":       "{apiVersion: v2, name: library, version: 1.0.0, type: library}",
		"library/templates/_w.tpl": "{{- define \"workload\" }}\n" + template + "{{- end }}\n",
	}
}

func vendorUmbrella(t *testing.T) {
	t.Helper()
	for _, directory := range []string{"service", "all"} {
		if _, err := runProgram(t, "helm dependency update --skip-refresh "+directory); err != nil {
			t.Fatal(err)
		}
	}
}

func TestUmbrellaChart(t *testing.T) {
	layout := appdir.Layout{AppPath: "all", Apps: []string{"api", "web"}}
	for name, hashes := range map[string][2]string{"immutable names": {firstHash, secondHash}, "fixed names": {"abc", "abcd"}} {
		t.Run(name, func(t *testing.T) {
			files := newUmbrella(formatFullWorkload("{{ .Release.Name }}-{{ .Chart.Name }}", ".Values"))
			testtree.CreateAndChdir(t, files)
			chartRun{layout: layout, hash: hashes[0]}.stamp(t)
			chartRun{layout: layout}.stamp(t)
			if diff := cmp.Diff(files, readTree(t)); diff != "" {
				t.Errorf("removal:\n%s", diff)
			}
			chartRun{layout: layout, hash: hashes[0]}.stamp(t)
			chartRun{layout: layout, hash: hashes[1]}.stamp(t)
			vendorUmbrella(t)
			assertBuilt(
				t,
				"helm template acme all",
				map[string]int{"hash:" + hashes[1]: 2, "acme-web-info": 1, "acme-api-info": 1, "kept": 2},
			)
		})
	}
}

func TestUmbrellaChartWithAnOutdatedArchive(t *testing.T) {
	const name = "{{ .Chart.Name }}"
	testtree.CreateAndChdir(t, newUmbrella(formatChartWorkload(name, "", "")))
	vendorUmbrella(t)
	writeFile(
		t,
		"library/templates/_w.tpl",
		newUmbrella(formatFullWorkload(name, ".Values"))["library/templates/_w.tpl"],
	)
	run := chartRun{layout: appdir.Layout{AppPath: "all", Apps: []string{"api", "web"}}, hash: firstHash}
	_, err := run.plan(t)
	assertRejected(t, err, "outdated archive", "helm dependency update all")
	vendorUmbrella(t)
	run.stamp(t)
}

func TestChartIsProbedOnceForAllAppsAndTenants(t *testing.T) {
	files := testtree.Files{
		"chart/Chart.yaml":       chartFile,
		"chart/templates/w.yaml": formatFullWorkload("{{ .Release.Name }}", ".Values"),
	}
	tenants := []string{"acme", "u", "v"}
	for _, tenant := range tenants {
		for _, app := range []string{"web", "api", "worker"} {
			files["envs/"+tenant+"/"+app+".yaml"] = ""
		}
	}
	testtree.CreateAndChdir(t, files)
	countRuns := testtree.CountBuilds(t)
	run := chartRun{
		layout: appdir.Layout{Helm: appdir.Helm{Chart: "chart", ValuesFiles: []string{"envs/{tenant}/{app}.yaml"}}},
	}
	const probeBuilds, verificationBuilds = 2, 2 * 3 * 3
	for _, step := range []struct {
		hash          string
		expectedCount int
	}{{firstHash, probeBuilds + verificationBuilds}, {secondHash, 0}} {
		run.hash, run.planner = step.hash, NewPlanner(".", nil)
		for _, run.tenant = range tenants {
			run.stamp(t)
		}
		if count := countRuns(); count != step.expectedCount {
			t.Errorf("helm ran %d times, expected %d", count, step.expectedCount)
		}
	}
}

func TestChartWhoseAppsEnableDifferentTemplates(t *testing.T) {
	template := "{{ if .Values.isWorker }}\n" + formatFullWorkload(
		"api",
		".Values.worker",
	) + "{{ else }}\n" + formatFullWorkload(
		"web",
		".Values",
	) + "{{ end }}"
	testtree.CreateAndChdir(t, testtree.Files{
		"chart/Chart.yaml": chartFile, "chart/templates/w.yaml": template, "chart/values.yaml": "worker: {}",
		"apps/web/values.yaml": "", "apps/api/values.yaml": "isWorker: true\n",
	})
	chartRun{layout: appdir.Layout{Helm: appdir.Helm{Chart: "chart"}}, hash: firstHash}.stamp(t)
	for _, app := range []string{"web", "api"} {
		assertBuilt(
			t,
			"helm template chart -f apps/"+app+"/values.yaml",
			map[string]int{"acme-" + app + "-info": 1, firstHash: 1},
		)
	}
}

func TestChartWithoutAValueGetsAProvenPatch(t *testing.T) {
	const mapLines = "        {{- if .Values.env }}\n        env:\n        {{- range $name, $value := .Values.env }}\n" +
		"          - name: {{ $name }}\n            value: {{ quote $value }}\n        {{- end }}\n        {{- end }}\n"
	newBare := func(lines, defaults string) testtree.Files {
		return newWebChart(formatChartWorkload("web", "", lines), defaults, "")
	}
	shared := appdir.Layout{AppPath: "apps/web", Apps: []string{"api", "web"}}
	for name, test := range map[string]struct {
		files     testtree.Files
		run       chartRun
		build     string
		hashCount int
	}{
		"no env":              {files: newBare("", "")},
		"CRLF":                {files: newWebChart(strings.ReplaceAll(formatChartWorkload("web", "", ""), "\n", "\r\n"), "", "")},
		"fixed entries":       {files: newBare("        env:\n        - name: A\n          value: a\n", "")},
		"env in flow style":   {files: newBare("        env: [{name: A, value: a}]\n", "")},
		"empty map of texts":  {files: newBare(mapLines, "env: {}")},
		"filled map of texts": {files: newBare(mapLines, "env: {A: a}")},
		"fixed names":         {files: newBare(formatField(8, "env", ".Values.env"), ""), run: chartRun{hash: "abcdef"}},
		"files":               {files: newBare("", ""), run: chartRun{projection: listProjections()["env with files"]}},
		"a template for each app": {
			files: addFiles(newBare("", ""), testtree.Files{"apps/web/templates/a.yaml": formatChartWorkload("api", "", "")}),
			run:   chartRun{layout: shared}, hashCount: 2,
		},
		"a range over the apps": {
			files: newWebChart("{{- range $name, $app := .Values.apps }}\n---\n"+formatChartWorkload("{{ $name }}", "", "")+"{{- end }}\n", "apps: {web: {a: b}, api: {a: b}}", ""),
			run:   chartRun{layout: shared}, hashCount: 2,
		},
		"a library below an umbrella": {
			files: newUmbrella(formatChartWorkload("{{ .Chart.Name }}", "", "")),
			run:   chartRun{layout: appdir.Layout{AppPath: "all", Apps: shared.Apps}}, build: "helm template acme all", hashCount: 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			test.run.hash = gocmp.Or(test.run.hash, firstHash)
			_, err := test.run.plan(t)
			assertRejected(t, err, "has no value that reaches", "init --patch-charts")
			for remaining := 2; remaining > 0 && err != nil; remaining-- {
				noValue, isNoValue := errors.AsType[*chartprobe.NoValueError](err)
				if !isNoValue || noValue.Patch == nil {
					t.Fatal(err)
				}
				apply := exec.CommandContext(t.Context(), "git", "apply", "--unidiff-zero")
				apply.Stdin = strings.NewReader(noValue.Patch.Diff + "\n")
				if output, err := apply.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s\n%s", err, output, noValue.Patch.Diff)
				}
				_, err = test.run.plan(t)
			}
			test.run.stamp(t)
			if test.build != "" {
				vendorUmbrella(t)
			}
			assertBuilt(
				t,
				gocmp.Or(test.build, buildWeb),
				map[string]int{"hash:" + test.run.hash: max(test.hashCount, 1)},
			)
		})
	}
}
