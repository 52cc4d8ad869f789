package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/observe"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/pipeline"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// recorder implements every dependency of the Reconciler. It records the calls in order, and fails those that a
// test names. Each tenant needs a new Secret for web and for api, and has an orphan of a removed app.
type recorder struct {
	delivery.Session // the methods that the Reconciler does not call

	mutex sync.Mutex
	calls []string
	// errs has the errors of a call's first occurrences.
	errs map[string][]error
	// versions are returned by the successive version checks, and "v1" after them.
	versions   []string
	references snapshot.References
	// rejection becomes TenantPlan.Rejection.
	rejection  error
	operations []operation.Operation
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
		Planner: fakePlanner{r}, Parallelism: 1,
		GetCluster:       func(string) (reconcile.Cluster, error) { return r, nil },
		NewVersionReader: func() reconcile.VersionReader { return r },
	}
}

func (r *recorder) newRequest(tenants ...string) reconcile.Request {
	return reconcile.Request{
		Tenants:    fakeSelector(tenants),
		Operation:  operation.Operation{Kind: operation.Sync},
		Deliveries: []delivery.Delivery{r},
	}
}

// fakeSelector selects a tenant for each of its names.
type fakeSelector []string

func (s fakeSelector) ListSelected() ([]config.Tenant, error) {
	tenants := make([]config.Tenant, len(s))
	for index, name := range s {
		tenants[index] = config.Tenant{Name: name, Namespace: name, Names: naming.NewDefaultScheme()}
	}
	return tenants, nil
}

func (s fakeSelector) ListAll() ([]config.Tenant, error) { return s.ListSelected() }

func (fakeSelector) HasWaves() bool { return false }

type fakePlanner struct{ *recorder }

func (fakePlanner) NewLoader() *observe.Loader { return nil }

func (p fakePlanner) PlanTenant(_ context.Context, request observe.Request, _ pipeline.Review) reconcile.TenantPlan {
	tenant := request.Tenant
	p.mutex.Lock()
	p.operations = append(p.operations, request.Operation)
	p.mutex.Unlock()
	if err := p.record("observe %s", tenant.Name); err != nil {
		return reconcile.TenantPlan{Tenant: tenant, Err: err}
	}
	value := payload.Payload{JSON: sensitive.New([]byte(`{"a":"CANARY"}`))}
	computed := newPlan(tenant, value.ComputeHash())
	computed.EnsureNamespace = request.Operation.CreateNamespace
	return reconcile.TenantPlan{
		Tenant:     tenant,
		Plan:       computed,
		Payloads:   plan.Payloads{Values: map[string]payload.Payload{value.ComputeHash(): value}},
		Rejection:  p.rejection,
		IsRejected: p.rejection != nil,
		Sessions:   request.Sessions,
		KnownApps:  []string{"api", "old", "web"},
	}
}

func newPlan(tenant config.Tenant, hash string) plan.Plan {
	computed := plan.Plan{
		Subject: plan.Subject{Tenant: tenant.Name},
		Deliveries: []plan.Delivery{{
			Name:     "fake",
			Deploys:  true,
			Changes:  []plan.DeliveryChange{{ID: plan.ChangeID{Kind: plan.KindEntry, Name: "web"}}},
			Removals: []plan.DeliveryChange{{}},
		}},
		Orphans: []plan.Orphan{
			{App: "old", Secret: tenant.Names.FormatFixedName(tenant.Name, "old"), Delete: true},
		},
		ExpectedVersions: map[source.Ref]string{{Kind: source.SecretsManager, Name: tenant.Name}: "v1"},
	}
	revision := state.Revision{Cause: state.CauseUpdate, Apps: state.Injections{}}
	for _, app := range []string{"api", "web"} {
		name := tenant.Names.FormatFixedName(tenant.Name, app)
		revision.Apps[app] = naming.Injection{Secret: name, Hash: hash}
		computed.Secrets = append(computed.Secrets, plan.SecretChange{
			App: app, Injection: revision.Apps[app], Action: plan.ActionCreate, TriggersRollout: true,
			Write: &secret.Write{Name: name, Hash: hash},
		})
	}
	next := state.State{Config: state.Config{Names: tenant.Names}}.AddRevision(revision)
	computed.State = &plan.StateChange{Next: next, AddsRevision: true}
	return computed
}

func (p fakePlanner) ListReferences(
	_ context.Context,
	tenant config.Tenant,
	_ []observe.SessionJob,
	_ []string,
	_ func(string),
) (snapshot.References, error) {
	return p.references, p.record("list references %s", tenant.Name)
}

func (r *recorder) ReadVersionIDs(_ context.Context, tenant config.Tenant, _ []source.Ref) ([]string, error) {
	err, version := r.record("verify %s", tenant.Name), "v1"
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if len(r.versions) > 0 {
		version, r.versions = r.versions[0], r.versions[1:]
	}
	return []string{version}, err
}

func (*recorder) GetUserName(context.Context) (string, error) { return "operator", nil }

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
	value payload.Payload,
	_ bool,
) error {
	if value.ComputeHash() != write.Hash {
		return errors.New("value does not have write.Hash")
	}
	return r.record("write %s", write.Name)
}

func (r *recorder) DeleteSecret(_ context.Context, _, name string, _ secret.Precondition, _ bool) error {
	return r.record("delete %s", name)
}

func (r *recorder) WriteState(
	_ context.Context,
	namespace string,
	object *corev1.Secret,
	_ bool,
) (secret.Precondition, error) {
	written, err := state.Decode(object)
	if err != nil {
		return secret.Precondition{}, err
	}
	return secret.Precondition{}, r.record(
		"write state %s pending=%t", namespace, written.Revisions.GetLatest().Pending,
	)
}

func (r *recorder) Open(context.Context, []config.Tenant, operation.Operation) (delivery.Session, error) {
	return r, nil
}

func (*recorder) HasUpdatedFiles() bool { return false }

func (*recorder) Close() {}

func (r *recorder) Apply(_ context.Context, jobs []delivery.Job) []error {
	errs := make([]error, len(jobs))
	for index, job := range jobs {
		errs[index] = r.record("deliver %s blocked=%v", job.Subject.Tenant, job.BlockedApps)
	}
	return errs
}

func (r *recorder) ListDeployedReferences(context.Context, delivery.Job, []plan.Orphan) (map[string]string, error) {
	return map[string]string{}, r.record("list deployed references")
}

func (r *recorder) ApplyRemovals(_ context.Context, job delivery.Job) error {
	return r.record("remove entries %s", job.Subject.Tenant)
}
