package state

import (
	"maps"
)

// Notified has, for each topic, the digest of the last notification about a tenant. It keeps replicas and later runs
// from repeating one.
type Notified map[string]string

// Merge returns a copy of n with the digests of update. An empty digest removes its topic.
func (n Notified) Merge(update Notified) Notified {
	merged := Notified{}
	maps.Copy(merged, n)
	maps.Copy(merged, update)
	maps.DeleteFunc(merged, func(_, digest string) bool { return digest == "" })
	return merged
}
