package appdir_test

import (
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

func TestDiscoverOmitsAnAppWithoutTheTenantsOverlay(t *testing.T) {
	const overlay, flatOverlay = "resources: [../../base]\n", "resources: [../base]\n"
	for name, test := range map[string]struct {
		// kustomizations are by directory below apps.
		kustomizations map[string]string
		expected       string
	}{
		"another app has it":         {map[string]string{"web/overlays/b": overlay, "search/overlays/a": overlay}, "web"},
		"overlays beside the base":   {map[string]string{"web/b": flatOverlay, "search/a": flatOverlay}, "web"},
		"overlays in a subdirectory": {map[string]string{"web/envs/b": overlay, "search/envs/a": overlay}, "web"},
		"another tenant's namespace": {map[string]string{"search/overlays/a": overlay + "namespace: a"}, "web"},
		"named after a stage":        {map[string]string{"search/overlays/prod": overlay}, "search web"},
		"a stage with its namespace": {map[string]string{"search/overlays/prod": overlay + "namespace: b"}, "search web"},
		"a base that is deployed":    {map[string]string{"web/overlays/b": overlay}, "search web"},
		"no app would be left": {
			map[string]string{"web/overlays/a": overlay + "namespace: a", "search/overlays/a": overlay + "namespace: a"},
			"search web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := testtree.Files{
				"apps/web/base/kustomization.yaml":    "{}",
				"apps/search/base/kustomization.yaml": "{}",
			}
			for dir, text := range test.kustomizations {
				files["apps/"+dir+"/kustomization.yaml"] = text
			}
			testtree.CreateAndChdir(t, files)
			apps, err := appdir.Layout{Tenant: "b", Namespace: "b", BaseDir: ".", AppsDir: "apps"}.Discover()
			var names []string
			for _, app := range apps {
				names = append(names, app.Name)
			}
			if actual := strings.Join(names, " "); err != nil || actual != test.expected {
				t.Errorf("got %q and the error %v, expected %q", actual, err, test.expected)
			}
		})
	}
}
