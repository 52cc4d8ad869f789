// Package observe performs every read that a decision needs: sources, cluster and deliveries.
// It decides nothing about values, and writes nothing.
package observe

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/payload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/rulefile"
	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// Observer reads tenants. It is safe for concurrent use.
type Observer struct {
	Sources  source.Providers
	Clusters *cluster.Pool
	Now      func() time.Time
	// NewSelector returns the tenants of the whole command, with which the checks compare an edit. It may be nil.
	NewSelector func() config.FileSelector

	rules rulefile.Cache
}

// Request names a tenant, and what it shares with the other tenants of the same pass.
type Request struct {
	Tenant    config.Tenant
	Operation operation.Operation
	Sessions  []delivery.Session
	Loader    *Loader
	// Fleet may be nil, in which case the tenant is treated as the only one.
	Fleet *Fleet
	// KnownValues become snapshot.Snapshot.KnownValues.
	KnownValues map[string]payload.Payload
}

// Binding is a delivery that a tenant uses.
type Binding struct {
	Session     delivery.Session
	Observation delivery.Observation
}

// Connection is where the Details of one tenant's Snapshot are read from.
type Connection struct {
	Request
	// Bindings correspond to snapshot.Details.Deliveries by index.
	Bindings []Binding
	clusters *cluster.Pool
	client   *cluster.Client // nil if the operation is offline
}

// NewLoader returns a source cache for one pass.
func (o *Observer) NewLoader() *Loader { return &Loader{observer: o, sources: o.Sources} }

// Observe reads the sources, the state, the Secrets' metadata and the deliveries in one round trip, and lists the apps.
// A source that cannot be read has its error in its tier. After an error, the Snapshot has what was read.
//
// An operation that must work while the sources are unavailable reads them only if a decision asks for them.
func (o *Observer) Observe(ctx context.Context, request Request) (*snapshot.Snapshot, *Connection, error) {
	c := &Connection{Request: request, clusters: o.Clusters}
	s := &snapshot.Snapshot{
		Tenant:      request.Tenant,
		Context:     request.Tenant.Context,
		Now:         o.Now(),
		Salt:        rand.Text(),
		KnownValues: request.KnownValues,
	}
	err := parallel.Do(func() error {
		if kind := request.Operation.Kind; kind.FollowsSources() || kind == operation.Restore {
			s.Details.Tiers = request.Loader.ReadTiers(ctx, request.Tenant)
		}
		return nil
	}, func() error {
		return c.readSecrets(ctx, s)
	}, func() error {
		return c.readDeliveries(ctx)
	})
	if err == nil {
		err = c.readApps(ctx, s)
	}
	if err != nil {
		return s, c, cmp.Or(s.Details.Tiers.Err(), err)
	}
	for _, binding := range c.Bindings {
		traits := binding.Observation.GetTraits()
		s.IsRevertible = s.IsRevertible || traits.IsRevertible
		s.EditsManifests = s.EditsManifests || traits.EditsManifests
	}
	return s, c, nil
}

func (c *Connection) readDeliveries(ctx context.Context) error {
	for _, session := range c.Sessions {
		observation, err := session.Read(ctx, c.Tenant)
		if err != nil {
			return err
		}
		if observation != nil {
			c.Bindings = append(c.Bindings, Binding{Session: session, Observation: observation})
		}
	}
	return nil
}

// OpenSessions opens each delivery. The caller must pass the result to CloseSessions.
func OpenSessions(
	ctx context.Context,
	deliveries []delivery.Delivery,
	tenants []config.Tenant,
	op operation.Operation,
) ([]delivery.Session, error) {
	var sessions []delivery.Session
	for _, d := range deliveries {
		session, err := d.Open(ctx, tenants, op)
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
