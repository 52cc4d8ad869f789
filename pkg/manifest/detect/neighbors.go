package detect

import (
	"path"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
)

// neighbor is an app that the best pattern does not match.
type neighbor struct {
	name string
	// path is a value for the app's path in appOverrides.
	path string
	unit unit
}

// listNeighbors returns the apps beside those of c that are built by another tool, or that are nested deeper.
// It omits a unit with one of c's services, which is another way to deploy that.
func (c *candidate) listNeighbors(units []unit, tenant string) []neighbor {
	prefix, suffix, hasApp := strings.Cut(string(c.pattern), appPlaceholder)
	if !hasApp && !c.pattern.hasTenant() {
		return nil // nothing shows that the paths are deployed together
	}
	if !hasApp {
		prefix = path.Dir(path.Dir(string(c.pattern))) + "/"
	}
	var seen []string
	for _, u := range c.units {
		seen = append(seen, u.services...)
		for _, own := range c.pattern.listMatches(u.path) {
			seen = append(seen, own.app)
		}
	}
	var neighbors []neighbor
	for _, u := range units {
		location, isOverlay := findAppDirectory(u, strings.ReplaceAll(suffix, tenantPlaceholder, tenant), tenant)
		name := path.Base(location)
		parent := path.Dir(location)
		isAdjacent := appdir.Contains(prefix, location) || path.Dir(parent) == path.Dir(path.Clean(prefix))
		isOtherTool := u.kind != c.units[0].kind && (u.kind == appdir.KindHelm || isOverlay)
		isNested := suffix != "" && strings.HasSuffix(u.path, strings.ReplaceAll(suffix, tenantPlaceholder, tenant)) &&
			appdir.Contains(prefix, location)
		isKnown := len(c.pattern.listMatches(u.path)) > 0 ||
			slices.ContainsFunc(
				append(slices.Clip(u.services), name),
				func(name string) bool { return slices.Contains(seen, name) },
			)
		if isKnown || len(u.services) != 1 || !isValidName(name) || !isNested && (!isAdjacent || !isOtherTool) {
			continue
		}
		if isNested {
			location += suffix
		}
		neighbors = append(neighbors, neighbor{name, location, u})
		seen = append(seen, name, u.services[0])
	}
	return neighbors
}

// findAppDirectory returns the unit's path without the part that selects the tenant's overlay or the nested chart.
func findAppDirectory(u unit, suffix, tenant string) (location string, isOverlay bool) {
	for _, candidate := range []string{suffix, "/overlays/" + tenant, "/" + tenant} {
		if location, isFound := strings.CutSuffix(u.path, candidate); isFound && candidate != "" {
			return location, u.kind == appdir.KindKustomize
		}
	}
	isGenericName := slices.Contains([]string{"chart", "helm"}, path.Base(u.path))
	if isGenericName && path.Dir(u.path) != "." {
		return path.Dir(u.path), false
	}
	return u.path, false
}

// widenPattern returns the pattern of the app directories, if it is equivalent for c's apps and matches a neighbor too.
func (c *candidate) widenPattern(neighbors []neighbor) pattern {
	prefix, suffix, _ := strings.Cut(string(c.pattern), appPlaceholder)
	wider := pattern(prefix + appPlaceholder)
	isConventional := suffix == "/overlays/"+tenantPlaceholder || suffix == "/"+tenantPlaceholder
	if isConventional &&
		slices.ContainsFunc(neighbors, func(n neighbor) bool { return wider.expand(n.name, "") == n.path }) {
		return wider
	}
	return c.pattern
}
