package plan_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/resolve"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// now is the time of every run: a clock that does not advance must not matter.
var now = time.Unix(1e9, 0)

// fixture is a tenant with one source and one delivery, of which everything has been read.
type fixture struct {
	tenant    config.Tenant
	operation operation.Operation
	// content is the source's current version.
	content   source.Content
	saveCount int
	secrets   map[string]*secret.Observed
	state     state.Observed
	// delivery is the delivery's plan without its changes, and delivered what it carries.
	delivery   plan.Delivery
	delivered  state.Injections
	workloads  snapshot.Listing
	references snapshot.References
	checkout   snapshot.Checkout
}

func newFixture() *fixture {
	return &fixture{
		tenant: config.Tenant{
			Name:          "t",
			Namespace:     "t",
			ConfigPath:    config.DefaultName,
			Tiers:         []config.Tier{{Ref: source.Ref{Kind: source.SecretsManager, Name: "t"}}},
			Apps:          []string{"api", "web"},
			Names:         naming.NewDefaultScheme(),
			Immutable:     true,
			KeepRevisions: 3,
		},
		operation:  operation.Operation{Kind: operation.Sync},
		secrets:    map[string]*secret.Observed{},
		delivery:   plan.Delivery{Name: "git:main", Deploys: true},
		delivered:  state.Injections{},
		references: snapshot.References{},
		checkout:   snapshot.Checkout{Root: "repository"},
	}
}

// newSyncedFixture returns a tenant that has had a sync of each of documents.
func newSyncedFixture(t *testing.T, documents ...string) *fixture {
	t.Helper()
	f := newFixture()
	for _, text := range documents {
		f.save(text)
		f.applyPlan(t)
	}
	return f
}

func (f *fixture) save(text string) {
	f.saveCount++
	f.content = source.NewContent(source.Version{ID: strconv.Itoa(f.saveCount)}, []byte(text))
}

func (f *fixture) lift(guard operation.Guard) {
	f.operation.LiftedGuards = append(f.operation.LiftedGuards, guard)
}

func (f *fixture) buildSnapshot() *snapshot.Snapshot {
	settings, content := f.tenant.Tiers[0], f.content
	content.Version.Source = source.Identity{URL: settings.Ref.String(), Account: "1", Region: "r"}
	schemes := append(f.state.ListFormerSchemes(f.tenant.Names), f.tenant.Names)
	s := &snapshot.Snapshot{
		Tenant:  f.tenant,
		Now:     now,
		Apps:    f.tenant.Apps,
		State:   f.state,
		Secrets: snapshot.NewInventory(f.tenant.Name, schemes, slices.Collect(maps.Values(f.secrets))),
	}
	s.Details = snapshot.Details{
		Tiers:             snapshot.Tiers{snapshot.NewTier(settings, snapshot.NewContent(settings.Ref, content))},
		Deliveries:        []snapshot.Delivery{{Name: f.delivery.Name, Injections: f.delivered}},
		ManifestWorkloads: map[string][]string{},
		OptedOut:          map[string]bool{},
		AppsWithoutPods:   map[string]bool{},
		Listings:          map[string]snapshot.Listing{snapshot.CustomWorkloads: {}},
		References:        snapshot.References{},
		ConfigCheckout:    &f.checkout,
	}
	for _, app := range s.Apps {
		s.Details.OptedOut[app] = false
	}
	for name := range f.secrets {
		s.Details.References[name] = f.references[name]
	}
	for _, kind := range append(workloadstate.ListWorkloadKinds(), workloadstate.KindPod, workloadstate.KindJob) {
		s.Details.Listings[kind] = snapshot.Listing{}
	}
	s.Details.Listings[workloadstate.ListWorkloadKinds()[0]] = f.workloads
	return s
}

// computePlan returns the plan of f.operation, with the first error of its stages.
func (f *fixture) computePlan(t *testing.T) (plan.Plan, plan.Payloads, error) {
	t.Helper()
	s := f.buildSnapshot()
	var resolution resolve.Resolution
	computed, request, err := snapshot.Evaluate(s, func(reader *snapshot.Reader) (_ plan.Plan, err error) {
		if resolution, err = resolve.New(f.operation).Resolve(reader); err != nil {
			t.Fatal(err)
		}
		in := plan.Input{Snapshot: reader, Operation: f.operation, Resolution: resolution}
		if f.operation.Kind.UpdatesOnlyState() {
			return plan.ComputeStateUpdate(in), nil
		}
		draft, err := plan.Prepare(in)
		if err != nil {
			return plan.Plan{}, err
		}
		computed, err := plan.Compute(in, draft, []plan.Delivery{f.planDelivery(draft.Specs)})
		if err != nil {
			return plan.Plan{}, err
		}
		return computed, plan.Validate(in, draft, computed)
	})
	if request != nil {
		t.Fatalf("the snapshot lacks %+v", *request)
	}
	return computed, plan.CollectPayloads(s, resolution, computed), err
}

func (f *fixture) planDelivery(specs []naming.InjectionSpec) plan.Delivery {
	delivery := f.delivery
	for _, spec := range specs {
		injection := naming.Injection{Secret: spec.Secret, Hash: spec.Hash}
		if delivery.Deploys && injection != f.delivered[spec.App] {
			id := plan.ChangeID{Kind: plan.KindEntry, Name: spec.App}
			delivery.Changes = append(delivery.Changes, plan.DeliveryChange{ID: id, Injection: injection})
		}
	}
	return delivery
}

// applyPlan computes and applies the plan, and returns it with its number of writes and deletions.
func (f *fixture) applyPlan(t *testing.T) (computed plan.Plan, writeCount int) {
	t.Helper()
	computed, payloads, err := f.computePlan(t)
	if err != nil {
		t.Fatal(err)
	}
	for _, change := range computed.Secrets {
		if write := change.Write; write != nil {
			object, err := write.BuildObject(payloads.Existing[write.Name], payloads.Values[write.Hash])
			if err != nil {
				t.Fatal(err)
			}
			f.secrets[write.Name] = secret.NewDecoder(write.Key).Decode(object)
			writeCount++
		}
	}
	if computed.State != nil {
		f.state = state.Observed{State: computed.State.Next, IsValid: true}
		writeCount++
	}
	for _, delivery := range computed.Deliveries {
		for _, change := range delivery.Changes {
			if delivery.Branch == "" {
				f.delivered[change.ID.Name] = change.Injection
			}
		}
	}
	for _, orphan := range computed.Orphans {
		if orphan.Delete {
			delete(f.secrets, orphan.Secret)
			writeCount++
		}
	}
	return computed, writeCount
}

// getWebSecret returns the Secret that the delivery names for web. The caller may modify it.
func (f *fixture) getWebSecret() *secret.Observed {
	return f.secrets[f.delivered["web"].Secret]
}

// assertError expects an error whose text or hint contains expected, or no error if that is empty.
func assertError(t *testing.T, err error, expected string) {
	t.Helper()
	switch {
	case expected == "" && err != nil:
		t.Errorf("got %v, expected no error", err)
	case expected != "" && (err == nil || !strings.Contains(err.Error()+" "+usererror.GetHint(err), expected)):
		t.Errorf("got %v with hint %q, expected %q", err, usererror.GetHint(err), expected)
	}
}
