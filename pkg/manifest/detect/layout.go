package detect

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// proposeLayout sets the paths and the tenants.
func (s *survey) proposeLayout(candidates []*candidate, requestedTenant string) *Proposal {
	best := candidates[0]
	proposal := &Proposal{Exclusions: map[string]string{}, Overrides: map[string]appdir.Override{}}
	tenant := cmp.Or(requestedTenant, best.tenant, findMostFrequent(s.listTenants(s.units)))
	neighbors := best.listNeighbors(s.units, tenant)
	appPath := best.widenPattern(neighbors)
	proposal.AppPath = string(appPath)
	units := slices.DeleteFunc(slices.Clone(s.units), func(u unit) bool {
		return appPath != "." && len(appPath.listMatches(u.path)) == 0 &&
			!slices.ContainsFunc(
				neighbors,
				func(n neighbor) bool { return len(pattern(n.path).listMatches(u.path)) > 0 },
			)
	})
	for _, n := range neighbors {
		best.units = append(best.units, n.unit)
		if appPath.expand(n.name, tenant) != n.path {
			proposal.Overrides[n.name] = appdir.Override{Path: n.path}
		}
	}
	proposal.Alternatives = best.listAlternatives(candidates[1:])
	tenants := s.listTenants(units)
	for _, u := range units {
		for _, own := range best.pattern.listMatches(u.path) {
			tenants = append(tenants, own.tenant)
		}
	}
	if !appPath.hasTenant() && len(neighbors) == 0 {
		tenants = append(tenants, s.proposeValuesFiles(proposal, best, requestedTenant)...)
	}
	tenants = slices.DeleteFunc(tenants, func(name string) bool { return !isValidName(name) })
	first := cmp.Or(requestedTenant, best.tenant, findMostFrequent(tenants), placeholderTenant)
	proposal.Tenants = []TenantSettings{{Name: first}}
	// A pattern that names another tenant's directory is for the requested tenant alone.
	if index := findTenantIndex(strings.Split(proposal.AppPath, "/"), ""); index < 0 || appPath.hasTenant() {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(tenants))) {
			if name != first {
				proposal.Tenants = append(proposal.Tenants, TenantSettings{Name: name})
			}
		}
	}
	s.excludeInvalidNames(proposal)
	return proposal
}

// listTenants returns a name for each overlay and each conventional values file of units.
func (s *survey) listTenants(units []unit) []string {
	var tenants []string
	for _, u := range units {
		components := strings.Split(u.path, "/")
		if index := findTenantIndex(components, ""); index == len(components)-1 {
			tenants = append(tenants, components[index])
		}
		if u.kind == appdir.KindHelm {
			tenants = append(tenants, s.listConventionalTenants(u.path)...)
		}
	}
	return tenants
}

// proposeValuesFiles sets Helm if all of best's units are charts with unconventional values files. It returns the
// tenant of each.
func (s *survey) proposeValuesFiles(proposal *Proposal, best *candidate, tenant string) (tenants []string) {
	if slices.ContainsFunc(best.units, func(u unit) bool { return u.chart == nil }) {
		return nil
	}
	patterns := s.findValuesPatterns(best.units, tenant)
	if patterns == nil {
		return nil
	}
	for _, valuesFile := range patterns {
		proposal.Helm.ValuesFiles = append(proposal.Helm.ValuesFiles, string(valuesFile))
	}
	last := patterns[len(patterns)-1]
	if last.hasApp() && len(best.units) == 1 {
		proposal.Helm.Chart, proposal.AppPath = best.units[0].path, ""
	}
	for _, found := range last.listMatches(s.yamlFiles...) {
		if found.tenant != "common" {
			tenants = append(tenants, found.tenant)
		}
	}
	return tenants
}

// excludeInvalidNames excludes the entries that appPath matches, and that cannot be apps because of their names.
func (s *survey) excludeInvalidNames(proposal *Proposal) {
	for _, tenant := range proposal.ListTenants() {
		appPath := pattern(strings.ReplaceAll(proposal.AppPath, tenantPlaceholder, tenant))
		paths, _ := fs.Glob(os.DirFS(s.repo.Root()), appPath.expand("*", "")) // an invalid pattern matches nothing
		for _, location := range paths {
			name := appPath.listMatches(location)[0].app
			if info, err := os.Stat(filepath.Join(s.repo.Root(), location)); err != nil || !info.IsDir() {
				if extension := path.Ext(
					name,
				); extension != ".yaml" && extension != ".yml" ||
					appdir.IsKustomizationFile(name) {
					continue
				}
				name = strings.TrimSuffix(name, path.Ext(name))
			}
			isIgnored := name == "" || strings.HasPrefix(name, ".") ||
				strings.HasSuffix(location, appdir.PatchFileSuffix)
			if !isIgnored && !isValidName(name) {
				proposal.Exclusions[name] = "its name cannot be an app's"
			}
		}
	}
}

// findMostFrequent returns "" if there are no names, and the first in lexical order among equals.
func findMostFrequent(names []string) string {
	counts := map[string]int{"": 0}
	for _, name := range names {
		counts[name]++
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
}
