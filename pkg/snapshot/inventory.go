package snapshot

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
	"github.com/tiersecret/kubectl-tiersecret/pkg/secret"
)

// Inventory indexes the observed Secrets of a tenant's namespace. It is immutable, and the zero value is empty.
type Inventory struct {
	tenant  string
	schemes []naming.Scheme
	// all has every Secret, managed or not, in the order of the list.
	all    []*secret.Observed
	byName map[string]*secret.Observed
	// byApp has the Secrets that belong to the tenant, newest first.
	byApp map[string][]*secret.Observed
	// getHashIndex returns the Secrets by short hash. An idle run does not need it.
	getHashIndex func() map[string][]*secret.Observed
}

// NewInventory indexes secrets, whose names must be distinct. schemes are the tenant's current and former ones.
func NewInventory(tenant string, schemes []naming.Scheme, secrets []*secret.Observed) Inventory {
	inventory := Inventory{
		tenant:  tenant,
		schemes: schemes,
		all:     secrets,
		byName:  make(map[string]*secret.Observed, len(secrets)),
		byApp:   map[string][]*secret.Observed{},
	}
	for _, observed := range secrets {
		inventory.byName[observed.Name] = observed
		if observed.BelongsTo(tenant, schemes) {
			inventory.byApp[observed.App] = append(inventory.byApp[observed.App], observed)
		}
	}
	for _, appSecrets := range inventory.byApp {
		secret.SortNewestFirst(appSecrets)
	}
	inventory.getHashIndex = sync.OnceValue(func() map[string][]*secret.Observed {
		index := map[string][]*secret.Observed{}
		for _, observed := range secrets {
			hash := naming.ShortenHash(observed.Hash)
			index[hash] = append(index[hash], observed)
		}
		return index
	})
	return inventory
}

// Replace returns an inventory that has found instead of the Secrets with the names.
func (i Inventory) Replace(names []string, found []*secret.Observed) Inventory {
	isReplaced := make(map[string]bool, len(names))
	for _, name := range names {
		isReplaced[name] = true
	}
	kept := slices.DeleteFunc(
		slices.Clone(i.all),
		func(observed *secret.Observed) bool { return isReplaced[observed.Name] },
	)
	return NewInventory(i.tenant, i.schemes, append(kept, found...))
}

// Get returns the Secret with the name, which may be unmanaged, or nil.
func (i Inventory) Get(name string) *secret.Observed { return i.byName[name] }

// List returns the app's Secrets, newest first. The caller must not modify the result.
func (i Inventory) List(app string) []*secret.Observed { return i.byApp[app] }

// GetCurrent returns the app's newest Secret, or nil.
func (i Inventory) GetCurrent(app string) *secret.Observed {
	if secrets := i.byApp[app]; len(secrets) > 0 {
		return secrets[0]
	}
	return nil
}

// ListApps returns the apps that have a Secret, sorted.
func (i Inventory) ListApps() []string { return slices.Sorted(maps.Keys(i.byApp)) }

// CountSecrets returns the number of Secrets, managed or not.
func (i Inventory) CountSecrets() int { return len(i.all) }

// IsEmpty reports whether no Secret belongs to the tenant.
func (i Inventory) IsEmpty() bool { return len(i.byApp) == 0 }

// HasHeld reports whether one of the app's Secrets holds the hash, or has held it.
func (i Inventory) HasHeld(app, hash string) bool {
	return slices.ContainsFunc(
		i.byApp[app],
		func(observed *secret.Observed) bool { return observed.History.Contains(hash) },
	)
}

// HasUnmanagedKeys reports whether the Secret has a data key that none of the tenant's schemes uses.
func (i Inventory) HasUnmanagedKeys(observed *secret.Observed) bool {
	return observed.HasUnmanagedKeys(i.schemes)
}

// ListFormat1Configs returns the distinct configurations that the tenant's Secrets of format 1 record.
func (i Inventory) ListFormat1Configs() []*secret.Format1Config {
	var configs []*secret.Format1Config
	for _, observed := range i.all {
		if observed.Format1 != nil && !slices.Contains(configs, observed.Format1) &&
			observed.BelongsTo(i.tenant, i.schemes) {
			configs = append(configs, observed.Format1)
		}
	}
	return configs
}

// ExpectsState reports whether a release that keeps a state Secret has written any of the tenant's Secrets.
func (i Inventory) ExpectsState() bool {
	return slices.ContainsFunc(i.all, func(observed *secret.Observed) bool {
		return observed.Format1 == nil && observed.BelongsTo(i.tenant, i.schemes)
	})
}

// GetNewestBasis returns the basis with the highest revision among the apps' current Secrets.
func (i Inventory) GetNewestBasis() secret.Basis {
	var newest secret.Basis
	for _, secrets := range i.byApp {
		basis := secrets[0].Basis
		if cmp.Or(basis.Revision-newest.Revision, strings.Compare(basis.Namespace, newest.Namespace)) > 0 {
			newest = basis
		}
	}
	return newest
}

// findByHash returns a Secret that holds the hash, preferably one whose payload was downloaded, or nil.
func (i Inventory) findByHash(hash string) *secret.Observed {
	if i.getHashIndex == nil {
		return nil
	}
	var found *secret.Observed
	for _, observed := range i.getHashIndex()[naming.ShortenHash(hash)] {
		if naming.IsSameHash(observed.Hash, hash) && observed.HasPayload() {
			return observed
		} else if naming.IsSameHash(observed.Hash, hash) {
			found = cmp.Or(found, observed)
		}
	}
	return found
}
