package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	appPlaceholder    = "{app}"
	tenantPlaceholder = "{tenant}"
)

// candidate is a value for appPath, with the units of one tenant that it matches.
type candidate struct {
	pattern string
	// tenant is the value of {tenant} in units, or "".
	tenant string
	units  []unit
}

// rankCandidates returns the patterns that match units, those with the most apps first. tenant may be empty.
func rankCandidates(units []unit, tenant string) []*candidate {
	candidatesByKey := map[string]*candidate{}
	add := func(components []string, tenant string, u unit) {
		pattern := strings.Join(components, "/")
		key := pattern + "\x00" + tenant
		if candidatesByKey[key] == nil {
			candidatesByKey[key] = &candidate{pattern: pattern, tenant: tenant}
		}
		candidatesByKey[key].units = append(candidatesByKey[key].units, u)
	}
	hasTenantUnit := slices.ContainsFunc(units, func(u unit) bool {
		return slices.Contains(strings.Split(u.path, "/"), tenant)
	})
	for _, u := range units {
		components, unitTenant := strings.Split(u.path, "/"), ""
		tenantIndex := findTenantIndex(components, tenant)
		if tenantIndex >= 0 && (tenant == "" || components[tenantIndex] == tenant) {
			unitTenant = components[tenantIndex]
			components[tenantIndex] = tenantPlaceholder
		} else if tenantIndex >= 0 && hasTenantUnit {
			continue
		}
		if len(listServices(u.workloads)) > 0 || len(u.workloads) == 0 {
			add(components, unitTenant, u)
		}
		for i, name := range components {
			if i != tenantIndex && naming.ValidateName("an app", name) == nil {
				add(slices.Concat(components[:i], []string{appPlaceholder}, components[i+1:]), unitTenant, u)
			}
		}
	}
	return slices.SortedFunc(maps.Values(candidatesByKey), func(a, b *candidate) int {
		return cmp.Or(
			b.computeScore(tenant)-a.computeScore(tenant),
			cmp.Compare(a.pattern, b.pattern),
			cmp.Compare(a.tenant, b.tenant),
		)
	})
}

// findTenantIndex returns the index of the path component that names a tenant, or -1.
func findTenantIndex(components []string, tenant string) int {
	if index := slices.Index(components, tenant); index >= 0 {
		return index
	}
	for i, name := range components[:len(components)-1] {
		if slices.Contains([]string{"overlays", "envs", "environments", "tenants", "customers", "clusters"}, name) {
			return i + 1
		}
	}
	return -1
}

// computeScore ranks by the number of apps. Among equals, it prefers a directory per tenant, then a conventional apps
// directory. The documented layout, and the directories of requestedTenant, have priority even over a directory with
// more workloads.
func (c *candidate) computeScore(requestedTenant string) int {
	const appWeight, tenantWeight = 8, 4
	parent, _, hasApp := strings.Cut(c.pattern, appPlaceholder)
	score := appWeight * len(c.units)
	switch {
	case !hasApp:
		score = appWeight*len(listSharingApps(c.units[0])) + 1
	case parent == "apps/" || strings.HasSuffix(parent, "/apps/"):
		score = score*appWeight + 2
	case len(c.units) > 1:
		score += 2
	}
	switch c.tenant {
	case "":
		return score
	case requestedTenant:
		return score*appWeight + tenantWeight
	default:
		return score + tenantWeight
	}
}

// overlaps reports whether other has the same pattern as c, or matches one of its units.
func (c *candidate) overlaps(other *candidate) bool {
	return c.pattern == other.pattern ||
		slices.ContainsFunc(other.units, func(u unit) bool {
			return slices.ContainsFunc(c.units, func(own unit) bool { return own.path == u.path })
		})
}
