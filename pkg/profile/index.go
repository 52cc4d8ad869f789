package profile

import (
	"slices"
	"strings"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/sensitive"
	"github.com/tiersecret/kubectl-tiersecret/pkg/keytree"
)

// Index tells which tenants have a key, and which have the same text in it, in any of their apps.
// Add is safe for concurrent use, and must not follow a query. The queries treat a nil Index as empty.
type Index struct {
	mutex       sync.Mutex
	tenantCount int
	keys        map[string]*indexedKey
	// getCommonKeys is nil until a tenant is added.
	getCommonKeys func() *keytree.Tree
}

type indexedKey struct {
	// spelling is the smallest of the tenants' spellings, so that it does not depend on their order.
	spelling string
	tenants  map[string]bool
	holders  map[digest][]string
}

// Add adds a tenant.
func (x *Index) Add(p *Profile) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.keys == nil {
		x.keys = map[string]*indexedKey{}
		x.getCommonKeys = sync.OnceValue(x.collectCommonKeys)
	}
	x.tenantCount++
	for _, k := range p.shared {
		spelling := strings.Join(k.elements, ".")
		if x.keys[k.id] == nil {
			x.keys[k.id] = &indexedKey{spelling, map[string]bool{}, map[digest][]string{}}
		}
		entry := x.keys[k.id]
		entry.spelling = min(entry.spelling, spelling)
		entry.tenants[p.tenant.Name] = true
		holders := entry.holders[k.digest]
		if len(holders) == 0 || holders[len(holders)-1] != p.tenant.Name {
			entry.holders[k.digest] = append(holders, p.tenant.Name)
		}
	}
}

// CountTenants returns the number of tenants that were added.
func (x *Index) CountTenants() int {
	if x == nil {
		return 0
	}
	return x.tenantCount
}

func (x *Index) findKey(name document.Name) indexedKey {
	if x == nil {
		return indexedKey{}
	}
	if entry := x.keys[name.Compact()]; entry != nil {
		return *entry
	}
	return indexedKey{}
}

// CountOthersWithKey returns how many tenants but the given one have the key.
func (x *Index) CountOthersWithKey(name document.Name, tenant string) int {
	tenants := x.findKey(name).tenants
	if tenants[tenant] {
		return len(tenants) - 1
	}
	return len(tenants)
}

// ListOthersWithText returns the tenants but the given one that have text in the key, sorted.
func (x *Index) ListOthersWithText(name document.Name, text sensitive.Bytes, tenant string) []string {
	holders := slices.Sorted(slices.Values(x.findKey(name).holders[computeDigest(text)]))
	return slices.DeleteFunc(holders, func(holder string) bool { return holder == tenant })
}

// IsMostlyDistinct reports whether the key has more distinct texts than half of its tenants.
func (x *Index) IsMostlyDistinct(name document.Name) bool {
	entry := x.findKey(name)
	return 2*len(entry.holders) > len(entry.tenants)
}

// IsDistinct reports whether no two tenants have the same text in the key. ignoredTenant, if any, is not counted.
func (x *Index) IsDistinct(name document.Name, ignoredTenant string) bool {
	return x.findKey(name).isDistinct(ignoredTenant)
}

func (k indexedKey) isDistinct(ignoredTenant string) bool {
	for _, holders := range k.holders {
		if len(holders) > 2 || len(holders) == 2 && !slices.Contains(holders, ignoredTenant) {
			return false
		}
	}
	return true
}

// GetCommonKeys returns the keys that more than half of the tenants have, or nil if there is no tenant.
func (x *Index) GetCommonKeys() *keytree.Tree {
	if x.CountTenants() == 0 {
		return nil
	}
	return x.getCommonKeys()
}

func (x *Index) isCommon(entry *indexedKey) bool { return 2*len(entry.tenants) > x.tenantCount }

func (x *Index) collectCommonKeys() *keytree.Tree {
	var spellings []string
	for _, entry := range x.keys {
		if x.isCommon(entry) {
			spellings = append(spellings, entry.spelling)
		}
	}
	slices.Sort(spellings)
	keys := &keytree.Tree{}
	for _, spelling := range spellings {
		keys.Add(spelling)
	}
	return keys
}
