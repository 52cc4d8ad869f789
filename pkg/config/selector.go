package config

import (
	"slices"
)

// TenantSelector selects the tenants of a run. Its results are sorted by name, and belong to the caller.
type TenantSelector interface {
	// ListSelected returns the tenants that the run works on.
	ListSelected() ([]Tenant, error)
	// ListAll returns the whole fleet, including other shards.
	ListAll() ([]Tenant, error)
	// HasWaves reports whether the configuration is valid and has waves.
	HasWaves() bool
}

// FileSelector implements TenantSelector. It reads the file in each call, because a pull can change it during a run.
type FileSelector struct {
	// Path is empty for the default file.
	Path      string
	Selection Selection
	Flags     Flags
	// IsFleet reports that the flags were given for all tenants, even if Selection names some.
	IsFleet bool
}

// ListSelected implements TenantSelector.
func (s FileSelector) ListSelected() ([]Tenant, error) { return s.selectTenants(s.Selection, s.Flags) }

// ListAll implements TenantSelector. Flags for named tenants may suit just those, so the others get only the flags that
// say where their state is.
func (s FileSelector) ListAll() ([]Tenant, error) {
	flags := s.Flags
	if !s.IsFleet {
		flags = Flags{Context: flags.Context, Namespace: flags.Namespace}
	}
	return s.selectTenants(Selection{All: true}, flags)
}

// HasWaves implements TenantSelector.
func (s FileSelector) HasWaves() bool {
	file, err := Load(s.Path)
	return err == nil && file.hasWaves()
}

func (s FileSelector) selectTenants(selection Selection, flags Flags) ([]Tenant, error) {
	file, err := Load(s.Path)
	if err != nil {
		return nil, err
	}
	return file.Select(selection, flags)
}

// FilteredSelector narrows the selected tenants of another selector, and not its fleet.
type FilteredSelector struct {
	TenantSelector
	IsSelected func(tenant string) bool
}

// ListSelected implements TenantSelector.
func (s FilteredSelector) ListSelected() ([]Tenant, error) {
	tenants, err := s.TenantSelector.ListSelected()
	return slices.DeleteFunc(tenants, func(tenant Tenant) bool { return !s.IsSelected(tenant.Name) }), err
}
