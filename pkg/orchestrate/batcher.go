package orchestrate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/operation"
	"github.com/tiersecret/kubectl-tiersecret/pkg/reconcile"
)

// batcher reconciles single tenants on behalf of concurrent callers. Calls that arrive during a run form the next one, so
// the first is not delayed, and a fleet's rollbacks need only a few commits.
type batcher struct {
	reconciler Reconciler
	kind       operation.Kind

	// runMutex serializes the runs, which share the checkouts.
	runMutex   sync.Mutex
	queueMutex sync.Mutex
	queue      []*job
}

type job struct {
	change  Change
	options reconcile.TenantOptions

	// These fields are guarded by runMutex.
	isDone bool
	result reconcile.Result
	err    error
}

// reconcile returns the tenant's result, and the error of its last attempt or of the whole run.
func (b *batcher) reconcile(
	ctx context.Context,
	change Change,
	options reconcile.TenantOptions,
) (reconcile.Result, error) {
	own := &job{change: change, options: options}
	b.queueMutex.Lock()
	b.queue = append(b.queue, own)
	b.queueMutex.Unlock()
	b.runMutex.Lock()
	defer b.runMutex.Unlock()
	for !own.isDone {
		b.runJobs(ctx, change.Request, b.takeJobs())
	}
	return own.result, own.err
}

// takeJobs removes each tenant's oldest job from the queue.
func (b *batcher) takeJobs() map[string]*job {
	b.queueMutex.Lock()
	defer b.queueMutex.Unlock()
	jobs := map[string]*job{}
	b.queue = slices.DeleteFunc(b.queue, func(queued *job) bool {
		jobs[queued.change.Tenant.Name] = cmp.Or(jobs[queued.change.Tenant.Name], queued)
		return jobs[queued.change.Tenant.Name] == queued
	})
	return jobs
}

func (b *batcher) runJobs(ctx context.Context, origin reconcile.Request, jobs map[string]*job) {
	request := reconcile.Request{
		Tenants: config.FilteredSelector{
			TenantSelector: origin.Tenants,
			IsSelected:     func(tenant string) bool { return jobs[tenant] != nil },
		},
		Operation: operation.Operation{
			Kind:         b.kind,
			LiftedGuards: []operation.Guard{operation.GuardEmpty},
			HintFlags:    origin.Operation.HintFlags,
			IsAutomatic:  true,
		},
		TenantOptions: map[string]reconcile.TenantOptions{},
	}
	if !b.kind.ReadsOnlyState() {
		request.Deliveries = origin.Deliveries
	}
	for tenant, queued := range jobs {
		request.TenantOptions[tenant], queued.isDone = queued.options, true
		queued.err = usererror.New("%s is no longer a tenant", tenant)
	}
	results, err := b.reconciler.Reconcile(ctx, request)
	for _, queued := range jobs {
		queued.err = cmp.Or(err, queued.err)
	}
	for _, result := range results {
		jobs[result.Tenant].result, jobs[result.Tenant].err = result, cmp.Or(result.GetLastAttempt().Err, err)
	}
}
