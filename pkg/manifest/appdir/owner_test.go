package appdir

import "testing"

func TestFindAppFile(t *testing.T) {
	chart := Helm{Chart: "charts/spring", ValuesFiles: []string{"envs/{tenant}/{app}.yaml"}}
	for name, test := range map[string]struct {
		layout   Layout
		path     string
		expected bool
	}{
		"app directory":            {Layout{}, "/r/apps/web/w.yaml", true},
		"app file":                 {Layout{}, "/r/apps/web.yaml", true},
		"hidden entry":             {Layout{}, "/r/apps/.github/w.yaml", false},
		"sibling directory":        {Layout{}, "/r/apps-old/web/w.yaml", false},
		"excluded app":             {Layout{ExcludedApps: []string{"web"}}, "/r/apps/web.yaml", false},
		"unlisted app":             {Layout{Apps: []string{"api"}}, "/r/apps/web/w.yaml", false},
		"own overlay":              {Layout{AppPath: "/r/k8s/{app}/t"}, "/r/k8s/web/t/kustomization.yaml", true},
		"overlay of other tenant":  {Layout{AppPath: "/r/k8s/{app}/t"}, "/r/k8s/web/t2/kustomization.yaml", false},
		"shared path":              {Layout{AppPath: "/r/envs/t", Apps: []string{"web"}}, "/r/envs/t/w.yaml", true},
		"override":                 {Layout{Overrides: map[string]Override{"blog": {Path: "x+y/{app}"}}}, "/r/x+y/blog/w.yaml", true},
		"values file":              {Layout{Helm: chart}, "/r/envs/t/web.yaml", true},
		"values of another tenant": {Layout{Helm: chart}, "/r/envs/u/web.yaml", false},
	} {
		test.layout.Tenant, test.layout.BaseDir, test.layout.AppsDir = "t", "/r", "/r/apps"
		actual := test.layout.FindAppFile([]string{"/r/README.md", test.path})
		if (actual == test.path) != test.expected {
			t.Errorf("%s: got %q for %s, expected a match: %t", name, actual, test.path, test.expected)
		}
	}
}
