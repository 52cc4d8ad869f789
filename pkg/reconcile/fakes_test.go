package reconcile_test

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// recorder stands in for every dependency of the Reconciler. It records the calls in order, and fails those that a
// test names. Each tenant needs a new Secret for web and for api, and has an orphan of a removed app.
type recorder struct {
	delivery.Target // the methods that the Reconciler does not call

	mutex sync.Mutex
	calls []string
	// errs has the errors of a call's first occurrences.
	errs map[string][]error
	// versions are returned by the successive version checks, and "v1" after them.
	versions   []string
	references plan.References
	policies   []plan.Policy
}

func (r *recorder) record(format string, args ...any) (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	call := fmt.Sprintf(format, args...)
	if r.calls = append(r.calls, call); len(r.errs[call]) > 0 {
		err, r.errs[call] = r.errs[call][0], r.errs[call][1:]
	}
	return err
}

func (r *recorder) countCalls(call string) int {
	return len(slices.DeleteFunc(slices.Clone(r.calls), func(recorded string) bool { return recorded != call }))
}

func (r *recorder) newReconciler() *reconcile.Reconciler {
	return &reconcile.Reconciler{
		Observer: fakeObserver{r}, Parallelism: 1,
		GetCluster:       func(string) (reconcile.Cluster, error) { return r, nil },
		NewVersionReader: func() reconcile.VersionReader { return r },
	}
}

func (r *recorder) newRequest(tenants ...string) reconcile.Request {
	return reconcile.Request{
		Policy: plan.Policy{WriteSecrets: true, Prune: true}, Deliveries: []delivery.Delivery{r},
		SelectTenants: func() (selected []config.Tenant, _ error) {
			for _, name := range tenants {
				selected = append(
					selected,
					config.Tenant{
						Name:      name,
						Namespace: name,
						Names:     naming.NewDefaultScheme(),
						Tiers:     make([]config.Tier, 1),
					},
				)
			}
			return selected, nil
		},
	}
}

type fakeObserver struct{ *recorder }

func (fakeObserver) NewLoader() *desired.Loader { return nil }

func (o fakeObserver) Observe(_ context.Context, request observe.Request) (*observe.Snapshot, error) {
	name, names := request.Tenant.Name, request.Tenant.Names
	err := o.record("observe %s", name)
	o.mutex.Lock()
	o.policies = append(o.policies, request.Operation)
	o.mutex.Unlock()
	data := sensitive.New([]byte(`{"a":"CANARY"}`))
	value := document.Value{JSON: data, Hash: data.Hash()}
	orphan := &secret.Observed{
		Name:         names.FormatFixedName(name, "old"),
		Tenant:       name,
		App:          "old",
		RecordedHash: value.Hash,
	}
	return &observe.Snapshot{
		Bindings: []observe.Binding{{Session: request.Sessions[0], Target: o.recorder}},
		Input: plan.Input{
			Subject: plan.Subject{Tenant: name}, Policy: request.Operation, State: state.Observed{HasPayload: true},
			Secrets: plan.NewInventory(name, []naming.Scheme{names}, []*secret.Observed{orphan}),
			Desired: plan.Desired{
				Config: state.Config{
					Names: names,
				},
				Apps:             []string{"api", "web"},
				Values:           map[string]document.Value{"api": value, "web": value},
				Cause:            state.CauseUpdate,
				ExpectedVersions: []string{"v1"},
			},
			Deliveries: []plan.Delivery{
				{
					Name:    "fake",
					Deploys: true,
					Changes: []plan.DeliveryChange{
						{ID: plan.ChangeID{Kind: plan.KindEntry, Name: "web"}},
					},
					Removals: []plan.DeliveryChange{{}},
				},
			},
		},
	}, err
}

func (o fakeObserver) ListReferences(
	_ context.Context,
	tenant config.Tenant,
	_ []observe.Binding,
	_ []string,
	_ func(string),
) (plan.References, error) {
	return o.references, o.record("list references %s", tenant.Name)
}

func (r *recorder) ReadVersionIDs(_ context.Context, tenant config.Tenant) ([]string, error) {
	err, version := r.record("verify %s", tenant.Name), "v1"
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.versions) > 0 {
		version, r.versions = r.versions[0], r.versions[1:]
	}
	return []string{version}, err
}

func (r *recorder) GetNamespaceUID(_ context.Context, name string) (string, error) {
	return "", r.record("get namespace %s", name)
}

func (r *recorder) CreateNamespace(_ context.Context, name string, _ bool) (string, error) {
	return "uid", r.record("create namespace %s", name)
}

func (r *recorder) WriteSecret(
	_ context.Context,
	_ string,
	write secret.Write,
	_ *secret.Observed,
	_ payload.Payload,
	_ bool,
) error {
	return r.record("write %s", write.Name)
}

func (r *recorder) DeleteSecret(_ context.Context, _, name string, _ secret.Precondition, _ bool) error {
	return r.record("delete %s", name)
}

func (r *recorder) WriteState(
	_ context.Context,
	_, tenant string,
	next state.State,
	_ secret.Precondition,
	_ bool,
) (secret.Precondition, error) {
	return secret.Precondition{}, r.record("write state %s pending=%t", tenant, next.Revisions.GetLatest().Pending)
}

func (r *recorder) Open(context.Context, []config.Tenant, plan.Policy) (delivery.Session, error) {
	return r, nil
}

func (*recorder) HasUpdatedFiles() bool { return false }

func (r *recorder) Observe(context.Context, config.Tenant) (delivery.Target, error) { return r, nil }

func (*recorder) Close() {}

func (r *recorder) Apply(_ context.Context, jobs []delivery.Job) []error {
	errs := make([]error, len(jobs))
	for index, job := range jobs {
		errs[index] = r.record("deliver %s blocked=%v", job.Subject.Tenant, job.BlockedApps)
	}
	return errs
}

func (r *recorder) ValidateCurrent(context.Context) error { return r.record("validate delivery") }

func (*recorder) ListDeployedReferences(context.Context, []plan.Orphan) (map[string]string, error) {
	return map[string]string{}, nil
}

func (r *recorder) ApplyRemovals(_ context.Context, job delivery.Job) error {
	return r.record("remove entries %s", job.Subject.Tenant)
}
