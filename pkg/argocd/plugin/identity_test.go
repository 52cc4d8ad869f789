package plugin_test

import (
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/argocd/plugin"
)

func TestResolveIdentityFindsTheAppOfAnOverlay(t *testing.T) {
	for sourcePath, expected := range map[string]string{
		"apps/web":                "web",
		"apps/web/overlays/t":     "web",
		"./k8s/web/overlays/t/":   "web",
		"web/overlays/t":          "web",
		"apps/web/t":              "web",
		"apps/t":                  "t",
		"k8s/services/t":          "t",
		"apps/overlays/t":         "t",
		"kustomize/overlays/shop": "shop",
		".":                       "",
	} {
		if tenant, app := plugin.ResolveIdentity(nil, sourcePath, "t"); tenant != "t" || app != expected {
			t.Errorf("%s: got the tenant %q and the app %q, expected t and %q", sourcePath, tenant, app, expected)
		}
	}
}

func TestResolveIdentityPrefersParameters(t *testing.T) {
	if _, app := plugin.ResolveIdentity(
		map[string]string{"tenant": "t"},
		"apps/web/overlays/t",
		"t-prod",
	); app != "web" {
		t.Errorf("got the app %q, expected web", app)
	}
	if _, app := plugin.ResolveIdentity(map[string]string{"app": "api"}, "apps/web/overlays/t", "t"); app != "api" {
		t.Errorf("got the app %q, expected api", app)
	}
}
