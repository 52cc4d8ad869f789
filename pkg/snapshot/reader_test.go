package snapshot_test

import (
	"errors"
	"reflect"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// collectRequest returns what read requests of s, or nil.
func collectRequest(s *snapshot.Snapshot, read func(*snapshot.Reader)) *snapshot.Request {
	_, request, _ := snapshot.Evaluate(s, func(reader *snapshot.Reader) (struct{}, error) {
		read(reader)
		return struct{}{}, nil
	})
	return request
}

// An empty result is a result: if it were requested again, a decision would never end.
func TestReaderRequestsOnlyUnreadDetails(t *testing.T) {
	tier, query := newTier(config.Tier{}, "a", "2", `{}`), snapshot.PastDelivery{App: "web"}
	type reader = snapshot.Reader
	for name, testCase := range map[string]struct {
		read     func(*reader)
		expected snapshot.Request
		answer   snapshot.Details
	}{
		"tiers": {func(r *reader) { r.GetTiers() }, snapshot.Request{Tiers: true}, snapshot.Details{Tiers: snapshot.Tiers{}}},
		"version": {
			func(r *reader) { r.GetVersion(tier, "1") },
			snapshot.Request{Versions: []source.Ref{tier.GetRef("1")}},
			snapshot.Details{Versions: map[source.Ref]snapshot.VersionResult{tier.GetRef("1"): {}}},
		},
		"history": {
			func(r *reader) { r.GetHistory(tier) },
			snapshot.Request{Histories: []source.Ref{tier.Config.Ref}},
			snapshot.Details{Histories: map[source.Ref][]source.HistoryEntry{tier.Config.Ref: nil}},
		},
		"secret": {
			func(r *reader) { r.GetSecret("name") },
			snapshot.Request{Secrets: []string{"name"}},
			snapshot.Details{ReadSecrets: map[string]bool{"name": true}},
		},
		"deliveries": {
			func(r *reader) { r.ListDelivered("web") },
			snapshot.Request{Deliveries: true},
			snapshot.Details{Deliveries: []snapshot.Delivery{}},
		},
		"past delivery": {
			func(r *reader) { r.WasCarried(query) },
			snapshot.Request{Carried: []snapshot.PastDelivery{query}},
			snapshot.Details{Carried: map[snapshot.PastDelivery]bool{query: false}},
		},
		"manifest workloads": {
			func(r *reader) { r.ListManifestWorkloads("web") },
			snapshot.Request{ManifestWorkloads: true},
			snapshot.Details{ManifestWorkloads: map[string][]string{}},
		},
		"opt-out": {
			func(r *reader) { r.IsOptedOut("web") },
			snapshot.Request{OptOuts: []string{"web"}},
			snapshot.Details{OptedOut: map[string]bool{"web": false}},
		},
		"objects": {
			func(r *reader) { r.ListObjects("Pod", "Job") },
			snapshot.Request{Kinds: []string{"Pod", "Job"}},
			snapshot.Details{Listings: map[string]snapshot.Listing{"Pod": {}, "Job": {}}},
		},
		"reference": {
			func(r *reader) { r.GetReference("name") },
			snapshot.Request{References: []string{"name"}},
			snapshot.Details{References: snapshot.References{"name": {}}},
		},
		"two details share a request": {
			func(r *reader) { r.GetFleet(); r.GetConfigCheckout() },
			snapshot.Request{Fleet: true, ConfigCheckout: true},
			snapshot.Details{Fleet: &snapshot.Fleet{}, ConfigCheckout: &snapshot.Checkout{}},
		},
	} {
		actual := collectRequest(&snapshot.Snapshot{Server: "s"}, testCase.read)
		if !reflect.DeepEqual(actual, &testCase.expected) {
			t.Errorf("%s: got the request %+v, expected %+v", name, actual, testCase.expected)
		}
		actual = collectRequest(&snapshot.Snapshot{Server: "s", Details: testCase.answer}, testCase.read)
		if actual != nil {
			t.Errorf("%s: got the request %+v after its answer", name, actual)
		}
	}
}

func TestReaderDoesNotRequestWhatCannotBeRead(t *testing.T) {
	for name, read := range map[string]func(*snapshot.Reader){
		"a Secret without a cluster": func(r *snapshot.Reader) { r.GetSecret("name") },
		"the history of a file":      func(r *snapshot.Reader) { r.GetHistory(newTier(config.Tier{}, "a", "", `{}`)) },
		"the tier's own version":     func(r *snapshot.Reader) { r.GetVersion(newTier(config.Tier{}, "a", "1", `{}`), "1") },
	} {
		if request := collectRequest(&snapshot.Snapshot{}, read); request != nil {
			t.Errorf("%s: got the request %+v", name, request)
		}
	}
}

func TestFindValue(t *testing.T) {
	downloaded, listed, copied := newSecret(t, "web", 1), newListedSecret(t, "web", 2), newListedSecret(t, "api", 1)
	s := &snapshot.Snapshot{
		Server:      "s",
		Secrets:     newInventory(copied, downloaded, listed),
		KnownValues: map[string]payload.Payload{"overwritten": downloaded.Value},
	}
	for name, testCase := range map[string]struct {
		hash                           string
		expectedFound, expectedRequest bool
	}{
		"no config":                      {"", true, false},
		"a value that the run overwrote": {"overwritten", true, false},
		"another app's payload":          {copied.Hash, true, false},
		"only metadata":                  {listed.Hash, false, true},
		"no Secret":                      {newSecret(t, "web", 3).Hash, false, false},
	} {
		var isFound bool
		request := collectRequest(s, func(r *snapshot.Reader) { _, isFound = r.FindValue(testCase.hash) })
		if isFound != testCase.expectedFound || (request != nil) != testCase.expectedRequest {
			t.Errorf("%s: got %t and the request %+v", name, isFound, request)
		}
	}
}

func TestIsCarried(t *testing.T) {
	newInjections := func(hash string) state.Injections {
		return state.Injections{"web": naming.Injection{Secret: "name", Hash: hash}}
	}
	current, earlier := newInjections(newSecret(t, "web", 2).Hash), newInjections(newSecret(t, "web", 1).Hash)
	s := &snapshot.Snapshot{}
	s.Details.Deliveries = []snapshot.Delivery{
		{Name: "current", Injections: current}, {Name: "earlier", Injections: earlier}, {Name: "empty"},
	}
	for name, testCase := range map[string]struct {
		deliveries []string
		expected   bool
	}{
		"its delivery has the hash":    {[]string{"current"}, true},
		"one of two has another":       {[]string{"current", "earlier"}, false},
		"its delivery knows no app":    {[]string{"empty"}, false},
		"its delivery is not read":     {[]string{"absent"}, false},
		"the revision has no delivery": {nil, false},
	} {
		collectRequest(s, func(r *snapshot.Reader) {
			actual := r.IsCarried(state.Revision{Apps: current, Deliveries: testCase.deliveries})
			if actual != testCase.expected {
				t.Errorf("%s: got %t", name, actual)
			}
		})
	}
}

func TestListObjectsPrefersErrorOtherThanForbidden(t *testing.T) {
	errTimeout := errors.New("timeout")
	s := &snapshot.Snapshot{}
	s.Details.Listings = map[string]snapshot.Listing{
		"Forbidden": {Err: errors.New("forbidden"), IsForbidden: true},
		"Timeout":   {Err: errTimeout},
		"Pod":       {Objects: []workloadstate.Object{{}}},
	}
	for _, kinds := range [][]string{{"Forbidden", "Timeout", "Pod"}, {"Pod", "Timeout", "Forbidden"}} {
		collectRequest(s, func(r *snapshot.Reader) {
			actual := r.ListObjects(kinds...)
			if !errors.Is(actual.Err, errTimeout) || actual.IsForbidden || len(actual.Objects) != 1 {
				t.Errorf("%v: got %+v", kinds, actual)
			}
		})
	}
}
