package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/tenantname"
)

// MaxTenants is the maximum number of tenants in one run.
const MaxTenants = 10000

// Selection selects the tenants of a run.
type Selection struct {
	Names []string
	All   bool
	// Shard is "I/N" with I from 0, or empty.
	Shard string
	// AllowUnlisted accepts a tenant that has been removed from the config.
	AllowUnlisted bool
}

// Select returns the settings of the selected tenants, sorted by name.
func (f *File) Select(selection Selection, flags Flags) ([]Tenant, error) {
	isInShard, err := parseShard(selection.Shard)
	if err != nil {
		return nil, err
	}
	fleet, err := f.ListTenants()
	if err != nil {
		return nil, err
	}
	listed := slices.Sorted(maps.Keys(fleet))
	names, err := f.selectNames(selection, flags, listed)
	if err != nil {
		return nil, err
	}
	waves, err := f.assignWaves(listed)
	if err != nil {
		return nil, err
	}
	verification, err := f.resolveVerification()
	if err != nil {
		return nil, err
	}
	fleetNames := tenantname.NewSet(slices.Concat(listed, names))
	var tenants []Tenant
	for _, name := range names {
		entry, known := fleet[name]
		if !known && len(fleet) > 0 && !selection.AllowUnlisted {
			return nil, usererror.New("%q is not a tenant in %s", name, f.path).
				Hint("%s", suggest.FormatNearest(name, listed))
		}
		entry.Name = name
		tenant, err := f.resolveTenantConfig(entry, flags)
		if err != nil {
			return nil, err
		}
		tenant.Checks.Fleet, tenant.Verification, tenant.Notifications = fleetNames, verification, f.Notifications
		if tenant.Wave = waves[name]; isInShard(name) {
			tenants = append(tenants, tenant)
		}
	}
	return tenants, nil
}

// selectNames returns the sorted names of the selected tenants, of all shards.
func (f *File) selectNames(selection Selection, flags Flags, listed []string) ([]string, error) {
	names := slices.Compact(slices.Sorted(slices.Values(selection.Names)))
	switch {
	case selection.All && len(names) > 0:
		return nil, usererror.New("both --all and tenants were given").Hint("give one or the other")
	case selection.All && len(listed) == 0:
		return nil, usererror.New("--all finds no tenants").
			Hint("set tenants or tenantFolders in %s", cmp.Or(f.path, DefaultName))
	case selection.All:
		names = listed
	case len(names) == 0:
		return nil, usererror.New("no tenant was given").Hint("name one or more, or pass --all")
	}
	if len(names) > MaxTenants {
		return nil, usererror.New("%d tenants are more than the %d of one run", len(names), MaxTenants).
			Hint("split them over several config files")
	}
	if len(names) > 1 && flags.VersionID != "" {
		return nil, usererror.New("--version-id belongs to one tenant's source").
			Hint("name one tenant, or pin a shared tier with ?version= in its URL")
	}
	if len(names) > 1 && isSingleTenantSource(flags.Sources) {
		return nil, usererror.New("--source would give every tenant the same secret").
			Hint("put {tenant} in it, or name one tenant")
	}
	return names, nil
}

// isSingleTenantSource reports whether the highest source is in AWS, and no source differs between tenants.
func isSingleTenantSource(sources []TierEntry) bool {
	return len(sources) > 0 && strings.Contains(sources[len(sources)-1].URL, "://") &&
		!slices.ContainsFunc(sources, func(entry TierEntry) bool { return strings.Contains(entry.URL, "{tenant}") })
}

// ListTenants returns the tenants that the file lists or that tenantFolders matches, by name.
func (f *File) ListTenants() (map[string]TenantEntry, error) {
	fleet := make(map[string]TenantEntry, len(f.Tenants))
	for _, entry := range f.Tenants {
		if _, isDuplicate := fleet[entry.Name]; isDuplicate {
			return nil, usererror.New("%s lists the tenant %q twice", f.path, entry.Name).Hint("merge the two entries")
		}
		fleet[entry.Name] = entry
	}
	if f.TenantDirectoryPattern == "" {
		return fleet, nil
	}
	before, after, ok := strings.Cut(f.TenantDirectoryPattern, "{tenant}")
	if !ok {
		return nil, usererror.New("%s: tenantFolders has no {tenant} in it", f.path).
			Hint("write it as tenants/{tenant}")
	}
	parent, prefix := filepath.Split(before)
	parent = resolvePath(filepath.Dir(f.path), parent)
	suffix, subpath, _ := strings.Cut(after, "/")
	entries, err := os.ReadDir(parent)
	if err != nil {
		return nil, usererror.New("%s: cannot list tenantFolders: %w", f.path, err).
			Hint("its path is relative to the config's directory")
	}
	for _, entry := range entries {
		name, hasPrefix := strings.CutPrefix(entry.Name(), prefix)
		name, hasSuffix := strings.CutSuffix(name, suffix)
		if _, listed := fleet[name]; listed || !hasPrefix || !hasSuffix || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		if info, err := os.Stat(filepath.Join(parent, entry.Name(), subpath)); err == nil && info.IsDir() {
			fleet[name] = TenantEntry{Name: name}
		}
	}
	return fleet, nil
}

// parseShard returns a membership predicate. In every release, a tenant's shard depends only on its name and N.
func parseShard(shard string) (func(tenant string) bool, error) {
	before, after, _ := strings.Cut(cmp.Or(shard, "0/1"), "/")
	index, indexErr := strconv.ParseUint(before, 10, 32)
	count, countErr := strconv.ParseUint(after, 10, 32)
	if indexErr != nil || countErr != nil || index >= count {
		return nil, usererror.New("%q is not a shard", shard).
			Hint("write I/N with I from 0 to N-1, as an Indexed Job counts: 0/4 to 3/4")
	}
	return func(tenant string) bool {
		sum := sha256.Sum256([]byte(tenant))
		return binary.BigEndian.Uint64(sum[:])%count == index
	}, nil
}
