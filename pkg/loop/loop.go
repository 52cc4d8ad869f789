// Package loop runs a Reconciler continuously: for all tenants at an interval, for the tenants of each source event,
// and for failed tenants with back-off. It decides only when to reconcile, so every guard, hold and wave applies as in
// a single run.
//
// Passes may overlap, within one process or across replicas, because each of the Reconciler's writes is conditional.
package loop

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tiersecret/kubectl-tiersecret/pkg/cluster"
	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/delivery"
	"github.com/tiersecret/kubectl-tiersecret/pkg/notify"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/orchestrate"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source/awssource"
	"github.com/tiersecret/kubectl-tiersecret/pkg/verify"
)

const (
	// baseBackoff doubles with each consecutive failure, up to the lesser of maxBackoff and the interval.
	baseBackoff = time.Second
	maxBackoff  = 5 * time.Minute
)

// Options configure Run.
type Options struct {
	// Tenants is asked again in each pass.
	Tenants config.FileSelector
	// ValidateTenants may be nil. Its error makes a configuration invalid.
	ValidateTenants func([]config.Tenant) error

	Operation operation.Operation
	// UpdatesCheckouts reports that the first delivery pulls and commits, so that only one pass at a time may open it.
	UpdatesCheckouts bool
	// Orchestration says how changes are verified, and whether the loop delivers the shared changes of tenants with waves.
	Orchestration orchestrate.Options

	Interval time.Duration
	// MetricsAddress is empty for no HTTP server.
	MetricsAddress string
	Logger         *slog.Logger
	// Getenv has the webhooks' URLs.
	Getenv func(string) string

	// NewClients returns clients that load their configuration and credentials anew. It is called again after failures.
	NewClients func() Clients
}

// Clients are the loop's connections to AWS, the clusters and Git.
type Clients struct {
	Reconciler orchestrate.Reconciler
	Verifier   verify.Verifier
	// Deliveries start with Git's.
	Deliveries  []delivery.Delivery
	CreateEvent func(ctx context.Context, contextName string, event cluster.Event) error
	// Queue is nil if there are no source events.
	Queue Queue
}

// Queue delivers source events at least once. *awssource.Queue implements it.
type Queue interface {
	Receive(ctx context.Context, wait time.Duration) ([]awssource.Message, error)
	Delete(ctx context.Context, messages []awssource.Message) error
}

type loop struct {
	Options

	clients atomic.Pointer[Clients]
	// supervisor uses clients. verifications has its goroutines.
	supervisor    atomic.Pointer[orchestrate.Supervisor]
	verifications sync.WaitGroup
	inventory     *inventory
	checkouts     *checkoutGuard
	tracker       *tracker
	counters      *counters
	publisher     *notify.Publisher
	// Each queue has its own worker, so no event waits for a pass over the fleet, the timeouts of a failing tenant, or
	// a bake.
	periodic, triggered, retries, followUps, waves *workQueue
	waveControl                                    waveControl
	// isFleetAccepted reports that the checks across tenants passed in the last pass over all of them, and in each pass
	// since.
	isFleetAccepted atomic.Bool
	// lastFleetPass is when a pass over all tenants last ended, or else when the loop started.
	lastFleetPass atomic.Pointer[time.Time]

	fleetError, receiveError, deleteError, waveError errorLog
	lastProgress                                     atomic.Pointer[orchestrate.Progress]
}

// Run reconciles until ctx is canceled, and then waits for the writes in flight. It returns an error only before the
// first pass: for an invalid configuration, an address that it cannot listen on, or a queue that it cannot read.
func Run(ctx context.Context, options Options) error {
	l := newLoop(options)
	defer l.shutDownQueues()
	l.useClients(ctx, new(options.NewClients()))
	if err := l.inventory.load(); err != nil {
		return err
	}
	stopServer, err := l.startServer(ctx)
	if err != nil {
		return err
	}
	defer stopServer()

	var goroutines sync.WaitGroup
	if queue := l.clients.Load().Queue; queue != nil {
		messages, err := queue.Receive(ctx, time.Second)
		if err != nil && ctx.Err() == nil {
			return err
		}
		goroutines.Go(func() { l.consumeEvents(ctx, queue, messages) })
	}
	l.Logger.Info("started", "tenants", len(l.inventory.listTenants()), "interval", l.Interval.String())
	for _, queue := range []*workQueue{l.periodic, l.triggered, l.retries, l.followUps} {
		goroutines.Go(func() { queue.serve(ctx, func(tenants []string) { l.runPass(ctx, tenants) }) })
	}
	goroutines.Go(func() { l.waves.serve(ctx, func([]string) { l.runWaves(ctx) }) })
	for ticks := time.Tick(l.Interval); ctx.Err() == nil; {
		l.periodic.add(allTenants)
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	goroutines.Wait()
	l.verifications.Wait()
	l.publisher.Close()
	l.Logger.Info("stopped")
	return nil
}

func newLoop(options Options) *loop {
	l := &loop{Options: options, counters: newCounters()}
	l.periodic, l.triggered = newWorkQueue(options.Interval), newWorkQueue(options.Interval)
	l.retries, l.waves = newWorkQueue(options.Interval), newWorkQueue(options.Interval)
	l.inventory = &inventory{selector: options.Tenants, validate: options.ValidateTenants, logger: options.Logger}
	l.inventory.reportChange = func() { l.periodic.add(allTenants) }
	l.checkouts = newCheckoutGuard(l.inventory, options.UpdatesCheckouts)
	l.tracker = &tracker{records: map[string]*tenantRecord{}}
	l.publisher = l.newPublisher()
	l.waveControl.rotations = map[string]bool{}
	l.followUps = newWorkQueue(options.Interval)
	l.lastFleetPass.Store(new(time.Now()))
	return l
}

func (l *loop) shutDownQueues() {
	for _, queue := range []*workQueue{l.periodic, l.triggered, l.retries, l.followUps, l.waves} {
		queue.keys.ShutDown()
	}
}
