package detect

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const maxAlternatives = 5

// candidate is a value for appPath, with the units of one tenant that it matches.
type candidate struct {
	pattern pattern
	// tenant is the value of {tenant} in units, or "".
	tenant string
	units  []unit
}

// rankCandidates returns the patterns that match units, those with the most apps first. tenant may be empty.
func rankCandidates(units []unit, tenant string) []*candidate {
	candidatesByKey := map[string]*candidate{}
	add := func(components []string, tenant string, u unit) {
		key := string(joinPattern(components)) + "\x00" + tenant
		if candidatesByKey[key] == nil {
			candidatesByKey[key] = &candidate{pattern: joinPattern(components), tenant: tenant}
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
		if len(u.services) > 0 || u.chart != nil {
			add(components, unitTenant, u)
		}
		for i, name := range components {
			if i != tenantIndex && isValidName(name) {
				add(slices.Concat(components[:i], []string{appPlaceholder}, components[i+1:]), unitTenant, u)
			}
		}
	}
	scores := map[*candidate]int{}
	for _, c := range candidatesByKey {
		scores[c] = c.computeScore(tenant)
	}
	return slices.SortedFunc(maps.Values(candidatesByKey), func(a, b *candidate) int {
		return cmp.Or(scores[b]-scores[a], cmp.Compare(a.pattern, b.pattern), cmp.Compare(a.tenant, b.tenant))
	})
}

// countApps skips a unit with a service that an earlier one has, because it is a variant of that, such as for another
// cluster. A unit with several services counts as that many apps only among enough units with one, because it is
// otherwise the whole system, beside unrelated directories.
func (c *candidate) countApps() int {
	if !c.pattern.hasApp() {
		return max(len(c.units[0].services), c.units[0].workloadTemplateCount)
	}
	const minSingleCount = 3
	var seen []string
	var unitCount, singleCount, serviceCount int
	for _, u := range c.units {
		isVariant := slices.ContainsFunc(u.services, func(name string) bool { return slices.Contains(seen, name) })
		if len(u.services) > 0 && !isVariant {
			unitCount++
			singleCount += countTrue(len(u.services) == 1)
			serviceCount += len(u.services)
		}
		seen = append(seen, u.services...)
	}
	if singleCount < minSingleCount || 3*singleCount < serviceCount {
		return unitCount
	}
	return serviceCount
}

// computeScore ranks by the number of apps. Among equals, it prefers a directory per tenant, then a conventional apps
// directory. The documented layout, and the directories of requestedTenant, have priority even over a directory with
// more workloads.
func (c *candidate) computeScore(requestedTenant string) int {
	const appWeight, tenantWeight = 8, 4
	parent, _, hasApp := strings.Cut(string(c.pattern), appPlaceholder)
	count := c.countApps()
	score := appWeight * count
	switch {
	case !hasApp:
		score++
	case parent == "apps/" || strings.HasSuffix(parent, "/apps/"):
		score = score*appWeight + 2
	case count > 1:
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

// listAlternatives returns the best patterns of others that match different units than c.
func (c *candidate) listAlternatives(others []*candidate) []string {
	var alternatives []string
	for _, other := range others {
		isDistinct := !c.overlaps(other) && !slices.Contains(alternatives, string(other.pattern))
		isPlausible := other.countApps() > 1 || !other.pattern.hasApp()
		if isDistinct && isPlausible && len(alternatives) < maxAlternatives {
			alternatives = append(alternatives, string(other.pattern))
		}
	}
	return alternatives
}
