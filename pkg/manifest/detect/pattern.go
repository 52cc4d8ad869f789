package detect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

const (
	appPlaceholder    = "{app}"
	tenantPlaceholder = "{tenant}"
)

// pattern is a path relative to the repository, with forward slashes, in which each placeholder occurs at most once.
type pattern string

// match is the values of a pattern's placeholders, and the rest of the path below it.
type match struct{ app, tenant, rest string }

func joinPattern(components []string) pattern { return pattern(strings.Join(components, "/")) }

func (p pattern) hasApp() bool { return strings.Contains(string(p), appPlaceholder) }

func (p pattern) hasTenant() bool { return strings.Contains(string(p), tenantPlaceholder) }

func (p pattern) expand(app, tenant string) string {
	return strings.NewReplacer(appPlaceholder, app, tenantPlaceholder, tenant).Replace(string(p))
}

// listMatches returns a match for each of paths that is at or below the pattern.
func (p pattern) listMatches(paths ...string) []match {
	quoted := strings.NewReplacer(
		regexp.QuoteMeta(appPlaceholder), `(?P<app>[^/]+)`, regexp.QuoteMeta(tenantPlaceholder), `(?P<tenant>[^/]+)`,
	).Replace(regexp.QuoteMeta(string(p)))
	expression, err := regexp.Compile(`^` + quoted + `(?:/(?P<rest>.*))?$`)
	if err != nil { // the pattern is not UTF-8
		return nil
	}
	var matches []match
	for _, path := range paths {
		indexes := expression.FindStringSubmatchIndex(path)
		getGroup := func(name string) string { return string(expression.ExpandString(nil, "$"+name, path, indexes)) }
		if indexes != nil {
			matches = append(matches, match{getGroup("app"), getGroup("tenant"), getGroup("rest")})
		}
	}
	return matches
}

func isTenantsDirectory(name string) bool {
	return slices.Contains([]string{"overlays", "envs", "environments", "tenants", "customers", "clusters"}, name)
}

// findTenantIndex returns the index of the path component that names a tenant, or -1. tenant may be empty.
func findTenantIndex(components []string, tenant string) int {
	if index := slices.Index(components, tenant); index >= 0 && tenant != "" {
		return index
	}
	for index, name := range slices.Backward(components[:len(components)-1]) {
		if isTenantsDirectory(name) {
			return index + 1
		}
	}
	return -1
}

func isValidName(name string) bool { return naming.ValidateName("a name", name) == nil }
