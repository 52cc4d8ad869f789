// Package parallel runs tasks concurrently. A failing task does not cancel the others, and a panic becomes an error
// that contains no data.
package parallel

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
)

// Each calls work for every item, at most limit at a time, and returns each item's error at its index.
func Each[T any](limit int, items []T, work func(index int, item T) error) []error {
	errs := make([]error, len(items))
	var next atomic.Int64
	// A fixed set of workers that includes the caller is cheaper than one goroutine per item, each of which would grow
	// a new stack.
	worker := func() {
		for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
			errs[i] = usererror.Catch(func() error { return work(i, items[i]) })
		}
	}
	var workers sync.WaitGroup
	for range min(limit, len(items)) - 1 {
		workers.Go(worker)
	}
	worker()
	workers.Wait()
	return errs
}

// Map converts every item, at most limit at a time. It returns the error of the failed item with the lowest index.
func Map[T, R any](limit int, items []T, convert func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	errs := Each(limit, items, func(i int, item T) (err error) {
		results[i], err = convert(item)
		return err
	})
	return results, cmp.Or(errs...)
}

// Do runs all tasks concurrently. It returns the error of the first failed task in argument order.
func Do(tasks ...func() error) error {
	return cmp.Or(Each(len(tasks), tasks, func(_ int, task func() error) error { return task() })...)
}
