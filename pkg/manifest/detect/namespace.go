package detect

import (
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

// selectNamespace takes the namespace of each of a tenant's services, which may be empty. It returns the one that at
// least half of them name, or "".
func selectNamespace(namespaces []string) string {
	named := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool { return name == "" })
	best := findMostFrequent(named)
	others := slices.DeleteFunc(slices.Clone(namespaces), func(name string) bool { return name == best })
	if 2*len(others) > len(namespaces) {
		return ""
	}
	return best
}

// setNamespaces takes the namespace of each tenant whose manifests name one. It sets the pattern that fits the most
// tenants, and the namespace of each tenant that it does not fit.
func (p *Proposal) setNamespaces(namespaces map[string]string, isPerTenant bool) {
	candidates := []pattern{tenantPlaceholder}
	for _, tenant := range p.ListTenants() {
		candidates = append(candidates, listNamespacePatterns(namespaces[tenant], tenant)...)
	}
	countFits := func(candidate pattern) int {
		count := 0
		for tenant, namespace := range namespaces {
			count += countTrue(candidate.expand("", tenant) == namespace)
		}
		// One tenant does not show that its name inside a word is meant. A new tenant must not get another's namespace.
		isCoincidence := count == 1 && candidate.hasTenant() &&
			!workload.ContainsName(string(candidate), tenantPlaceholder)
		isPartlyShared := !candidate.hasTenant() && isPerTenant && count < max(len(namespaces), 2)
		if isCoincidence || isPartlyShared {
			return 0
		}
		return count
	}
	if !isPerTenant {
		candidates = slices.DeleteFunc(
			candidates,
			func(c pattern) bool { return c != tenantPlaceholder && c.hasTenant() },
		)
	}
	best := slices.MaxFunc(candidates, func(a, b pattern) int { return countFits(a) - countFits(b) })
	if best != tenantPlaceholder {
		p.Namespace = string(best)
	}
	for index, tenant := range p.Tenants {
		if namespace := namespaces[tenant.Name]; namespace != best.expand("", tenant.Name) {
			p.Tenants[index].Namespace = namespace
		}
	}
}

// listNamespacePatterns returns namespace with each occurrence of tenant replaced in turn, and then namespace itself.
func listNamespacePatterns(namespace, tenant string) []pattern {
	var patterns []pattern
	for index := range namespace {
		if rest, isFound := strings.CutPrefix(namespace[index:], tenant); isFound {
			patterns = append(patterns, pattern(namespace[:index]+tenantPlaceholder+rest))
		}
	}
	return append(patterns, pattern(namespace))
}
