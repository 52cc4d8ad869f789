package stamp

import (
	gocmp "cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	deployment = `# 손으로 고침
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2   # raised for month end

  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: "web:1"
        ports:
        - containerPort: 8080
`
	service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
	rollout = "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\n"
)

// planApps plans every app of layout for the tenant acme. An empty hash means no config.
func planApps(ctx context.Context, layout appdir.Layout, hash string) ([]Edit, error) {
	layout.Tenant, layout.BaseDir, layout.AppsDir = "acme", ".", "apps"
	apps, err := layout.Discover()
	if err != nil {
		return nil, err
	}
	var requests []appdir.Request
	for _, app := range apps {
		if layout.Apps == nil || slices.Contains(layout.Apps, app.Name) {
			requests = append(requests, appdir.Request{App: app, Spec: newSpec(app.Name, hash)})
		}
	}
	edits, errs := NewPlanner(".", nil).Plan(ctx, requests)
	return edits, gocmp.Or(errs...)
}

// newSpec returns an immutable Secret name for a hash of full length, and otherwise the fixed name.
func newSpec(app, hash string) naming.InjectionSpec {
	spec := naming.InjectionSpec{
		Scheme:    naming.NewDefaultScheme(),
		Tenant:    "acme",
		Namespace: "acme",
		App:       app,
		Hash:      hash,
	}
	if len(hash) == 64 {
		spec.Secret = spec.Scheme.FormatImmutableName("acme", app, hash)
	} else if hash != "" {
		spec.Secret = spec.Scheme.FormatFixedName("acme", app)
	}
	return spec
}

func planWeb(tb testing.TB, hash string) (Edit, error) {
	tb.Helper()
	edits, err := planApps(tb.Context(), appdir.Layout{Apps: []string{"web"}}, hash)
	if err != nil {
		return Edit{}, err
	}
	return edits[0], nil
}

func listPaths(edits ...Edit) string {
	root, _ := filepath.Abs(".")
	root, _ = filepath.EvalSymlinks(root)
	var paths []string
	for _, edit := range edits {
		for _, file := range edit.Files {
			paths = append(paths, appdir.FormatRelative(root, file.Path))
		}
	}
	slices.Sort(paths)
	return strings.Join(slices.Compact(paths), " ")
}

func assertRejected(t *testing.T, err error, cause, hint string) {
	t.Helper()
	if err == nil || !strings.Contains(filepath.ToSlash(err.Error()), cause) ||
		!strings.Contains(usererror.GetHint(err), hint) {
		t.Errorf("got %v\nhint: %s\nexpected %q with the hint %q", err, usererror.GetHint(err), cause, hint)
	}
}

func TestInjectUpdateAndRemove(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web/workload.yaml": deployment, "apps/web/service.yaml": service})
	const injection = `
11      annotations:
12        saas/tier-secret-hash: HASH
18        env:
19        - name: SPRING_APPLICATION_JSON
20          valueFrom:
21            secretKeyRef:
22              name: acme-web-info
23              key: SPRING_APPLICATION_JSON`
	formatLines := func(sign, hash string) string {
		return strings.NewReplacer("\n", "\n"+sign, "HASH", hash).Replace(injection)
	}
	for _, step := range []struct {
		hash   string
		action Action
		lines  string
	}{
		{"", ActionNone, ""},
		{"abc", ActionInject, formatLines("+", "abc")},
		{"abc", ActionNone, ""},
		{"def", ActionUpdate, "\n-12        saas/tier-secret-hash: abc\n+12        saas/tier-secret-hash: def"},
		{"", ActionRemove, formatLines("-", "def")},
	} {
		edit, err := planWeb(t, step.hash)
		if err != nil {
			t.Fatal(err)
		}
		var lines strings.Builder
		for _, file := range edit.Files {
			for _, line := range file.Lines {
				fmt.Fprintf(
					&lines, "\n%s%d%s", map[bool]string{true: "+", false: "-"}[line.Added], line.Number, line.Text,
				)
			}
		}
		if diff := cmp.Diff(step.lines, lines.String()); edit.Action != step.action || diff != "" {
			t.Fatalf("got %s, expected %s\n%s", edit.Action, step.action, diff)
		}
		if err := Write(edit.Files); err != nil {
			t.Fatal(err)
		}
	}
	assertContent(t, "apps/web/workload.yaml", deployment)
}

func TestPlanKeepsHandwrittenInjection(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web.yaml": strings.NewReplacer(
		"{app: web}\n", "{app: web}\n      annotations:\n        saas/tier-secret-hash: 'abc'\n",
		"8080\n", "8080\n        env:\n          - {name: A, value: b}\n          - valueFrom:\n"+
			"              secretKeyRef: {key: SPRING_APPLICATION_JSON, name: acme-web-info, optional: false}\n            name: SPRING_APPLICATION_JSON\n",
	).Replace(deployment)})
	edit, err := planWeb(t, "abc")
	if err != nil || edit.Action != ActionNone || len(edit.Files) > 0 || edit.Note != "" {
		t.Errorf("got %+v, %v", edit, err)
	}
}

func TestPlanFindsTheWorkloadFile(t *testing.T) {
	redis := strings.ReplaceAll(deployment, "web", "redis")
	for name, test := range map[string]struct {
		files      testtree.Files
		path, note string
	}{
		"single file":  {files: testtree.Files{"apps/web.yml": service + "---\n" + deployment}, path: "apps/web.yml"},
		"subdirectory": {files: testtree.Files{"apps/web/k8s/w.yaml": deployment, "apps/web/notes.yaml": "{{ not yaml"}, path: "apps/web/k8s/w.yaml"},
		"skipped file": {
			files: testtree.Files{"apps/web/w.yaml": deployment, "apps/web/old.yaml": "# +argocd:skip-file-rendering\n" + deployment},
			path:  "apps/web/w.yaml",
		},
		"workloadRef": {
			files: testtree.Files{"apps/web/r.yaml": rollout + "spec: {workloadRef: {kind: Deployment, name: web}}", "apps/web/d.yaml": deployment},
			path:  "apps/web/d.yaml",
		},
		"directory per tenant": {files: testtree.Files{"apps/web/acme/w.yaml": deployment, "apps/web/other/w.yaml": deployment}, path: "apps/web/acme/w.yaml"},
		"unshared symlink":     {files: testtree.Files{"apps/web/w.yaml": "-> ../../live/w.yaml", "live/w.yaml": deployment}, path: "live/w.yaml"},
		"shared non-target":    {files: testtree.Files{"apps/api/r.yaml": redis, "apps/web/r.yaml": "-> ../api/r.yaml", "apps/web/w.yaml": deployment}, path: "apps/web/w.yaml"},
		"no workload":          {files: testtree.Files{"apps/web/service.yaml": service}, note: "nothing to inject: its manifests contain no workload"},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			if edit, err := planWeb(t, "abc"); err != nil || listPaths(edit) != test.path || edit.Note != test.note {
				t.Errorf("got %q, note %q, %v", listPaths(edit), edit.Note, err)
			}
		})
	}
}

// TestPlanRejectsUneditableApps covers the errors that need no build.
func TestPlanRejectsUneditableApps(t *testing.T) {
	t.Setenv("PATH", "")
	sharedEnv := strings.Replace(
		deployment, "        ports:\n", "        env: &e []\n      - name: proxy\n        env: *e\n        ports:\n", 1,
	)
	withBase := func(files testtree.Files) testtree.Files {
		files["apps/web/kustomization.yaml"], files["apps/web/w.yaml"] = "resources: [w.yaml]\n"+files["apps/web/kustomization.yaml"], deployment
		return files
	}
	for name, test := range map[string]struct {
		files          testtree.Files
		expected, hint string
	}{
		"HelmRelease": {
			testtree.Files{"apps/web/r.yaml": "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}"},
			`r.yaml:1: HelmRelease "web" deploys the workloads of web from elsewhere`, "helm.valuesFiles",
		},
		"Application beside a Service": {
			testtree.Files{"apps/web.yaml": service + "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: web}}"},
			`Application "web" deploys`, "excludeApps",
		},
		"Flux Kustomization": {
			testtree.Files{"apps/web.yaml": "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: web}}"},
			`Kustomization "web" deploys`, "spec.path",
		},
		"Jsonnet":              {testtree.Files{"apps/web/w.jsonnet": "{}"}, "is Jsonnet", "render -f -"},
		"shared env":           {testtree.Files{"apps/web.yaml": sharedEnv}, "web.yaml:16: an alias at", "plugin"},
		"invalid manifest":     {testtree.Files{"apps/web/w.yaml": deployment, "apps/web/s.yaml": service + "\tx"}, "s.yaml:4: not valid YAML", "syntax"},
		"truncated only file":  {testtree.Files{"apps/web.yaml": "spec: [\n"}, "not valid YAML", "syntax"},
		"chart beside a file":  {testtree.Files{"apps/web/chart/Chart.yaml": "", "apps/web/s.yaml": service}, "is a Helm chart", "appPath"},
		"chart and a database": {testtree.Files{"apps/web/chart/Chart.yaml": "", "apps/web/r.yaml": strings.ReplaceAll(deployment, "web", "redis")}, "is a Helm chart", `if Deployment "redis" is the app`},
		"no overlay for the tenant": {
			testtree.Files{
				"apps/web/base/kustomization.yaml": "resources: [w.yaml]", "apps/web/base/w.yaml": deployment,
				"apps/web/overlays/prod/kustomization.yaml": "resources: [../../base]",
			},
			"no overlay named acme, only overlays/prod", "create the tenant's overlay",
		},
		"base of another tenant":    {withBase(testtree.Files{"envs/u/kustomization.yaml": "resources: [../../apps/web]"}), "the kustomization in envs/u includes it", "appPath"},
		"base of another app":       {withBase(testtree.Files{"apps/api/kustomization.yaml": "namespace: acme\nresources: [../web]"}), "the kustomization in apps/api includes it", "appPath"},
		"base in other namespace":   {withBase(testtree.Files{"apps/kustomization.yaml": "resources: [web]", "u/kustomization.yaml": "namespace: u\nresources: [../apps]"}), "the kustomization in u includes it", "appPath"},
		"overlay's namespace":       {withBase(testtree.Files{"apps/web/kustomization.yaml": "namespace: other"}), `kustomization.yaml:2: Deployment "web" is deployed to the namespace "other"`, "--namespace"},
		"cycle of bases":            {testtree.Files{"apps/web/kustomization.yaml": "resources: [../../a]", "a/kustomization.yaml": "resources: [../apps/web]"}, "cycle of bases", "remove"},
		"base outside":              {testtree.Files{"apps/web/kustomization.yaml": "resources: [../../../a]", "../a/kustomization.yaml": "{}"}, "outside the repository", "copy"},
		"foreign patch file":        {withBase(testtree.Files{"apps/web/web.tiersecret.yaml": "a: b"}), "lacks its header", "rename"},
		"no kustomize":              {withBase(testtree.Files{}), "apps/web needs kustomize", "install kustomize"},
		"no helm":                   {testtree.Files{"apps/web/Chart.yaml": "", "apps/web/values.yaml": ""}, "apps/web needs helm", "install helm"},
		"no values file":            {testtree.Files{"apps/web/Chart.yaml": ""}, "has no values file", "create"},
		"another tenant's values":   {testtree.Files{"apps/web/Chart.yaml": "", "apps/web/values.yaml": "", "apps/web/values-u.yaml": ""}, "may be shared", "values-acme.yaml"},
		"another tenant's Secret":   {testtree.Files{"apps/web/Chart.yaml": "", "apps/web/values.yaml": "configSecret: u-web-info"}, `the Secret "u-web-info"`, "--adopt"},
		"subchart's values":         {testtree.Files{"apps/web/Chart.yaml": "", "apps/web/values.yaml": "", "all/Chart.yaml": "dependencies: [{repository: 'file://../apps/web'}]"}, "is shared with all", "values-acme.yaml"},
		"file symlink outside":      {testtree.Files{"apps/web/w.yaml": "-> ../../../w.yaml", "../w.yaml": deployment}, "outside the repository", "copy"},
		"directory symlink outside": {testtree.Files{"apps/web": "-> ../../web", "../web/w.yaml": deployment}, "outside the repository", "copy"},
		"symlink into another app":  {testtree.Files{"apps/web": "-> api", "apps/api/w.yaml": deployment}, "shared with the app api", "copy"},
		"another tenant's symlink":  {testtree.Files{"apps/web.yaml": "-> ../base/w.yaml", "other/web": "-> ../base", "base/w.yaml": deployment}, "other/web through a symlink", "copy"},
	} {
		t.Run(name, func(t *testing.T) {
			testtree.CreateAndChdir(t, test.files)
			_, err := planWeb(t, "abc")
			assertRejected(t, err, test.expected, test.hint)
		})
	}
}

func TestAppsShareAPlainFile(t *testing.T) {
	original := deployment + "---\n" + strings.ReplaceAll(
		deployment, "web", "api",
	) + "---\n" + strings.ReplaceAll(
		deployment, "web", "redis",
	)
	testtree.CreateAndChdir(t, testtree.Files{"all.yaml": original})
	for _, step := range []struct {
		hash  string
		count int
	}{{"abc", 2}, {"", 0}} {
		edits, err := planApps(t.Context(), appdir.Layout{AppPath: "all.yaml", Apps: []string{"api", "web"}}, step.hash)
		if err != nil {
			t.Fatal(err)
		}
		if err := Write(slices.Concat(edits[0].Files, edits[1].Files)); err != nil {
			t.Fatal(err)
		}
		content, _ := ReadContent("all.yaml")
		if strings.Count(string(content), "-info\n") != step.count || len(edits[0].Files[0].Lines) != 8 {
			t.Errorf("expected %d references, and 8 lines per app, in\n%s", step.count, content)
		}
	}
	assertContent(t, "all.yaml", original)
}

func TestListOptedOut(t *testing.T) {
	optedOut := strings.Replace(deployment, "name: web", "name: web\n  annotations: {tiersecret/inject: 'false'}", 1)
	for text, expected := range map[string]bool{
		optedOut: true, deployment: false, service: false,
		optedOut + "        envFrom: [{secretRef: {name: acme-web-info}}]\n": false,
	} {
		testtree.CreateAndChdir(t, testtree.Files{"web.yaml": text})
		apps := NewPlanner(
			".",
			nil,
		).ListOptedOut([]appdir.Request{{App: appdir.App{Name: "web", Path: "web.yaml"}, Spec: newSpec("web", "")}})
		if slices.Contains(apps, "web") != expected {
			t.Errorf("got %v for\n%s", apps, text)
		}
	}
}

func TestPlanRejectsSharedWorkloadWithoutConfig(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web": "-> api", "apps/api/w.yaml": deployment})
	if _, err := planWeb(t, ""); err == nil {
		t.Error("web would run with the injection of api")
	}
}

func BenchmarkPlan(b *testing.B) {
	for _, services := range []int{0, 1000, 10_000} {
		b.Run(fmt.Sprint(services, " services"), func(b *testing.B) {
			text := strings.Repeat(service+"---\n", services) + deployment
			testtree.CreateAndChdir(b, testtree.Files{"apps/web.yaml": text})
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := planWeb(b, "abc"); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestPlanNamesASkippedJobInASharedPath(t *testing.T) {
	newJob := func(name string) string {
		return "---\n" + strings.NewReplacer("apps/v1", "batch/v1", "Deployment", "Job").
			Replace(strings.Replace(deployment, "name: web", "name: "+name, 1))
	}
	testtree.CreateAndChdir(t, testtree.Files{"all.yaml": deployment + newJob("report") + newJob("seed")})
	edits, err := planApps(
		t.Context(), appdir.Layout{AppPath: "all.yaml", Apps: []string{"seed", "web"}}, strings.Repeat("1", 64),
	)
	if err != nil {
		t.Fatal(err)
	}
	if note := edits[1].Note; !strings.HasPrefix(note, `Job "report" runs the same image`) ||
		strings.Contains(note, "seed") {
		t.Errorf("got the note %q, expected one that names only the Job that is not an app", note)
	}
}

func TestPlannerForTenantDoesNotReadTheFilesAgain(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web/workload.yaml": deployment})
	apps, err := appdir.Layout{Tenant: "acme", BaseDir: ".", AppsDir: "apps"}.Discover()
	if err != nil {
		t.Fatal(err)
	}
	planner := NewPlanner(".", nil)
	tenantPlanner := planner.ForTenant()
	requests := []appdir.Request{{App: apps[0], Spec: newSpec("web", "HASH")}}
	if _, errs := tenantPlanner.Plan(t.Context(), requests); errs[0] != nil {
		t.Fatal(errs[0])
	}
	if err := os.WriteFile("apps/web/workload.yaml", []byte(deployment+"\t["), 0o644); err != nil {
		t.Fatal(err)
	}
	edits, errs := tenantPlanner.Plan(t.Context(), requests)
	if errs[0] != nil || listPaths(edits...) != "apps/web/workload.yaml" {
		t.Errorf("the tenant's planner returned %v and %v, expected an edit of the earlier content", edits, errs)
	}
	if _, errs := planner.Plan(t.Context(), requests); errs[0] == nil {
		t.Error("the original planner did not read the invalid content")
	}
}
