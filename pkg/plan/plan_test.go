package plan_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// sourceVersion has a number for each app's value, where 0 is no config, and the naming that it is applied with.
type sourceVersion struct {
	Values    [3]int
	Immutable bool
}

// storedObjects are a tenant's Secrets and state.
type storedObjects struct {
	secrets map[string]*secret.Observed
	state   state.Observed
}

func (s *storedObjects) newInput(version sourceVersion) *plan.Input {
	names := naming.NewDefaultScheme()
	in := &plan.Input{
		Subject: plan.Subject{
			Tenant: "t",
		},
		Policy:  plan.Policy{WriteSecrets: true, Prune: true, Reconfigure: true},
		State:   s.state,
		Secrets: plan.NewInventory("t", []naming.Scheme{names}, slices.Collect(maps.Values(s.secrets))),
		Desired: plan.Desired{
			Config:        state.Config{Names: names, Immutable: version.Immutable},
			KeepRevisions: 3,
			Values:        map[string]document.Value{},
			Cause:         state.CauseUpdate,
		},
		Now: time.Unix(1e9, 0), // a clock that does not advance must not matter
	}
	for index, number := range version.Values {
		app, data := fmt.Sprint("app", index), sensitive.New(fmt.Appendf(nil, `{"n":%d}`, number))
		if in.Desired.Apps, in.Desired.Values[app] = append(in.Desired.Apps, app), (document.Value{}); number > 0 {
			in.Desired.Values[app] = document.Value{JSON: data, Hash: data.Hash()}
		}
	}
	return in
}

// applyPlan computes and applies the plan of in, and returns it with its number of writes and deletions.
func (s *storedObjects) applyPlan(t *testing.T, in *plan.Input) (p plan.Plan, writeCount int) {
	t.Helper()
	p, err := plan.Compute(in)
	if err != nil {
		t.Fatal(err)
	}
	payloads := in.CollectPayloads(p)
	for _, change := range p.Secrets {
		if write := change.Write; write != nil {
			object, err := write.BuildObject(payloads.Existing[write.Name], payloads.Values[write.Hash])
			if err != nil {
				t.Fatal(err)
			}
			s.secrets[write.Name], writeCount = secret.NewDecoder(write.Key).Decode(object), writeCount+1
		}
	}
	if p.State != nil {
		s.state, writeCount = state.Observed{State: p.State.Next, IsValid: true, HasPayload: true}, writeCount+1
	}
	for _, orphan := range p.Orphans {
		if orphan.Delete {
			delete(s.secrets, orphan.Secret)
			writeCount++
		}
	}
	return p, writeCount
}

// For any sequence of versions and namings: an app rolls out exactly if its injection changes, which a change of the
// value always causes and a switch to immutable names never does; a second run is idle; and the Secrets stay bounded.
func TestPlansConverge(t *testing.T) {
	for seed := range 300 {
		versions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) (version sourceVersion) {
			for index := range version.Values {
				version.Values[index] = rapid.IntRange(0, 4).Draw(t, "value")
			}
			version.Immutable = rapid.IntRange(0, 3).Draw(t, "naming") > 0 == (seed%2 == 0)
			return version
		}), 1, 12).Example(seed)
		stored := &storedObjects{secrets: map[string]*secret.Observed{}, state: state.Observed{HasPayload: true}}
		var previous sourceVersion
		for _, version := range versions {
			before := stored.state.Revisions.GetLatest().Apps
			first, _ := stored.applyPlan(t, stored.newInput(version))
			for index, change := range first.Secrets {
				valueChanged, injectionChanged := version.Values[index] != previous.Values[index], before[change.App] != change.Injection
				if version.Values[index] > 0 && previous.Values[index] > 0 &&
					(change.TriggersRollout != injectionChanged || valueChanged != injectionChanged && (valueChanged || version.Immutable)) {
					t.Fatalf(
						"seed %d: %s has TriggersRollout %t from %v to %v",
						seed,
						change.App,
						change.TriggersRollout,
						previous,
						version,
					)
				}
			}
			if _, writeCount := stored.applyPlan(
				t,
				stored.newInput(version),
			); writeCount > 0 ||
				len(stored.newInput(version).CompareConfig().Missing) > 0 {
				t.Fatalf("seed %d: the second run of %v is not idle", seed, version)
			}
			if len(stored.secrets) > 5*len(version.Values) {
				t.Fatalf("seed %d: %d Secrets remain", seed, len(stored.secrets))
			}
			previous = version
		}
	}
}

func TestOnlyCrashingWritesOnlyNewerVersions(t *testing.T) {
	changed := time.Unix(1e9, 0)
	before, after := changed.Add(-time.Hour), changed.Add(time.Hour)
	for name, testCase := range map[string]struct {
		versions  [2]string
		createdAt [2]time.Time
		expected  bool
	}{
		"a fix":                                  {[2]string{"p1", "t3"}, [2]time.Time{before, after}, true},
		"a pinned run":                           {[2]string{"p1", "t2"}, [2]time.Time{before, before}, false},
		"a pinned run, then another tier's save": {[2]string{"p2", "t2"}, [2]time.Time{after, before}, false},
		"no new version":                         {[2]string{"p1", "t1"}, [2]time.Time{before, before}, false},
	} {
		current := &secret.Observed{
			Name:     "t-app0-info",
			Tenant:   "t",
			App:      "app0",
			Versions: []string{"p1", "t1"},
			History:  secret.History{{Since: changed}},
		}
		in := (&storedObjects{secrets: map[string]*secret.Observed{current.Name: current}}).newInput(
			sourceVersion{Values: [3]int{1}},
		)
		in.Policy.OnlyCrashing = true
		for index, version := range testCase.versions {
			sourceVersion := state.SourceVersion{Source: state.Identity{Account: "1"}, Version: version}
			in.Desired.Tiers = append(
				in.Desired.Tiers,
				plan.Tier{SourceVersion: sourceVersion, CreatedAt: testCase.createdAt[index]},
			)
		}
		if p, err := plan.Compute(in); err != nil || (p.Secrets[0].Write != nil) != testCase.expected {
			t.Errorf("%s: got %+v and %v", name, p.Secrets, err)
		}
	}
}
