package cluster

import (
	"sync"
	"time"
)

// discoveryTTL lets the tenants of one run share discovery, and a long-running process notice a new CRD.
const discoveryTTL = time.Minute

// discoveryCache holds the result of one discovery for discoveryTTL. The zero value is empty.
type discoveryCache struct {
	mutex     sync.Mutex
	expiry    time.Time
	getResult func() ([]API, error)
}

// get returns the cached APIs, or else the result of discover, which concurrent callers share. It caches no error.
func (d *discoveryCache) get(discover func() ([]API, error)) ([]API, error) {
	d.mutex.Lock()
	if now := time.Now(); now.After(d.expiry) {
		d.getResult = sync.OnceValues(discover)
		d.expiry = now.Add(discoveryTTL)
	}
	getResult := d.getResult
	d.mutex.Unlock()

	apis, err := getResult()
	if err != nil {
		d.invalidate()
	}
	return apis, err
}

func (d *discoveryCache) invalidate() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.expiry = time.Time{}
}
