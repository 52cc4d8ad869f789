package observe_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// fakeProvider has the versions NAME-1 and NAME-2 of every source but "missing", and records each read.
type fakeProvider struct {
	mutex sync.Mutex
	reads []string
}

func (p *fakeProvider) Read(_ context.Context, ref source.Ref) (source.Content, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	id := cmp.Or(ref.Version, ref.Name+"-2")
	p.reads = append(p.reads, id)
	switch {
	case ref.Name == "missing":
		return source.Content{}, source.ErrNotFound
	case !strings.HasPrefix(id, ref.Name):
		return source.Content{}, source.ErrVersionNotFound
	default:
		return source.NewContent(source.Version{ID: id}, []byte(`{"a":1}`)), nil
	}
}

func (*fakeProvider) ListVersions(_ context.Context, ref source.Ref) ([]source.HistoryEntry, error) {
	return []source.HistoryEntry{{ID: ref.Name + "-2", Current: true}, {ID: ref.Name + "-1"}}, nil
}

func (p *fakeProvider) formatReads() string {
	return strings.Join(slices.Sorted(slices.Values(p.reads)), " ")
}

// fakeSession is a delivery that has only a list of apps.
type fakeSession struct {
	delivery.Session // the methods that Observe does not call
	observation      delivery.Observation
}

func (s fakeSession) Read(context.Context, config.Tenant) (delivery.Observation, error) {
	return s.observation, nil
}

type fakeObservation struct {
	delivery.Observation // the methods that Observe does not call
	apps                 []string
	origin               string
}

func (fakeObservation) GetTraits() delivery.Traits { return delivery.Traits{} }

func (o fakeObservation) ListApps(context.Context) ([]string, string, error) {
	return o.apps, o.origin, nil
}

func newRef(name, version string) source.Ref {
	return source.Ref{Kind: source.SecretsManager, Name: name, Version: version}
}

// newObserver has no clusters, so it serves only offline operations.
func newObserver(provider *fakeProvider) *observe.Observer {
	return &observe.Observer{Sources: source.Providers{source.SecretsManager: provider}, Now: time.Now}
}

func TestLoaderReadsEachDocumentOnce(t *testing.T) {
	provider := &fakeProvider{}
	loader := newObserver(provider).NewLoader()
	own := config.Tier{Ref: newRef("own", "")}
	tenant := config.Tenant{Tiers: []config.Tier{{Ref: newRef("platform", ""), Shared: true}, own, own}}
	for range 2 {
		if tiers := loader.ReadTiers(t.Context(), tenant); tiers.Err() != nil || len(tiers.ListExisting()) != 3 {
			t.Fatalf("got %d tiers and %v", len(tiers.ListExisting()), tiers.Err())
		}
	}
	if actual, expected := provider.formatReads(), "own-2 platform-2"; actual != expected {
		t.Errorf("got the reads %q, expected %q", actual, expected)
	}
}

func TestLoaderAcceptsOnlyAnOptionalMissingSource(t *testing.T) {
	for isOptional, expected := range map[bool]error{true: nil, false: source.ErrNotFound} {
		loader, refs := newObserver(&fakeProvider{}).NewLoader(), []source.Ref{newRef("own", ""), newRef("missing", "")}
		tenant := config.Tenant{Tiers: []config.Tier{{Ref: refs[1], Optional: isOptional}, {Ref: refs[0]}}}
		tiers := loader.ReadTiers(t.Context(), tenant)
		if !errors.Is(tiers.Err(), expected) || tiers[0].Exists() || !tiers[1].Exists() {
			t.Errorf(
				"optional=%t: ReadTiers returned %d tiers and %v", isOptional, len(tiers.ListExisting()), tiers.Err(),
			)
		}
		ids, err := loader.ReadVersionIDs(t.Context(), tenant, refs)
		if !errors.Is(err, expected) || isOptional && !slices.Equal(ids, []string{"own-2", ""}) {
			t.Errorf("optional=%t: ReadVersionIDs returned %q and %v", isOptional, ids, err)
		}
	}
}

func TestLoaderNamesTheTierThatHasAMissingVersion(t *testing.T) {
	for version, isExplained := range map[string]bool{"platform-1": true, "unknown": false} {
		tenant := config.Tenant{Tiers: []config.Tier{{Ref: newRef("platform", "")}, {Ref: newRef("own", version)}}}
		err := newObserver(&fakeProvider{}).NewLoader().ReadTiers(t.Context(), tenant).Err()
		hasHint := strings.Contains(usererror.GetHint(err), "aws-sm://platform?version=platform-1")
		if !errors.Is(err, source.ErrVersionNotFound) || hasHint != isExplained {
			t.Errorf("%s: got %v with the hint %q", version, err, usererror.GetHint(err))
		}
	}
}

func TestObserveTakesTheFirstListOfApps(t *testing.T) {
	sessions := []delivery.Session{
		fakeSession{},
		fakeSession{observation: fakeObservation{}},
		fakeSession{observation: fakeObservation{apps: []string{"web"}, origin: "apps/"}},
		fakeSession{observation: fakeObservation{origin: "empty/"}},
	}
	tooMany := make([]string, observe.MaxApps+1)
	for index := range tooMany {
		tooMany[index] = fmt.Sprint("app-", index)
	}
	render := operation.Operation{Kind: operation.Render}
	allowEmpty := operation.Operation{Kind: operation.Render, LiftedGuards: []operation.Guard{operation.GuardEmpty}}
	for name, testCase := range map[string]struct {
		op       operation.Operation
		apps     []string
		sessions []delivery.Session
		expected string
	}{
		"the settings":           {render, []string{"b", "a", "b"}, sessions, "[a b] from --apps"},
		"a delivery":             {render, nil, sessions, "[web] from apps/"},
		"an empty directory":     {render, nil, sessions[3:], "there are no apps in empty/"},
		"a lifted guard":         {allowEmpty, nil, sessions[3:], "[] from empty/"},
		"no list":                {render, nil, nil, "found no apps of a: there is no directory apps"},
		"no list to inspect":     {operation.Operation{Kind: operation.Inspect}, nil, nil, "[] from "},
		"offboarding":            {operation.Operation{Kind: operation.Offboard}, nil, sessions, "[] from "},
		"more apps than MaxApps": {render, tooMany, nil, "a has 2001 apps, and the limit is 2000"},
	} {
		observer := newObserver(&fakeProvider{})
		testCase.op.Offline = true
		s, _, err := observer.Observe(t.Context(), observe.Request{
			Tenant:    config.Tenant{Name: "a", AppsDir: "apps", Apps: testCase.apps},
			Operation: testCase.op, Sessions: testCase.sessions, Loader: observer.NewLoader(),
		})
		actual := fmt.Sprintf("%v from %s", s.Apps, s.AppsFrom)
		if err != nil {
			actual = err.Error()
		}
		if actual != testCase.expected {
			t.Errorf("%s: got %.100q, expected %q", name, actual, testCase.expected)
		}
	}
}

func TestRollbackReadsSourcesOnlyOnRequest(t *testing.T) {
	provider := &fakeProvider{}
	observer := newObserver(provider)
	current, earlier, unknown := newRef("own", ""), newRef("own", "own-1"), newRef("own", "unknown")
	first, connection, err := observer.Observe(t.Context(), observe.Request{
		Tenant:    config.Tenant{Apps: []string{"web"}, Tiers: []config.Tier{{Ref: current}}},
		Operation: operation.Operation{Kind: operation.Rollback, Offline: true},
		Loader:    observer.NewLoader(),
	})
	if err != nil || provider.formatReads() != "" {
		t.Fatalf("got the reads %q and %v", provider.formatReads(), err)
	}
	second, err := connection.Extend(
		t.Context(), first, snapshot.Request{Versions: []source.Ref{earlier, earlier}}, nil,
	)
	if err != nil {
		t.Fatal(err)
	}
	request := snapshot.Request{
		Tiers:     true,
		Versions:  []source.Ref{unknown},
		Histories: []source.Ref{current},
		Fleet:     true,
	}
	third, err := connection.Extend(t.Context(), second, request, nil)
	if err != nil || provider.formatReads() != "own-1 own-2 unknown" {
		t.Fatalf("got the reads %q and %v", provider.formatReads(), err)
	}
	details := third.Details
	isMissing := errors.Is(details.Versions[unknown].Err, source.ErrVersionNotFound)
	if !details.Versions[earlier].Content.Exists() || !isMissing {
		t.Errorf("got the versions %+v", details.Versions)
	}
	if len(details.Tiers) != 1 || len(details.Histories[current]) != 2 || details.Fleet == nil {
		t.Errorf("got %+v", details)
	}
	if first.Details.Versions != nil || len(second.Details.Versions) != 1 || second.Details.Tiers != nil {
		t.Error("Extend modified the Snapshot that it was given")
	}
}
