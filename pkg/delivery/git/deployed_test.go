package git

import (
	"os"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/testtree"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
)

// The file is emptied after the first tenant's scan, so a second scan would find no reference.
func TestListReferencesScansASharedDirectoryOnce(t *testing.T) {
	const path = "apps/web/w.yaml"
	testtree.CreateAndChdir(t, testtree.Files{path: "names: [a-web-info, b-web-info]"})
	session, err := Delivery{}.Open(t.Context(), nil, operation.Operation{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, tenant := range []string{"a", "b"} {
		layout := appdir.Layout{Tenant: tenant, AppsDir: "apps"}
		job := delivery.Job{Tenant: config.Tenant{Name: tenant, AppsDir: "apps", Layout: layout}, Log: &plan.Log{}}
		name := tenant + "-web-info"
		if users, err := session.ListReferences(t.Context(), job, []string{name}); err != nil || users[name] == "" {
			t.Errorf("tenant %s: got %v and %v, expected a reference to %s", tenant, users, err, name)
		}
		if err := os.Truncate(path, 0); err != nil {
			t.Fatal(err)
		}
	}
}
