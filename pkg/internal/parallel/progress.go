package parallel

import (
	"context"
	"sync"
)

// EachWithProgress is Each, except that an item that has not started when ctx ends gets the context's error.
// Unless report is nil, it is called after each item, from one goroutine at a time.
func EachWithProgress[T any](
	ctx context.Context,
	limit int,
	items []T,
	report func(doneCount, totalCount int),
	work func(index int, item T) error,
) []error {
	var mutex sync.Mutex
	doneCount := 0
	return Each(limit, items, func(index int, item T) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := work(index, item)
		if report != nil {
			mutex.Lock()
			defer mutex.Unlock()
			doneCount++
			report(doneCount, len(items))
		}
		return err
	})
}
