package state_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

const headerAnnotation = "tiersecret/state"

func newTime(hour int) time.Time { return time.Date(2027, 1, 4, hour, 0, 0, 0, time.UTC) }

// readFixture returns a state Secret as users have it. It is never edited: a new format gets a new fixture, and a
// migration.
func readFixture(tb testing.TB, name string) *corev1.Secret {
	tb.Helper()
	text, err := os.ReadFile("testdata/" + name)
	var stored corev1.Secret
	if err != nil || yaml.UnmarshalStrict(text, &stored) != nil {
		tb.Fatal("cannot read the fixture", err)
	}
	stored.Data = map[string][]byte{}
	for key, content := range stored.StringData {
		stored.Data[key] = []byte(content)
	}
	stored.StringData = nil
	return &stored
}

func decodeValid(t *testing.T, object *corev1.Secret) state.State {
	t.Helper()
	observed, err := state.Decode(object)
	if err != nil || !observed.IsValid || !observed.IsLabelled {
		t.Fatalf("Decode returned %+v and %v", observed, err)
	}
	return observed.State
}

// diffStates compares every field. The Equal methods of the state's types ignore some.
func diffStates(t *testing.T, expected, actual any) string {
	t.Helper()
	if reflect.DeepEqual(expected, actual) {
		return ""
	}
	expectedText, expectedErr := yaml.Marshal(expected)
	actualText, actualErr := yaml.Marshal(actual)
	if expectedErr != nil || actualErr != nil {
		t.Fatal(expectedErr, actualErr)
	}
	return "the values differ:\n" + cmp.Diff(string(expectedText), string(actualText))
}

// newFormat3State sets every stored field.
func newFormat3State() state.State {
	formerNames := naming.NewDefaultScheme()
	formerNames.Key = "config.json"
	formats := naming.Formats{
		Default: naming.AppFormat{Format: naming.FormatEnv},
		Apps:    map[string]naming.AppFormat{"api": {Format: naming.FormatFile, MountPath: "/app.json"}},
	}
	file := source.Version{Source: source.Identity{URL: "file"}, Path: "ca.pem", Digest: "0123456789abcdef"}
	own := source.Version{Source: newIdentity("own"), ID: "t2", Digest: "fedcba9876543210", CreatedAt: newTime(8)}
	apps := state.AppList{"api", "web"}
	heldKey := state.HeldKey{Key: `db["pool.size"]`, Source: "aws-sm://own", Digest: strings.Repeat("ab", 16)}
	return state.State{
		Namespace: "ns-a",
		Config: state.Config{
			Names: naming.NewDefaultScheme(), Formats: formats, UsesWaves: true,
			Immutable: true, AppImmutable: map[string]bool{"db": false},
			ArgoCD: state.ArgoCD{PublishAs: "tenant-a", Namespace: "argocd", Server: "https://hub.example.com"},
			Tiers: []state.Tier{
				{Source: newIdentity("platform"), Group: []string{}, Pin: "stage=stable"},
				{Source: newIdentity("db"), Map: map[string]string{"db.password": "password"}, Rotates: true},
				{Source: file.Source, Group: []string{"api"}, MountPaths: map[string][]string{"api": {"/ca.pem"}}},
			},
		},
		FormerSchemes: []naming.Scheme{formerNames},
		FormerApps:    []string{"old"},
		Holds: state.Holds{
			{
				Cause: state.CauseRollback, Salt: "SALT",
				Keys:     state.ByApp[state.HeldKey]{{Apps: apps, Items: []state.HeldKey{heldKey}}},
				Versions: source.Versions{own}, EarlierVersions: source.Versions{newVersion("own", "t1")},
			},
			{Cause: state.CauseRevert, Scope: &state.HoldScope{Apps: apps, Sources: source.Versions{file}}},
		},
		Progress: state.Progress{
			SharedVersions: source.Versions{newVersion("platform", "p1")},
			WithheldKeys:   state.ByApp[document.Key]{{Apps: apps, Items: []document.Key{"/ca.pem"}}},
			Salt:           "SALT",
			Shared: state.Verification{
				Revisions:     state.ByApp[int]{{Apps: apps, Items: []int{2}}},
				Verdict:       state.VerdictUnverified,
				UnhealthyApps: []string{"api"},
				Images:        state.ByApp[string]{{Apps: apps, Items: []string{"web:1"}}},
			},
		},
		Revisions: state.Revisions{
			{
				Number: 2, Parent: 1, Time: newTime(9), Cause: state.CauseUpdate, Deliveries: []string{"argocd"},
				Sources: source.Versions{own, file}, SourcesWithCommonKeys: []string{"aws-sm://own"}, IsPinned: true,
				Apps:    state.Injections{"api": newInjection("api", 2), "web": newInjection("web", 2), "docs": {}},
				Formats: formats,
				Changes: newChanges(state.Change{Key: "$DB_PASSWORD", Source: "aws-sm://db", IsRotation: true}),
				RotatingKeys: state.ByApp[state.RotatingKey]{
					{
						Apps:  apps,
						Items: []state.RotatingKey{{Key: "db.password", Source: "aws-sm://db", Mapping: "password"}},
					},
				},
			},
			{
				Number: 3, Parent: 2, Time: newTime(10), Cause: state.CauseRollback, Reverts: []int{2}, RollbackTo: 1,
				Sources:  source.Versions{own},
				Apps:     state.Injections{"a": newInjection("a", 1), "web": newInjection("web", 1)},
				Branches: []string{"review"}, Pending: true,
			},
		},
	}
}

func TestStoredFormat(t *testing.T) {
	stored := readFixture(t, "format-3.yaml")
	written, omittedCount, err := newFormat3State().BuildObject("tenant-a", secret.Precondition{})
	if diff := cmp.Diff(stored, written); diff != "" || omittedCount != 0 || err != nil {
		t.Errorf("writing: %d omitted revisions, %v\n%s", omittedCount, err, diff)
	}
	if diff := diffStates(t, newFormat3State(), decodeValid(t, stored)); diff != "" {
		t.Errorf("reading: %s", diff)
	}
}

// newCompactObject returns a state Secret in the compact encoding, whose decompressed data is content.
func newCompactObject(tb testing.TB, content []byte) *corev1.Secret {
	tb.Helper()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if _, err := writer.Write(content); err != nil || writer.Close() != nil {
		tb.Fatal("cannot compress content", err)
	}
	object := readFixture(tb, "format-3.yaml")
	object.Data = map[string][]byte{"state.json.gz": compressed.Bytes()}
	return object
}

// The fixture is decompressed, because the output of gzip varies between Go releases.
func readCompactFixture(tb testing.TB) []byte {
	tb.Helper()
	content, err := os.ReadFile("testdata/format-3-compact.json")
	if err != nil {
		tb.Fatal(err)
	}
	return bytes.TrimSpace(content)
}

func TestStoredCompactFormat(t *testing.T) {
	expected := newFormat3State()
	for app, injection := range expected.Revisions[0].Apps {
		injection.Hash = injection.Hash[:min(len(injection.Hash), 20)]
		expected.Revisions[0].Apps[app] = injection
	}
	if diff := diffStates(t, expected, decodeValid(t, newCompactObject(t, readCompactFixture(t)))); diff != "" {
		t.Errorf("reading: %s", diff)
	}

	oversized, padding := newFormat3State(), strings.Repeat("x", corev1.MaxSecretSize)
	oversized.Namespace += padding
	object, _, err := oversized.BuildObject("tenant-a", secret.Precondition{})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(object.Data["state.json.gz"]))
	if err != nil {
		t.Fatal(err)
	}
	written, err := io.ReadAll(reader)
	diff := cmp.Diff(string(readCompactFixture(t)), strings.Replace(string(written), padding, "", 1))
	if diff != "" || err != nil {
		t.Errorf("writing: %v\n%s", err, diff)
	}
}

func TestDecodeRejectsANewerFormat(t *testing.T) {
	object := readFixture(t, "format-3.yaml")
	object.Annotations[headerAnnotation] = `{"format":4}`
	_, err := state.Decode(object)
	if err == nil || !strings.Contains(err.Error(), "has format 4") || usererror.GetHint(err) == "" {
		t.Errorf("got %v", err)
	}
}

func TestDecodeMarksCorruptionAsInvalid(t *testing.T) {
	replaceData := func(oldText, newText string) *corev1.Secret {
		object := readFixture(t, "format-3.yaml")
		object.Data["state.json"] = bytes.Replace(object.Data["state.json"], []byte(oldText), []byte(newText), 1)
		return object
	}
	withoutHeader, truncated := readFixture(t, "format-3.yaml"), newCompactObject(t, readCompactFixture(t))
	delete(withoutHeader.Annotations, headerAnnotation)
	truncated.Data["state.json.gz"] = truncated.Data["state.json.gz"][:100]
	for name, object := range map[string]*corev1.Secret{
		"no header":            withoutHeader,
		"invalid JSON":         replaceData("{", ""),
		"a short hash":         replaceData(newInjection("web", 2).Hash, "short"),
		"invalid names":        replaceData("{tenant}-{app}-info", ""),
		"truncated gzip data":  truncated,
		"an unknown app index": newCompactObject(t, bytes.Replace(readCompactFixture(t), []byte("[0,1]"), []byte("[0,9]"), 1)),
	} {
		object.ResourceVersion = "7"
		observed, err := state.Decode(object)
		if err != nil || observed.IsValid || !observed.Exists() || !reflect.DeepEqual(observed.State, state.State{}) {
			t.Errorf("%s: got %+v and %v", name, observed, err)
		}
	}
}

// Whatever a state Secret contains, decoding it either fails or gives a state that can be queried and written again.
func FuzzDecode(f *testing.F) {
	format2, format3 := readFixture(f, "format-2.yaml"), readFixture(f, "format-3.yaml")
	header2, header3 := format2.Annotations[headerAnnotation], format3.Annotations[headerAnnotation]
	f.Add(header2, format2.Data["revisions.json"], false)
	f.Add(header2, []byte(`[{"apps":[{"secret":"a","hash":"short","apps":["a"]}]}]`), false)
	f.Add(strings.Replace(header2, `["t2"]`, "[]", 1), []byte("[]"), false)
	f.Add(header3, format3.Data["state.json"], false)
	f.Add(header3, readCompactFixture(f), true)
	f.Fuzz(func(t *testing.T, header string, data []byte, isCompact bool) {
		object := format3.DeepCopy()
		if object.Data = map[string][]byte{"revisions.json": data, "state.json": data}; isCompact {
			object = newCompactObject(t, data)
		}
		object.Annotations[headerAnnotation] = header
		observed, err := state.Decode(object)
		if err != nil || !observed.IsValid {
			return
		}
		for _, revision := range observed.Revisions.ListLineage(observed.Revisions.GetLatest().Number) {
			observed.Revisions.ListChangedSources(revision) // it must not panic
		}
		written, _, err := observed.BuildObject("tenant-a", observed.Precondition)
		if err != nil {
			t.Fatal(err)
		}
		decodeValid(t, written)
	})
}

// newLargeState returns a state after 25 revisions, each of which gives every app another value of its own.
// The hashes are incompressible, as real ones are.
func newLargeState(appCount int) state.State {
	next := state.State{Config: newFormat3State().Config}
	for number := range 25 {
		changes, rotatingKeys := map[string][]state.Change{}, map[string][]state.RotatingKey{}
		revision := state.Revision{
			Parent: number, Time: newTime(number), Cause: state.CauseUpdate, Apps: state.Injections{},
			Sources: newVersions("p1", fmt.Sprint("t", number)),
		}
		for index := range appCount {
			app := fmt.Sprintf("application-%x", sha256.Sum256(fmt.Append(nil, index)))[:20]
			revision.Apps[app] = newInjectionWithHash(
				app,
				fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, app, number))),
			)
			changes[app] = []state.Change{
				{Key: document.Key(fmt.Sprint("features.key", number)), Source: "aws-sm://own"},
			}
			rotatingKeys[app] = []state.RotatingKey{{Key: "db.password", Source: "aws-sm://db", Mapping: "password"}}
		}
		revision.Changes, revision.RotatingKeys = state.GroupByApp(changes), state.GroupByApp(rotatingKeys)
		next = next.AddRevision(revision)
	}
	return next
}

func buildWithinLimit(t *testing.T, s state.State) (decoded state.State, omittedCount int) {
	t.Helper()
	object, omittedCount, err := s.BuildObject("tenant-a", secret.Precondition{})
	if err != nil {
		t.Fatal(err)
	}
	byteCount := len(object.Data["state.json"]) + len(object.Data["state.json.gz"])
	if byteCount > corev1.MaxSecretSize {
		t.Errorf("the data has %d bytes, and the limit is %d", byteCount, corev1.MaxSecretSize)
	}
	return decodeValid(t, object), omittedCount
}

func TestLargeTenantsKeepEveryRevision(t *testing.T) {
	isSameInjection := func(a, b naming.Injection) bool { return a.Secret == b.Secret && naming.IsSameHash(a.Hash, b.Hash) }
	for _, appCount := range []int{19, 500, 2000} {
		t.Run(fmt.Sprint(appCount, " apps"), func(t *testing.T) {
			written := newLargeState(appCount)
			decoded, omittedCount := buildWithinLimit(t, written)
			if len(decoded.Revisions) != 20 || omittedCount != 0 || decoded.Revisions.GetLatest().Number != 25 {
				t.Fatalf("got the revisions %v, and %d omitted", listNumbers(decoded.Revisions), omittedCount)
			}
			if !decoded.Revisions.GetLatest().Apps.Equal(written.Revisions.GetLatest().Apps) {
				t.Error("the latest revision lacks its full hashes")
			}
			for index, expected := range written.Revisions {
				actual := decoded.Revisions[index]
				if !maps.EqualFunc(expected.Apps, actual.Apps, isSameInjection) ||
					!expected.Changes.Equal(actual.Changes) || !expected.RotatingKeys.Equal(actual.RotatingKeys) {
					t.Errorf("revision %d differs after decoding", expected.Number)
				}
			}
		})
	}
}

func TestBuildObjectOmitsTheOldestRevisionsThatDoNotFit(t *testing.T) {
	s := state.State{Config: newFormat3State().Config}
	for number := range 3 {
		var key []byte // 400 KiB after compression
		for index := range 400 << 10 / sha256.Size {
			key = fmt.Appendf(key, "%x", sha256.Sum256(fmt.Append(nil, number, index)))
		}
		s = s.AddRevision(state.Revision{Changes: newChanges(state.Change{Key: document.Key(key)})})
	}
	decoded, omittedCount := buildWithinLimit(t, s)
	if numbers := listNumbers(decoded.Revisions); !cmp.Equal(numbers, []int{2, 3}) || omittedCount != 1 {
		t.Errorf("got the revisions %v, and %d omitted", numbers, omittedCount)
	}
}
