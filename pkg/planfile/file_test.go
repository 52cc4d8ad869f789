package planfile

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// format1 is the smallest file of format 1. Later releases must read it or name its format.
const format1 = `{"kind":"tiersecret/plan","format":1,"plans":[{"subject":{"tenant":"a"},"basis":{"sourceVersions":["v1"],"configDigest":"d"}}]}`

func TestDecodeAcceptsFilesAsToolsSaveThem(t *testing.T) {
	expected, err := Decode(strings.NewReader(format1))
	if err != nil || expected.ListTenantOptions()["a"].SavedVersions[0] != "v1" {
		t.Fatalf("got %+v, %v", expected, err)
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(format1)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"BOM": "\ufeff" + format1, "UTF-16": utf16, "CRLF": strings.ReplaceAll(format1, ",", ",\r\n  ") + "\r\n"} {
		if actual, err := Decode(strings.NewReader(text)); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: got %+v, %v", name, actual, err)
		}
	}
}

func TestDecodeRejects(t *testing.T) {
	const header = `{"kind":"tiersecret/plan","format":1,"plans":[`
	tenant := strings.TrimSuffix(strings.TrimPrefix(format1, header), "]}")
	for text, expected := range map[string]string{
		"":                                      "is truncated",
		format1[:60]:                            "is truncated",
		format1 + format1:                       "is truncated or is not valid JSON",
		`{"password": "CANARY"}`:                "is not a plan",
		`{"format": "CANARY"}`:                  "is not a plan",
		`password: CANARY`:                      "is not a plan",
		header + "]}":                           "has no tenant",
		header + `{}]}`:                         "has an incomplete or a repeated tenant",
		header + tenant + "," + tenant + "]}":   "has an incomplete or a repeated tenant",
		header + strings.Repeat("{},", 100_000): "more than one value for every",
		`{"kind":"tiersecret/plan","format":2,"plans":"other"}`: "has format 2",
	} {
		_, err := Decode(strings.NewReader(text))
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.80q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestReadRejectsALargeFileUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := Write(path, File{Plans: []plan.Plan{{Basis: &plan.Basis{}}}}); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "the limit of a plan is") {
		t.Errorf("got %v", err)
	}
}

// FuzzDecode checks that any accepted file can be compared with a computed plan.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(format1))
	f.Add(
		[]byte(
			strings.Replace(
				format1,
				`"basis"`,
				`"secrets":[{"app":"web"}],"deliveries":[{"delivered":{"web":{"hash":"h"}}}],"orphans":[{"secret":"s"}],"basis"`,
				1,
			),
		),
	)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, saved := range file.Plans {
			observed := &snapshot.Snapshot{}
			observed.State.Revisions = state.Revisions{{Number: saved.Subject.Revision}}
			if err := file.Review(plan.Input{Snapshot: &snapshot.Reader{Snapshot: observed}}, &saved); err != nil {
				t.Errorf("a plan does not match itself: %v", err)
			}
		}
	})
}
