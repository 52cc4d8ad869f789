package cluster

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/workloadstate"
)

// The delay between the end of a watch and the next list doubles while watches fail. Its limit is lower while lists
// succeed, because they are then the only way to see a change.
const (
	minRelistDelay = time.Second
	maxPollDelay   = 4 * time.Second
	maxRelistDelay = 30 * time.Second
)

// WatchCache keeps listings current. Unlike an informer, it reports a failed list in Listing.Err, so that stale objects
// are not taken for current ones. It retries until its context ends, and polls a kind that RBAC does not allow
// watching.
type WatchCache struct {
	// Changed receives a value after one or more changes.
	Changed chan struct{}

	mutex   sync.Mutex
	entries []cacheEntry
}

type cacheEntry struct {
	listing       Listing
	objectsByName map[string]workloadstate.Object
}

// StartWatch watches each listing from its resourceVersion until ctx ends.
func (c *Client) StartWatch(ctx context.Context, namespace string, listings []Listing) *WatchCache {
	cache := &WatchCache{Changed: make(chan struct{}, 1), entries: make([]cacheEntry, len(listings))}
	for i, listing := range listings {
		cache.replaceEntry(i, listing)
		if listing.resource.name == "" || listing.resourceVersion == "" && listing.Err == nil {
			continue // not installed, or forbidden
		}
		go func() {
			err := usererror.Catch(func() error { return c.watchResource(ctx, namespace, cache, i, listing) })
			if ctx.Err() == nil {
				cache.replaceEntry(i, Listing{Kind: listing.Kind, Err: err})
			}
		}()
	}
	return cache
}

// GetListings returns the current state, with objects sorted by name.
func (w *WatchCache) GetListings() []Listing {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	listings := make([]Listing, len(w.entries))
	for i, entry := range w.entries {
		listings[i] = entry.listing
		listings[i].Objects = slices.SortedFunc(maps.Values(entry.objectsByName), func(a, b workloadstate.Object) int {
			return strings.Compare(a.Name, b.Name)
		})
	}
	return listings
}

// watchResource alternates between watching and listing. Listing again also recovers from an expired resourceVersion.
func (c *Client) watchResource(
	ctx context.Context,
	namespace string,
	cache *WatchCache,
	index int,
	listing Listing,
) error {
	r, canWatch, delay := listing.resource, true, minRelistDelay
	for {
		start := time.Now()
		if canWatch && listing.resourceVersion != "" {
			request := r.newRequest(verbWatch, namespace)
			events, err := c.buildRequest(request).
				Param("watch", "true").
				Param("resourceVersion", listing.resourceVersion).
				Watch(ctx)
			canWatch = !errors.Is(c.sanitizeAPIError(request, err), ErrForbidden)
			if err == nil {
				cache.applyEvents(index, r, events)
			}
		}
		switch {
		case time.Since(start) > maxRelistDelay: // the server ended a working watch
			delay = minRelistDelay
		case listing.Err == nil:
			delay = min(delay, maxPollDelay)
		}
		if err := parallel.Sleep(ctx, delay); err != nil {
			return err
		}
		delay = min(2*delay, maxRelistDelay)
		listing = c.listResources(ctx, namespace, []resource{r})[0]
		if ctx.Err() == nil {
			cache.replaceEntry(index, listing)
		}
	}
}

func (w *WatchCache) applyEvents(index int, r resource, events watch.Interface) {
	defer events.Stop()
	for event := range events.ResultChan() {
		object, err := r.convert(event.Object)
		if err != nil || event.Type == watch.Error {
			return
		}
		w.updateAndNotify(func() {
			w.entries[index].objectsByName[object.Name] = object
			if event.Type == watch.Deleted {
				delete(w.entries[index].objectsByName, object.Name)
			}
		})
	}
}

func (w *WatchCache) replaceEntry(index int, listing Listing) {
	objectsByName := make(map[string]workloadstate.Object, len(listing.Objects))
	for _, object := range listing.Objects {
		objectsByName[object.Name] = object
	}
	listing.Objects = nil
	w.updateAndNotify(func() { w.entries[index] = cacheEntry{listing: listing, objectsByName: objectsByName} })
}

func (w *WatchCache) updateAndNotify(update func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	update()
	select {
	case w.Changed <- struct{}{}:
	default:
	}
}
