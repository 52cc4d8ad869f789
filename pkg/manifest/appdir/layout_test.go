package appdir_test

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

func TestDiscover(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{
		"apps/web/overlays/t/kustomization.yaml": "",
		"apps/api/overlays/u/kustomization.yaml": "",
		"apps/_lib/a.yaml":                       "",
		"k8s/web-deployment.yaml":                "",
		"k8s/web-service.yaml":                   "",
		"k8s/api-deployment.yaml":                "",
		"chart/Chart.yaml":                       "",
		"chart/env/t-api.yaml":                   "",
		"envs/t/web.yaml":                        "",
		"envs/t/web.tiersecret.yaml":             "",
	})
	for expected, layout := range map[string]appdir.Layout{
		"api=apps/api web=apps/web(excluded)":                        {AppsDir: "apps", ExcludedApps: []string{"_lib", "web"}},
		"web=apps/web/overlays/t":                                    {AppPath: "apps/{app}/overlays/t"},
		"api=k8s/api-deployment.yaml web=k8s/web-deployment.yaml":    {AppPath: "k8s/{app}-deployment.yaml"},
		"a=k8s(shared) b=k8s(shared)":                                {AppPath: "k8s", Apps: []string{"b", "a"}},
		"blog=envs/t":                                                {Overrides: map[string]appdir.Override{"blog": {Path: "envs/{tenant}"}}},
		"web=envs/t/web.yaml":                                        {Helm: appdir.Helm{Chart: "chart", ValuesFiles: []string{"envs/{tenant}/{app}.yaml"}}},
		"api=chart/env/t-api.yaml":                                   {Helm: appdir.Helm{Chart: "chart", ValuesFiles: []string{"env/{tenant}-{app}.yaml"}}},
		"a=chart(shared)":                                            {Helm: appdir.Helm{Chart: "chart"}, Apps: []string{"a"}},
		"web=envs/t/web.yaml(shared) worker=envs/t/web.yaml(shared)": {AppsDir: "envs/t", Overrides: map[string]appdir.Override{"worker": {Path: "envs/t/web.yaml"}}},
	} {
		layout.Tenant, layout.BaseDir, layout.AppPath = "t", ".", filepath.FromSlash(layout.AppPath)
		apps, err := layout.Discover()
		var actual []string
		for _, app := range apps {
			actual = append(actual, fmt.Sprint(
				app.Name,
				"=",
				filepath.ToSlash(app.Path),
				map[bool]string{true: "(shared)"}[app.Selector.SharesManifests],
				map[bool]string{true: "(excluded)"}[app.IsExcluded],
			))
		}
		if err != nil || strings.Join(actual, " ") != expected {
			t.Errorf("got %v, %v, expected %s", actual, err, expected)
		}
	}
}

func TestDiscoverRejectsPathWithoutMatch(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"apps/web/base/a.yaml": "", "chart/Chart.yaml": ""})
	for _, layout := range []appdir.Layout{
		{AppPath: filepath.FromSlash("apps/{app}/overlays/t")},
		{AppPath: filepath.FromSlash("missing/{app}")},
		{AppPath: "missing", Apps: []string{"web"}},
		{AppsDir: "apps", Overrides: map[string]appdir.Override{"blog": {Path: "missing"}}},
		{Helm: appdir.Helm{Chart: "chart", ValuesFiles: []string{"envs/{app}.yaml"}}},
	} {
		if _, err := layout.Discover(); !errors.Is(err, appdir.ErrNoMatch) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%+v: got %v, expected ErrNoMatch", layout, err)
		}
	}
}

func TestDiscoverOmitsTheConfigFile(t *testing.T) {
	testtree.CreateAndChdir(t, testtree.Files{"tiersecret.yaml": "", "web/w.yaml": ""})
	apps, err := appdir.Layout{Tenant: "t", BaseDir: ".", AppPath: "{app}"}.Discover()
	if err != nil || len(apps) != 1 || apps[0].Name != "web" {
		t.Errorf("got %v and %v, expected only the app web", apps, err)
	}
}
