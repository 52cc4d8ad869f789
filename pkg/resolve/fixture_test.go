package resolve_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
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

const (
	deliveryName    = "git:main"
	maxRequestCount = 200
)

// fixture is one tenant in memory: its config, its sources, its Secrets, and the Git branch that delivers its hashes.
type fixture struct {
	tenant  config.Tenant
	sources map[string]*storedSource
	secrets map[string]*corev1.Secret
	// stateSecret is nil if there is none. stateBackup is a copy that a scenario has made.
	stateSecret, stateBackup *corev1.Secret
	// commits starts with one that has no injection.
	commits []commit
	pods    []workloadstate.Object
	// fleet has the states of the other tenants.
	fleet snapshot.Fleet
	now   time.Time
	// savedPlan is the decision of the latest savePlan.
	savedPlan decision
	// interruption is the stage after which the next run that writes stops.
	interruption stage

	// writeCount counts the writes and deletions of Secrets, and the commits.
	writeCount int
	// requests and last belong to the latest run.
	requests []snapshot.Request
	last     decision
	// leakErr is set once any run has printed or recorded a value.
	leakErr error
}

type commit struct {
	injections state.Injections
	time       time.Time
}

// stage is a part of applying a plan.
type stage int

const (
	stageSecrets stage = iota + 1
	stagePendingState
	stageCommit
)

type decision struct {
	resolution resolve.Resolution
	plan       plan.Plan
	snapshot   *snapshot.Snapshot
}

func newFixture() *fixture {
	return &fixture{
		tenant: config.Tenant{
			Name:          "t",
			Namespace:     "t",
			ConfigPath:    config.DefaultName,
			Tiers:         []config.Tier{newTier(shared), newTier(own), newTier(rds)},
			Apps:          []string{"api", "web"},
			Names:         naming.NewDefaultScheme(),
			Immutable:     true,
			KeepRevisions: 10,
		},
		sources: map[string]*storedSource{},
		secrets: map[string]*corev1.Secret{},
		commits: []commit{{injections: state.Injections{}}},
		now:     time.Unix(1e9, 0),
	}
}

func (f *fixture) advanceClock() time.Time {
	f.now = f.now.Add(time.Minute)
	return f.now
}

func (f *fixture) getDelivered() state.Injections { return f.commits[len(f.commits)-1].injections }

func (f *fixture) addCommit(injections state.Injections) {
	f.commits, f.writeCount = append(f.commits, commit{injections, f.advanceClock()}), f.writeCount+1
}

func (f *fixture) decodeSecret(name string) *secret.Observed {
	if f.secrets[name] == nil {
		return nil
	}
	return secret.NewDecoder(f.tenant.Names.Key).Decode(f.secrets[name])
}

func (f *fixture) readState() (state.Observed, error) {
	if f.stateSecret == nil {
		return state.Observed{}, nil
	}
	return state.Decode(f.stateSecret)
}

// buildSnapshot reads what package observe does at first: of immutable Secrets, only the metadata.
func (f *fixture) buildSnapshot(op operation.Operation) (*snapshot.Snapshot, error) {
	var secrets []*secret.Observed
	for _, name := range slices.Sorted(maps.Keys(f.secrets)) {
		observed := f.decodeSecret(name)
		if observed.Immutable {
			observed, _ = secret.NewDecoder(f.tenant.Names.Key).DecodeMetadata(&f.secrets[name].ObjectMeta)
			observed.Hash, observed.Immutable = observed.RecordedHash, true
		}
		secrets = append(secrets, observed)
	}
	recorded, err := f.readState()
	s := &snapshot.Snapshot{
		Tenant:         f.tenant,
		Context:        "test",
		Server:         "memory",
		Now:            f.advanceClock(),
		Salt:           f.now.String(),
		Apps:           f.tenant.Apps,
		State:          recorded,
		Secrets:        snapshot.NewInventory(f.tenant.Name, []naming.Scheme{f.tenant.Names}, secrets),
		IsRevertible:   true,
		EditsManifests: true,
	}
	s.Details = snapshot.Details{
		Versions:        map[source.Ref]snapshot.VersionResult{},
		Histories:       map[source.Ref][]source.HistoryEntry{},
		ReadSecrets:     map[string]bool{},
		OptedOut:        map[string]bool{},
		Carried:         map[snapshot.PastDelivery]bool{},
		Listings:        map[string]snapshot.Listing{},
		References:      snapshot.References{},
		Fleet:           &f.fleet,
		AppsWithoutPods: map[string]bool{},
		ConfigCheckout:  &snapshot.Checkout{Root: "repository"},
	}
	if op.Kind.FollowsSources() || op.Kind == operation.Restore {
		s.Details.Tiers = f.readTiers()
	}
	return s, err
}

// answerRequest adds what the request names to s. The namespace has no workloads but f.pods.
func (f *fixture) answerRequest(s *snapshot.Snapshot, request snapshot.Request) {
	f.requests = append(f.requests, request)
	details := &s.Details
	if request.Tiers {
		details.Tiers = f.readTiers()
	}
	for _, ref := range request.Versions {
		content, err := f.readVersion(ref)
		details.Versions[ref] = snapshot.VersionResult{Content: content, Err: err}
	}
	for _, ref := range request.Histories {
		details.Histories[ref] = f.readHistory(ref)
	}
	for _, name := range request.Secrets {
		details.ReadSecrets[name] = true
		if observed := f.decodeSecret(name); observed != nil {
			s.Secrets = s.Secrets.Replace([]string{name}, []*secret.Observed{observed})
		}
	}
	if request.Deliveries {
		details.Deliveries = []snapshot.Delivery{{Name: deliveryName, Injections: f.getDelivered()}}
	}
	for _, query := range request.Carried {
		details.Carried[query] = query.RecordedBy == deliveryName ||
			slices.ContainsFunc(f.commits, func(c commit) bool {
				return c.time.Unix() >= query.Since && c.injections[query.App].Hash == query.Hash
			})
	}
	for _, app := range request.OptOuts {
		details.OptedOut[app] = false
	}
	for _, kind := range request.Kinds {
		details.Listings[kind] = snapshot.Listing{}
		if kind == workloadstate.KindPod {
			details.Listings[kind] = snapshot.Listing{Objects: f.pods}
		}
	}
	for _, name := range request.References {
		details.References[name] = snapshot.Reference{}
	}
}

// decide resolves and plans the operation, with resolveValues as the method of the Resolver.
func (f *fixture) decide(
	op operation.Operation,
	resolveValues func(*resolve.Resolver, *snapshot.Reader) (resolve.Resolution, error),
) (decision, error) {
	s, err := f.buildSnapshot(op)
	if err != nil {
		return decision{}, err
	}
	resolver := resolve.New(op)
	for range maxRequestCount {
		decided, request, err := snapshot.Evaluate(s, func(reader *snapshot.Reader) (decision, error) {
			resolution, err := resolveValues(resolver, reader)
			decided := decision{resolution: resolution, snapshot: s}
			if err == nil && !reader.IsIncomplete() {
				decided.plan, err = f.computePlan(plan.Input{Snapshot: reader, Operation: op, Resolution: resolution})
			}
			return decided, err
		})
		if request == nil {
			return decided, err
		}
		f.answerRequest(s, *request)
	}
	return decision{}, fmt.Errorf("the decision made more than %d requests", maxRequestCount)
}

func (f *fixture) computePlan(in plan.Input) (plan.Plan, error) {
	if in.Operation.Kind.UpdatesOnlyState() {
		return plan.ComputeStateUpdate(in), nil
	}
	draft, err := plan.Prepare(in)
	if err != nil {
		return plan.Plan{}, err
	}
	delivery := plan.Delivery{Name: deliveryName, Deploys: in.Operation.Kind != operation.Restore}
	for _, spec := range draft.Specs {
		injection := naming.Injection{Secret: spec.Secret, Hash: spec.Hash}
		if delivery.Deploys && injection != f.getDelivered()[spec.App] {
			id := plan.ChangeID{Kind: plan.KindEntry, Name: spec.App}
			delivery.Changes = append(delivery.Changes, plan.DeliveryChange{ID: id, Injection: injection})
		}
	}
	computed, err := plan.Compute(in, draft, []plan.Delivery{delivery})
	if err != nil || in.Operation.Kind == operation.Inspect {
		return computed, err
	}
	return computed, plan.Validate(in, draft, computed)
}

// run decides the operation, and applies its plan unless the mode is another than operation.ModeApply.
func (f *fixture) run(
	op operation.Operation,
	resolveValues func(*resolve.Resolver, *snapshot.Reader) (resolve.Resolution, error),
) error {
	var err error
	f.requests = nil
	f.last, err = f.decide(op, resolveValues)
	if err == nil && op.Mode == operation.ModeApply {
		err = f.applyPlan(f.last)
	}
	f.leakErr = cmp.Or(f.leakErr, f.findLeak(err))
	return err
}

// applyPlan writes in the order of package reconcile.
func (f *fixture) applyPlan(decided decision) error {
	interruption, change := f.interruption, decided.plan.State
	f.interruption = 0
	if err := f.writeSecrets(decided); err != nil || interruption == stageSecrets {
		return err
	}
	if interruption != stagePendingState {
		f.commitChanges(decided.plan.Deliveries)
	}
	if interruption != 0 {
		pending, _ := change.BuildPendingState(nil)
		return f.writeState(pending)
	}
	for _, orphan := range decided.plan.Orphans {
		if orphan.Delete {
			delete(f.secrets, orphan.Secret)
			f.writeCount++
		}
	}
	if change == nil {
		return nil
	}
	return f.writeState(change.Next)
}

func (f *fixture) writeSecrets(decided decision) error {
	payloads := plan.CollectPayloads(decided.snapshot, decided.resolution, decided.plan)
	for _, change := range decided.plan.Secrets {
		if write := change.Write; write != nil {
			object, err := write.BuildObject(f.decodeSecret(write.Name), payloads.Values[write.Hash])
			if err != nil {
				return err
			}
			f.secrets[write.Name] = f.countWrite(object)
		}
	}
	return nil
}

func (f *fixture) writeState(next state.State) error {
	object, _, err := next.BuildObject(f.tenant.Name, secret.Precondition{})
	f.stateSecret = f.countWrite(object)
	return err
}

func (f *fixture) commitChanges(deliveries []plan.Delivery) {
	for _, delivery := range deliveries {
		injections := maps.Clone(f.getDelivered())
		for _, change := range delivery.Changes {
			injections[change.ID.Name] = change.Injection
		}
		if delivery.HasChanges() {
			f.addCommit(injections)
		}
	}
}

// countWrite gives object a new resource version.
func (f *fixture) countWrite(object *corev1.Secret) *corev1.Secret {
	f.writeCount++
	object.ResourceVersion = strconv.Itoa(f.writeCount)
	return object
}
