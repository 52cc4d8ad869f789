package resolve

import (
	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
)

// maxCachedCount bounds the parsed values in memory. It exceeds the distinct values of an ordinary tenant.
const maxCachedCount = 64

// cache has the results that do not change as a Snapshot is extended.
type cache struct {
	// evaluations is keyed by the versions.
	evaluations boundedCache[*evaluation]
	// found has the values that are known by their hash, which may be abbreviated.
	found map[string]document.Value
	// foundAt has the evaluations in which a search found a value, or on which it composed one.
	foundAt []*evaluation
	// searched has the stages of the search that have ended for each hash.
	searched map[searchAttempt]bool

	indexed      boundedCache[document.KeyedValue]
	changedKeys  boundedCache[[]document.Key]
	replacements boundedCache[document.KeyedValue]
}

func newCache() *cache {
	return &cache{found: map[string]document.Value{}, searched: map[searchAttempt]bool{}}
}

// boundedCache discards its entries when it is full. The zero value is empty.
type boundedCache[T any] map[string]T

func (c *boundedCache[T]) get(key string, compute func() T) T {
	if value, isCached := (*c)[key]; isCached {
		return value
	}
	if *c == nil || len(*c) == maxCachedCount {
		*c = boundedCache[T]{}
	}
	value := compute()
	(*c)[key] = value
	return value
}
