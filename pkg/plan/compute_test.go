package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// sourceVersion has a number for each app's value, where 0 is no config, and the naming that it is applied with.
type sourceVersion struct {
	Values    [3]int
	Immutable bool
}

func (v sourceVersion) formatDocument() string {
	var blocks []string
	for index, number := range v.Values {
		if number > 0 {
			blocks = append(blocks, fmt.Sprintf(`"app%d":{"n":%d}`, index, number))
		}
	}
	return `{"_perApp":{` + strings.Join(blocks, ",") + "}}"
}

func generateVersions(seed int) []sourceVersion {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) (version sourceVersion) {
		for index := range version.Values {
			version.Values[index] = rapid.IntRange(0, 4).Draw(t, "value")
		}
		version.Immutable = rapid.IntRange(0, 3).Draw(t, "naming") > 0 == (seed%2 == 0)
		return version
	}), 1, 12).Example(seed)
}

// For any sequence of versions and namings: an app rolls out exactly if its injection changes, which a change of the
// value always causes and a switch to immutable names never does; a second run is idle, and needs no lifted guard to
// match the recorded configuration; and the Secrets stay bounded.
func TestPlansConverge(t *testing.T) {
	for seed := range 300 {
		f := newFixture()
		f.tenant.Apps = []string{"app0", "app1", "app2"}
		var previous sourceVersion
		for _, version := range generateVersions(seed) {
			before := f.state.Revisions.GetLatest().Apps
			f.save(version.formatDocument())
			f.tenant.Immutable = version.Immutable
			f.operation.LiftedGuards = []operation.Guard{operation.GuardEmpty, operation.GuardConfig}
			first, _ := f.applyPlan(t)
			for index, change := range first.Secrets {
				if version.Values[index] == 0 || previous.Values[index] == 0 {
					continue
				}
				valueChanged := version.Values[index] != previous.Values[index]
				injectionChanged := before[change.App] != change.Injection
				isExplained := valueChanged == injectionChanged || !valueChanged && !version.Immutable
				if change.TriggersRollout != injectionChanged || !isExplained {
					t.Fatalf("seed %d: got %+v from %v to %v", seed, change, previous, version)
				}
			}
			f.operation.LiftedGuards = []operation.Guard{operation.GuardEmpty}
			if _, writeCount := f.applyPlan(t); writeCount > 0 {
				t.Fatalf("seed %d: the second run of %v is not idle", seed, version)
			}
			if len(f.secrets) > 5*len(version.Values) {
				t.Fatalf("seed %d: %d Secrets remain", seed, len(f.secrets))
			}
			previous = version
		}
	}
}
