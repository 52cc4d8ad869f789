package published

import (
	"os"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// Users have ConfigMaps like the fixture. It may never be edited: a new format gets a new fixture, and a migration.
func TestStoredFormat(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1.yaml")
	var stored corev1.ConfigMap
	if err != nil || yaml.UnmarshalStrict(text, &stored) != nil {
		t.Fatal("cannot read the fixture", err)
	}
	published, err := Decode(stored.Name, &stored)
	if err != nil {
		t.Fatal(err)
	}
	expected := naming.InjectionSpec{
		Scheme: naming.NewDefaultScheme(), Tenant: "tenant-a", Namespace: "a", App: "web", Secret: "tenant-a-web-info",
		Hash: "015abd7f5cc57a2dd94b7590f04ad8084273905ee33ec5cebeae62276a97f862",
	}
	if actual, err := published.GetInjectionSpec("web", "a"); !reflect.DeepEqual(actual, expected) || err != nil {
		t.Errorf("got %+v, %v", actual, err)
	}
	if actual, err := published.GetInjectionSpec("api", "a"); actual.HasConfig() || err != nil {
		t.Errorf("got %+v, %v", actual, err)
	}
	published.stored = nil
	written, err := published.encode()
	if diff := cmp.Diff(&stored, written); diff != "" || err != nil {
		t.Errorf("writing: %v\n%s", err, diff)
	}
}
