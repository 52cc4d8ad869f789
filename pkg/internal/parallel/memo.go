package parallel

import (
	"context"
	"sync"
	"time"
)

// Memo computes a value once per key, for any number of concurrent callers. The zero value is ready to use.
type Memo[K comparable, V any] struct {
	mutex   sync.Mutex
	results map[K]func() (V, error)
}

// Get returns the result of the first call's compute for this key.
func (m *Memo[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	m.mutex.Lock()
	result, ok := m.results[key]
	if !ok {
		if m.results == nil {
			m.results = map[K]func() (V, error){}
		}
		result = sync.OnceValues(compute)
		m.results[key] = result
	}
	m.mutex.Unlock()
	return result()
}

// Sleep waits for duration, or returns the context's error if it is canceled first.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
