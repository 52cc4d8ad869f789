//go:build e2e

package render_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/render"
)

// startChartRepository serves the chart web, whose ConfigMap has the value tag.
func startChartRepository(t *testing.T) (url string) {
	t.Helper()
	served := t.TempDir()
	testtree.CreateAndChdir(t, testtree.Files{
		"Chart.yaml":       chartFile,
		"templates/w.yaml": deployment,
		"templates/c.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {tag: {{ .Values.tag }} }}",
	})
	for _, args := range [][]string{{"package", ".", "--destination", served}, {"repo", "index", served}} {
		if output, err := exec.CommandContext(t.Context(), "helm", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	t.Cleanup(server.Close)
	return server.URL
}

func listPaths(t *testing.T) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// renderWeb builds apps/web as the command render does.
func renderWeb(t *testing.T) (string, error) {
	t.Helper()
	request := appdir.Request{App: appdir.Layout{}.NewStandaloneApp("web", "apps/web"), Spec: newSpec()}
	stream, err := render.BuildAndInject(t.Context(), []appdir.Request{request}, render.Options{Root: "."}, nil)
	return string(stream), err
}

func TestKustomizeDownloadsNoChartIntoTheWorkTree(t *testing.T) {
	isolateHelm(t)
	settings := "name: web, version: 1.0.0, valuesFile: values.yaml, repo: '" + startChartRepository(t) + "'"
	charts := "helmCharts: [{" + settings + "}]\n"
	generator := "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: g}, " + settings + "}"
	const kustomization, values = "apps/web/kustomization.yaml", "apps/web/values.yaml"
	for name, files := range map[string]testtree.Files{
		"helmCharts":       {kustomization: charts},
		"chartHome":        {kustomization: charts + "helmGlobals: {chartHome: ../../vendor, configHome: helm}"},
		"generator file":   {kustomization: "generators: [g.yaml]", "apps/web/g.yaml": generator},
		"inline generator": {kustomization: "generators:\n- |\n  " + generator},
		"generator kustomization": {
			kustomization: "generators: [g]", "apps/web/g/kustomization.yaml": "resources: [g.yaml]",
			"apps/web/g/g.yaml": generator,
		},
		"base": {
			kustomization: "resources: [../../base]", "base/kustomization.yaml": charts, "base/values.yaml": "tag: own",
		},
		"values outside the kustomization": {
			kustomization: strings.Replace(charts, "values.yaml", "../../shared.yaml", 1), "shared.yaml": "tag: own",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files[values] = "tag: own"
			testtree.CreateAndChdir(t, files)
			before := listPaths(t)
			actual, err := renderWeb(t)
			assertContains(t, actual, err, hashAnnotation, "tag: own")
			if diff := cmp.Diff(before, listPaths(t)); diff != "" {
				t.Errorf("the work tree has changed:\n%s", diff)
			}
		})
	}
}

func TestKustomizeReadsNoFileOutsideTheRepository(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.txt")
	if err := os.WriteFile(outside, []byte("canary"), 0o600); err != nil {
		t.Fatal(err)
	}
	const kustomization, resources = "apps/web/kustomization.yaml", "resources: [../../w.yaml]\n"
	formatFiles := func(file string) string { return resources + "configMapGenerator: [{name: c, files: [" + file + "]}]" }
	generator := "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: c}, files: [" + outside + "]}"
	for name, files := range map[string]testtree.Files{
		"absolute path":    {kustomization: formatFiles(outside)},
		"with a key":       {kustomization: formatFiles("key=" + outside)},
		"relative path":    {kustomization: formatFiles(strings.Repeat("../", 30) + outside[1:])},
		"symlink":          {kustomization: formatFiles("link"), "apps/web/link": "-> " + outside},
		"generator file":   {kustomization: resources + "generators: [g.yaml]", "apps/web/g.yaml": generator},
		"inline generator": {kustomization: resources + "generators:\n- |\n  " + generator},
		"tiersecret's file": {
			kustomization: resources + "generators: [web.tiersecret.yaml]", "apps/web/web.tiersecret.yaml": generator,
		},
	} {
		t.Run(name, func(t *testing.T) {
			files["w.yaml"] = deployment
			testtree.CreateAndChdir(t, files)
			actual, err := renderWeb(t)
			if err == nil || !strings.Contains(err.Error(), "is not in or below") {
				t.Errorf("got %v and\n%s", err, actual)
			}
		})
	}
}
