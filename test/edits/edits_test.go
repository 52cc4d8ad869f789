package edits

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tiersecret/kubectl-tiersecret/pkg/check"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/profile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/schema"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/spring"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
	"github.com/tiersecret/kubectl-tiersecret/test/canary"
)

const (
	editsPerKind      = 100
	minStoppedPercent = 95
)

// indexes implements check.Fleet. It is empty in a run for one tenant.
type indexes map[check.Origin]*profile.Index

func (x indexes) GetFleetValues(query check.FleetQuery) check.FleetValues {
	return check.FleetValues{Index: x[query.Origin]}
}

func (indexes) IsIncomplete() bool { return false }

// experiment is the fleet, and the rules that were made from it before any edit.
type experiment struct {
	fleet    []tenant
	names    tenantname.Set
	profiles []*profile.Profile
	schema   *schema.Schema
	metadata *spring.Metadata
}

func (t tenant) buildStack() document.Stack {
	content := source.NewContent(source.Version{}, t.renderDocument())
	return document.Stack{Tiers: []document.Tier{{Document: document.Parse(t.name, content.Data)}}, Apps: listApps()}
}

func (e *experiment) buildProfile(t tenant) *profile.Profile {
	matcher := tenantname.Matcher{Name: t.name, Fleet: e.names}
	return profile.FromStack(matcher, t.buildStack(), func(string) (none document.PublicKeys) { return none })
}

func newExperiment(t *testing.T, random *rand.Rand) *experiment {
	t.Helper()
	e := &experiment{names: tenantname.NewSet(strings.Fields(tenantNames + " " + newTenantName))}
	for name := range strings.FieldsSeq(tenantNames) {
		generated := generateTenant(random, name)
		e.fleet, e.profiles = append(e.fleet, generated), append(e.profiles, e.buildProfile(generated))
	}
	inferred := profile.InferSchema(e.profiles).Encode()
	if _, hasValue := canary.Find(string(inferred)); hasValue {
		t.Error("the schema contains a value")
	}
	var err error
	read := func(string) ([]byte, error) { return inferred, nil }
	if e.schema, err = schema.Compile("schema.json", read); err != nil {
		t.Fatal(err)
	}
	if e.metadata, err = spring.ParseMetadata([]byte(metadataText)); err != nil {
		t.Fatal(err)
	}
	return e
}

func (e *experiment) indexFleet(saved edit) indexes {
	fleet := indexes{check.FromSources: {}, check.FromCluster: {}}
	for index, other := range e.fleet {
		if other.name != saved.after.name {
			fleet[check.FromSources].Add(e.profiles[index])
			fleet[check.FromCluster].Add(e.profiles[index])
		}
	}
	fleet[check.FromSources].Add(e.buildProfile(saved.after))
	if saved.before.name != "" {
		fleet[check.FromCluster].Add(e.buildProfile(saved.before))
	}
	return fleet
}

// checkEdit returns the errors with rules in a run on all tenants and on one, and then the same without rules.
func (e *experiment) checkEdit(saved edit) []error {
	stack, fleet := saved.after.buildStack(), e.indexFleet(saved)
	current, _ := saved.before.buildStack().Resolve()
	next, _ := stack.Resolve()
	var ruled, plain []check.Change
	for _, app := range listApps() {
		if next[app].Hash != current[app].Hash {
			change := check.Change{Apps: []string{app}, Next: new(next[app]), Current: current[app]}
			plain = append(plain, change)
			change.Rules = check.Rules{Schema: e.schema.GetView(app), Metadata: e.metadata}
			ruled = append(ruled, change)
		}
	}
	checked := check.Tenant{
		Matcher:     tenantname.Matcher{Name: saved.after.name, Fleet: e.names},
		Stack:       stack,
		IsDelivered: saved.before.name != "",
	}
	var errs []error
	for _, changes := range [][]check.Change{ruled, plain} {
		for _, checked.Fleet = range []indexes{fleet, nil} {
			errs = append(errs, checked.Check(changes).Err())
		}
	}
	return errs
}

func TestChecksStopWrongEditsAndNoOrdinaryOne(t *testing.T) {
	random := rand.New(rand.NewPCG(25, 1))
	e := newExperiment(t, random)
	t.Logf(
		"stopped, of %d: [rules and --all, rules and one tenant, no config and --all, no config and one tenant]",
		editsPerKind,
	)
	wrongCount, stoppedCount := 0, 0
	for _, kind := range listEditKinds() {
		var counts [4]int
		for range editsPerKind {
			for column, err := range e.checkEdit(generateEdit(random, e.fleet, kind)) {
				if err != nil {
					counts[column]++
				}
				if _, hasValue := canary.Find(fmt.Sprint(err)); hasValue || err != nil && !kind.isWrong {
					t.Errorf("%s: %v", kind.name, err)
				}
			}
		}
		t.Logf("%-26s %v", kind.name, counts)
		if kind.isWrong {
			wrongCount, stoppedCount = wrongCount+editsPerKind, stoppedCount+counts[0]
		}
	}
	if 100*stoppedCount < minStoppedPercent*wrongCount {
		t.Errorf(
			"%d of %d wrong edits were stopped, and %d%% are expected",
			stoppedCount,
			wrongCount,
			minStoppedPercent,
		)
	}
}
