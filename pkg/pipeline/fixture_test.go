package pipeline_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// fakeProvider has the text of each source, by name. A source has only its current version.
type fakeProvider struct {
	texts map[string]string
	errs  map[string]error
}

func (p fakeProvider) Read(_ context.Context, ref source.Ref) (source.Content, error) {
	content := source.NewContent(source.Version{Source: source.Identity{URL: ref.String()}}, []byte(p.texts[ref.Name]))
	content.Version.ID = content.Version.Digest
	return content, p.errs[ref.Name]
}

// fakeObservation is a delivery that carries nothing. Its first plan fails with planErr.
type fakeObservation struct {
	delivery.Observation
	planErr error
}

func (o *fakeObservation) ListOptedOut([]naming.InjectionSpec) []string { return nil }

func (o *fakeObservation) ReadDelivered(context.Context, []naming.InjectionSpec) (snapshot.Delivery, error) {
	return snapshot.Delivery{Name: "fake"}, nil
}

func (o *fakeObservation) Plan(context.Context, delivery.Request) (plan.Delivery, error) {
	err := o.planErr
	o.planErr = nil
	return plan.Delivery{Name: "fake", Warnings: []string{"from the delivery"}}, err
}

// fixture is a tenant with a document "own" and a rotating source "rds". Its Secrets have been read in full.
type fixture struct {
	provider    fakeProvider
	observation fakeObservation
	secrets     map[string]*secret.Observed
	state       state.Observed
}

// newFixture returns a tenant that has had one sync.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	texts := map[string]string{"own": `{"a":1}`, "rds": `{"password":"p1"}`}
	f := &fixture{provider: fakeProvider{texts, map[string]error{}}, secrets: map[string]*secret.Observed{}}
	run := f.startRun(t.Context(), operation.Operation{Kind: operation.Sync})
	decision, err := run.Decide(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	write := decision.Plan.Secrets[0].Write
	object, err := write.BuildObject(nil, decision.Resolution.Values["web"].Payload)
	if err != nil {
		t.Fatal(err)
	}
	f.secrets[write.Name] = secret.NewDecoder(write.Key).Decode(object)
	f.state = state.Observed{State: decision.Plan.State.Next, IsValid: true}
	return f
}

func (f *fixture) startRun(ctx context.Context, op operation.Operation) *pipeline.Run {
	tenant := config.Tenant{Name: "t", Namespace: "t", Names: naming.NewDefaultScheme(), Immutable: true}
	tenant.Tiers = []config.Tier{
		{Ref: source.Ref{Kind: source.SecretsManager, Name: "own"}},
		{
			Ref:     source.Ref{Kind: source.SecretsManager, Name: "rds"},
			Map:     document.KeyMap{"password": "password"},
			Rotates: true,
		},
	}
	loader := (&observe.Observer{Sources: source.Providers{source.SecretsManager: f.provider}}).NewLoader()
	s := &snapshot.Snapshot{
		Tenant:   tenant,
		Now:      time.Unix(1e9, 0),
		Apps:     []string{"web"},
		State:    f.state,
		Secrets:  snapshot.NewInventory("t", []naming.Scheme{tenant.Names}, slices.Collect(maps.Values(f.secrets))),
		Warnings: []string{"from the snapshot"},
	}
	if op.Kind.FollowsSources() {
		s.Details.Tiers = loader.ReadTiers(ctx, tenant)
	}
	connection := &observe.Connection{
		Tenant:    tenant,
		Operation: op,
		Loader:    loader,
		Bindings:  []observe.Binding{{Observation: &f.observation}},
	}
	return &pipeline.Run{Snapshot: s, Connection: connection}
}
