package secret_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

func TestProjectionIsStored(t *testing.T) {
	value := payload.Payload{
		Projection: naming.Projection{
			Format:    naming.FormatEnv,
			Variables: []string{"A"},
			Files:     []string{"/etc/b.p12"},
		},
		Entries: map[string]sensitive.Bytes{
			"A":              sensitive.New([]byte("1")),
			"file.etc.b.p12": sensitive.New([]byte{0, 0xff}),
		},
	}
	write := secret.Write{
		Name:     "tenant-a-web-info",
		Tenant:   "tenant-a",
		App:      "web",
		Key:      dataKey,
		Hash:     value.ComputeHash(),
		Basis:    secret.Basis{Namespace: "ns-a", Revision: 7},
		Versions: []string{"v1", "v2"},
		Since:    newTime(0),
	}
	created, err := write.BuildObject(nil, value)
	stored := readFixture(t, "format-2-projection.yaml")
	observed := secret.NewDecoder(dataKey).Decode(stored)
	if observed.Hash != write.Hash || len(observed.OtherKeys) > 0 {
		t.Errorf("got %+v", observed)
	}
	stored.Annotations["tiersecret/basis"] = "ns-a/7" // the fixture predates the annotation
	if diff := cmp.Diff(stored, created); diff != "" || err != nil {
		t.Errorf("create: %v\n%s", err, diff)
	}
	const written = `{"f:data":{".":{},"f:A":{},"f:file.etc.b.p12":{}}}`
	for fields, expected := range map[[2]string]bool{
		{written, `{}`}:                        true,
		{`{"f:data":{".":{},"f:A":{}}}`, `{}`}: false,
		{written, `{"f:metadata":{"f:annotations":{"f:tiersecret/projection":{}}}}`}: false,
	} {
		created.ManagedFields = []metav1.ManagedFieldsEntry{
			{Manager: secret.Manager, FieldsV1: metav1.NewFieldsV1(fields[0])},
			{Manager: "kubectl", FieldsV1: metav1.NewFieldsV1(fields[1])},
		}
		observed, isVerified := secret.NewDecoder(dataKey).DecodeMetadata(&created.ObjectMeta)
		if isVerified != expected || isVerified && !cmp.Equal(observed.Value.Projection, value.Projection) {
			t.Errorf("%s: got %t, %+v", fields, isVerified, observed)
		}
	}
}
