// Package observe performs every read that a plan or an inspection needs: sources, cluster and deliveries.
// It writes nothing.
package observe

import (
	"context"
	"errors"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/desired"
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/plan"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Observer reads tenants. It has no mutable state, and is safe for concurrent use.
type Observer struct {
	Sources  *source.Reader
	Clusters *cluster.Pool
	Now      func() time.Time
}

// Request names a tenant, and what it shares with the other tenants of the same pass.
type Request struct {
	Tenant   config.Tenant
	Policy   plan.Policy
	Sessions []delivery.Session
	Loader   *desired.Loader
	Versions VersionSelection
}

// Binding is a delivery that a tenant uses.
type Binding struct {
	Session delivery.Session
	Target  delivery.Target
}

// Snapshot is what was read about one tenant. After an error, Input.Subject and Input.Warnings are still valid.
type Snapshot struct {
	Input plan.Input
	// Bindings correspond to Input.Deliveries by index.
	Bindings []Binding
	// Server is the address of the tenant's cluster, or empty if the policy is offline.
	Server string
	// CurrentTiers are the sources as configured, and Tiers the same after holds are applied.
	CurrentTiers, Tiers desired.Tiers
	// Findings are those of the documents, once they are resolved.
	Findings document.Findings
}

// observation is the state of reading one tenant.
type observation struct {
	*Snapshot
	Request

	clusters *cluster.Pool
	client   *cluster.Client // nil if the policy is offline
	// sourceErr is why a goal that can do without the sources could not read them.
	sourceErr error
}

// NewLoader returns a source cache for one pass.
func (o *Observer) NewLoader() *desired.Loader { return desired.NewLoader(o.Sources) }

// Load reads the sources, the Secrets' metadata and the deliveries concurrently, which takes one round trip,
// and determines the app list. It resolves no value.
func (o *Observer) Load(ctx context.Context, request Request) (*Snapshot, error) {
	observed := o.newObservation(request)
	return observed.Snapshot, observed.load(ctx)
}

// Observe returns the complete input of a plan. For an idle tenant it makes no more requests than Load.
// It applies the guards that must precede planning the deliveries, unless the policy only inspects.
func (o *Observer) Observe(ctx context.Context, request Request) (*Snapshot, error) {
	observed := o.newObservation(request)
	for _, step := range []func(context.Context) error{
		observed.load, observed.resolveGoal, observed.validateConfig, observed.selectCrashingApps,
		observed.loadDetails, observed.validateAppNames, observed.validateProjections, observed.planDeliveries, observed.loadClusterUsage, observed.loadFailingApps,
	} {
		if err := step(ctx); err != nil {
			return observed.Snapshot, err
		}
	}
	return observed.Snapshot, nil
}

func (o *Observer) newObservation(request Request) *observation {
	tenant := request.Tenant
	input := plan.Input{
		Subject: plan.Subject{Tenant: tenant.Name, Context: tenant.Context, Namespace: tenant.Namespace}, Policy: request.Policy, Now: o.Now(),
		Desired: plan.Desired{TiersFromFlags: tenant.TiersFromFlags, ImmutableIsDefault: tenant.ImmutableIsDefault, KeepRevisions: tenant.KeepRevisions},
	}
	input.Desired.SecretMetadata = secret.CustomMetadata{Labels: tenant.SecretLabels, Annotations: tenant.SecretAnnotations}
	return &observation{Snapshot: &Snapshot{Input: input}, Request: request, clusters: o.Clusters}
}

// OpenSessions opens each delivery. The caller must pass the result to CloseSessions.
func OpenSessions(ctx context.Context, deliveries []delivery.Delivery, tenants []config.Tenant, policy plan.Policy) ([]delivery.Session, error) {
	var sessions []delivery.Session
	for _, d := range deliveries {
		session, err := d.Open(ctx, tenants, policy)
		if err != nil {
			CloseSessions(sessions)
			return nil, err
		}
		sessions = append(sessions, session)
	}
	return sessions, nil
}

// CloseSessions closes each session.
func CloseSessions(sessions []delivery.Session) {
	for _, session := range sessions {
		session.Close()
	}
}

func (o *observation) load(ctx context.Context) error {
	targets := make([]delivery.Target, len(o.Sessions))
	err := parallel.Do(func() error { return o.loadTiers(ctx) }, func() error { return o.loadSecrets(ctx) }, func() error {
		for index, session := range o.Sessions {
			var err error
			if targets[index], err = session.Observe(ctx, o.Tenant); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for index, target := range targets {
		if target != nil {
			o.Bindings = append(o.Bindings, Binding{Session: o.Sessions[index], Target: target})
		}
	}
	if o.buildConfig(o.CurrentTiers); o.Policy.Goal == plan.GoalFinishRollout {
		return nil
	}
	return errors.Join(o.applyHolds(ctx), o.loadApps(ctx))
}
