package loop

import (
	"log/slog"
	"reflect"
	"slices"
	"sync"

	"github.com/tiersecret/kubectl-tiersecret/pkg/config"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// inventory has the tenants of the last valid configuration. It implements config.TenantSelector, and is safe
// for concurrent use.
type inventory struct {
	logger *slog.Logger
	// reportChange is called when reload finds other tenants or settings.
	reportChange func()
	// validate is Options.ValidateTenants.
	validate func([]config.Tenant) error

	mutex    sync.Mutex
	selector config.FileSelector
	tenants  []config.Tenant
	// fleet also has the tenants that are not selected, if waves or an empty shard need them.
	fleet           []config.Tenant
	tenantsBySource map[source.Ref][]string
	loadError       errorLog
}

// load reads the configuration, and changes nothing on an error. The caller holds the mutex, or is the only goroutine.
func (i *inventory) load() error {
	tenants, err := i.selector.ListSelected()
	if err == nil && i.validate != nil {
		err = i.validate(tenants)
	}
	if err != nil {
		return err
	}
	fleet := tenants
	isPartial := i.selector.Selection.Shard != "" || !i.selector.Selection.All
	if isPartial && (len(tenants) == 0 || tenants[0].Wave != nil) {
		if fleet, err = i.selector.ListAll(); err != nil {
			return err
		}
	}
	tenantsBySource, err := indexSources(tenants)
	if err != nil {
		return err
	}
	i.tenants, i.fleet, i.tenantsBySource = tenants, fleet, tenantsBySource
	i.selector.Path = fleet[0].ConfigPath // from now on, a missing default file is an error and not an empty configuration
	return nil
}

// indexSources maps each alias of a source that can change to the tenants that read it.
func indexSources(tenants []config.Tenant) (map[source.Ref][]string, error) {
	tenantsBySource := map[source.Ref][]string{}
	for _, tenant := range tenants {
		for _, tier := range tenant.Tiers {
			switch {
			case tier.Ref.Kind == source.Stdin:
				return nil, usererror.New("--watch cannot read standard input more than once").
					Hint("use a file, or a source in AWS")
			case tier.PinnedForRun:
				return nil, usererror.New("--watch cannot be used with a flag that pins %s, which would override every rollback", tier.Ref).
					Hint("pin it in the config file, with ?version= or ?stage= in its URL")
			case tier.Ref.IsMutable():
				for _, alias := range tier.Ref.ListAliases() {
					tenantsBySource[alias] = append(tenantsBySource[alias], tenant.Name)
				}
			}
		}
	}
	return tenantsBySource, nil
}

// reload is load for a running loop: it logs an error once, and keeps the last valid configuration.
func (i *inventory) reload() {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	previous := i.tenants
	i.loadError.record(
		i.logger,
		i.load(),
		"the configuration is invalid; the last valid one stays in use",
		"the configuration is valid again",
	)
	if !reflect.DeepEqual(i.tenants, previous) {
		i.logger.Info("the configuration changed", "tenants", len(i.tenants))
		i.reportChange()
	}
}

func (i *inventory) isValid() bool { return !i.loadError.isFailing() }

// listTenants returns a copy of the tenants, sorted by name.
func (i *inventory) listTenants() []config.Tenant {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.Clone(i.tenants)
}

// listFleet is listTenants for all shards.
func (i *inventory) listFleet() []config.Tenant {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.Clone(i.fleet)
}

// ListSelected implements config.TenantSelector.
func (i *inventory) ListSelected() ([]config.Tenant, error) { return i.listTenants(), nil }

// ListAll implements config.TenantSelector.
func (i *inventory) ListAll() ([]config.Tenant, error) { return i.listFleet(), nil }

// HasWaves implements config.TenantSelector.
func (i *inventory) HasWaves() bool { return i.listFleet()[0].Wave != nil }

// findTenants returns the names of the tenants that may read the source.
func (i *inventory) findTenants(ref source.Ref) []string {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	var names []string
	for _, alias := range ref.ListAliases() {
		names = append(names, i.tenantsBySource[alias]...)
	}
	return names
}
