package loop

import (
	"context"
	"math"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
)

// The weights with which a session holds the lock.
const (
	sharedWeight    = 1
	exclusiveWeight = math.MaxInt32
)

// checkoutGuard orders the passes' use of the local files. The configuration is read only under its lock and after the
// pull, so no pass sees a half-written file, or plans with a configuration that another pass has since replaced.
// The cost is that a pass of sync that waits for a cluster or a remote delays the others.
type checkoutGuard struct {
	inventory *inventory
	// lock is a semaphore, because waiting for a sync.RWMutex cannot be canceled.
	lock       *semaphore.Weighted
	passWeight int64
}

func newCheckoutGuard(inventory *inventory, updatesCheckouts bool) *checkoutGuard {
	guard := &checkoutGuard{
		inventory:  inventory,
		lock:       semaphore.NewWeighted(exclusiveWeight),
		passWeight: sharedWeight,
	}
	if updatesCheckouts {
		guard.passWeight = exclusiveWeight
	}
	return guard
}

// wrapPass returns deliveries in which the first, Git's, holds the lock from Open to Close and reloads the
// configuration.
func (g *checkoutGuard) wrapPass(deliveries []delivery.Delivery) []delivery.Delivery {
	return slices.Concat(
		[]delivery.Delivery{lockedDelivery{reloadingDelivery{deliveries[0], g.inventory}, g.lock, g.passWeight}},
		deliveries[1:],
	)
}

type lockedDelivery struct {
	next   delivery.Delivery
	lock   *semaphore.Weighted
	weight int64
}

func (d lockedDelivery) Open(
	ctx context.Context,
	tenants []config.Tenant,
	op operation.Operation,
) (delivery.Session, error) {
	if err := d.lock.Acquire(ctx, d.weight); err != nil {
		return nil, err
	}
	session, err := d.next.Open(ctx, tenants, op)
	if err != nil {
		d.lock.Release(d.weight)
		return nil, err
	}
	return lockedSession{session, d.lock, d.weight}, nil
}

type lockedSession struct {
	delivery.Session

	lock   *semaphore.Weighted
	weight int64
}

func (s lockedSession) Close() {
	defer s.lock.Release(s.weight)
	s.Session.Close()
}

type reloadingDelivery struct {
	next      delivery.Delivery
	inventory *inventory
}

func (d reloadingDelivery) Open(
	ctx context.Context,
	tenants []config.Tenant,
	op operation.Operation,
) (delivery.Session, error) {
	if len(tenants) == 0 { // an empty shard must still pull, or it would never see its first tenant
		tenants = d.inventory.listFleet()
	}
	session, err := d.next.Open(ctx, tenants, op)
	d.inventory.reload()
	return reloadedSession{session}, err
}

type reloadedSession struct{ delivery.Session }

// HasUpdatedFiles makes the Reconciler select its tenants again, from the configuration that Open has read.
func (reloadedSession) HasUpdatedFiles() bool { return true }
