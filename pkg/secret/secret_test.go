package secret_test

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

const dataKey = "SPRING_APPLICATION_JSON"

func newTime(second int) time.Time { return time.Date(2027, 1, 4, 9, 0, second, 0, time.UTC) }

// readFixture returns a Secret as users have it. Fixtures are never edited: a new format gets a new one, and a
// migration.
func readFixture(t *testing.T, name string) *corev1.Secret {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	var stored corev1.Secret
	if err != nil || yaml.UnmarshalStrict(text, &stored) != nil {
		t.Fatal("cannot read the fixture", err)
	}
	return &stored
}

func TestDecodeReadsEveryFormat(t *testing.T) {
	schemes := []naming.Scheme{naming.NewDefaultScheme()}
	for _, name := range []string{"format-1.yaml", "format-2.yaml", "format-2-basis.yaml"} {
		observed := secret.NewDecoder(dataKey).Decode(readFixture(t, name))
		if !observed.BelongsTo("tenant-a", schemes) || observed.Hash != observed.RecordedHash || !observed.Immutable ||
			observed.HasUnmanagedKeys(schemes) ||
			!observed.History.GetLatestTime().Equal(newTime(0)) ||
			!cmp.Equal(observed.Versions, []string{"file", "v2"}) {
			t.Errorf("%s: got %+v", name, observed)
		}
		if hasBasis := observed.Basis != (secret.Basis{}); hasBasis != (name == "format-2-basis.yaml") {
			t.Errorf("%s: got Basis %+v", name, observed.Basis)
		}
		if config := observed.Format1; (config != nil) != (name == "format-1.yaml") {
			t.Errorf("%s: got Format1 %+v", name, config)
		} else if config != nil && (config.Format != 1 || config.Names != schemes[0] || !config.Immutable || config.ArgoCD.PublishAs != "tenant-a" || len(config.Sources) != 2) {
			t.Errorf("%s: got Format1 %+v", name, config)
		}
	}
}

func TestBuildObjectWritesFormat2(t *testing.T) {
	value := sensitive.New([]byte(`{"a":1}`))
	write := secret.Write{
		Name: naming.NewDefaultScheme().
			FormatImmutableName("tenant-a", "web", value.Hash()),
		Tenant:    "tenant-a",
		App:       "web",
		Key:       dataKey,
		Hash:      value.Hash(),
		Immutable: true,
		Basis:     secret.Basis{Namespace: "ns-a", Revision: 7},
		Versions:  []string{"file", "v2"},
		Since:     newTime(0),
	}
	created, err := write.BuildObject(nil, payload.Payload{JSON: value})
	if diff := cmp.Diff(readFixture(t, "format-2-basis.yaml"), created); diff != "" || err != nil {
		t.Errorf("create: %v\n%s", err, diff)
	}
	write.Since = time.Time{}
	migrated, err := write.BuildObject(
		secret.NewDecoder(dataKey).Decode(readFixture(t, "format-1.yaml")),
		payload.Payload{},
	)
	expected := readFixture(t, "format-2.yaml")
	delete(expected.Labels, "tiersecret/short-hash")
	if diff := cmp.Diff(expected, migrated); diff != "" || err != nil {
		t.Errorf("update of format 1: %v\n%s", err, diff)
	}
}

func TestDecodeReadsTheBasis(t *testing.T) {
	for text, expected := range map[string]secret.Basis{
		"ns-a/7":   {Namespace: "ns-a", Revision: 7},
		"ns-a/0":   {Namespace: "ns-a"},
		"":         {},
		"ns-a":     {},
		"ns-a/x":   {},
		"ns-a/7/8": {},
	} {
		object := readFixture(t, "format-2-basis.yaml")
		object.Annotations["tiersecret/basis"] = text
		if actual := secret.NewDecoder(dataKey).Decode(object).Basis; actual != expected {
			t.Errorf("%q: got %+v, expected %+v", text, actual, expected)
		}
	}
}

func TestDecodeMetadataTrustsOnlyTheSoleWriter(t *testing.T) {
	newEntry := func(manager, fields string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(fields)}
	}
	written := newEntry("tiersecret", `{"f:data":{".":{},"f:SPRING_APPLICATION_JSON":{}},"f:immutable":{}}`)
	for name, testCase := range map[string]struct {
		entries  []metav1.ManagedFieldsEntry
		expected bool
	}{
		"sole writer":          {[]metav1.ManagedFieldsEntry{written}, true},
		"another adds a label": {[]metav1.ManagedFieldsEntry{written, newEntry("kubectl", `{"f:metadata":{"f:labels":{"f:a":{}}}}`)}, true},
		"another adds a key":   {[]metav1.ManagedFieldsEntry{written, newEntry("kubectl", `{"f:data":{"f:extra":{}}}`)}, false},
		"another edits":        {[]metav1.ManagedFieldsEntry{newEntry("tiersecret", `{"f:data":{}}`), newEntry("kubectl", `{"f:data":{"f:SPRING_APPLICATION_JSON":{}}}`)}, false},
		"another data key":     {[]metav1.ManagedFieldsEntry{newEntry("tiersecret", `{"f:data":{".":{},"f:config.json":{}}}`)}, false},
		"no managedFields":     {nil, false},
		"an entry is empty":    {[]metav1.ManagedFieldsEntry{{Manager: "kubectl"}}, false},
	} {
		metadata := readFixture(t, "format-2.yaml").ObjectMeta
		metadata.ManagedFields = testCase.entries
		observed, isVerified := secret.NewDecoder(dataKey).DecodeMetadata(&metadata)
		if isVerified != testCase.expected ||
			isVerified && (observed.Hash != observed.RecordedHash || !observed.Immutable || observed.HasPayload()) {
			t.Errorf("%s: got %t, %+v", name, isVerified, observed)
		}
	}
}

func TestHistoryKeepsFiveEntriesInOrderDespiteClockSkew(t *testing.T) {
	var observed *secret.Observed
	for index, second := range []int{10, 20, 5, 5, 30, 40, 1} {
		value := sensitive.New([]byte{byte(index)})
		object, err := secret.Write{
			Key:   dataKey,
			Hash:  value.Hash(),
			Since: newTime(second),
		}.BuildObject(
			observed,
			payload.Payload{JSON: value},
		)
		if err != nil {
			t.Fatal(err)
		}
		observed = secret.NewDecoder(dataKey).Decode(object)
	}
	if len(observed.History) != 5 || observed.History[0].Hash != observed.Hash {
		t.Fatalf("got %v", observed.History)
	}
	for index := range 4 {
		if !observed.History[index].Since.After(observed.History[index+1].Since) {
			t.Errorf("out of order: %v", observed.History)
		}
	}
}

func TestHadDifferentHashDuring(t *testing.T) {
	history := secret.History{
		{Hash: "a", Since: newTime(30)},
		{Hash: "b", Since: newTime(20)},
		{Hash: "a", Since: newTime(10)},
	}
	for second, expected := range map[int]bool{5: false, 15: false, 19: false, 20: true, 25: true, 29: false, 35: false} {
		if actual := history.HadDifferentHashDuring("a", newTime(second), newTime(second+1)); actual != expected {
			t.Errorf("a start in second %d: got %t, expected %t", second, actual, expected)
		}
	}
}
