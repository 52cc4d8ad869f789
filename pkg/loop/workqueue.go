package loop

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// allTenants is the key of a pass over the fleet. It is not a valid tenant name.
const allTenants = "*"

// workQueue is a rate-limited workqueue of tenant names, whose single worker takes all queued names as one batch.
// The tenants of a batch share their source reads and their commit.
type workQueue struct {
	keys workqueue.TypedRateLimitingInterface[string]
	// mutex keeps the keys of one add in one batch, and guards nextBatchDone.
	mutex         sync.Mutex
	nextBatchDone chan struct{}
}

func newWorkQueue(interval time.Duration) *workQueue {
	return &workQueue{
		keys:          workqueue.NewTypedRateLimitingQueue(newBackoff(interval)),
		nextBatchDone: make(chan struct{}),
	}
}

func newBackoff(interval time.Duration) workqueue.TypedRateLimiter[string] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[string](baseBackoff, min(interval, maxBackoff))
}

// add queues at least one key. The result is closed when a batch that started after the call has processed the keys,
// and is never closed if that batch is canceled.
func (q *workQueue) add(keys ...string) <-chan struct{} {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, key := range keys {
		q.keys.Add(key)
	}
	return q.nextBatchDone
}

func (q *workQueue) isBackingOff(key string) bool { return q.keys.NumRequeues(key) > 0 }

// serve calls process for one batch after another, until ctx is canceled.
func (q *workQueue) serve(ctx context.Context, process func(keys []string)) {
	context.AfterFunc(ctx, q.keys.ShutDown)
	for {
		first, isShutDown := q.keys.Get()
		if isShutDown || ctx.Err() != nil {
			return
		}
		keys, done := q.drain(first)
		if process(keys); ctx.Err() == nil {
			close(done)
		}
		for _, key := range keys {
			q.keys.Done(key)
		}
	}
}

func (q *workQueue) drain(first string) (keys []string, done chan struct{}) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for keys = []string{first}; q.keys.Len() > 0; {
		key, _ := q.keys.Get()
		keys = append(keys, key)
	}
	done, q.nextBatchDone = q.nextBatchDone, make(chan struct{})
	return keys, done
}
