package appdir

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// FindAppFile returns the first of paths that is part of one of the tenant's apps, or "". It compares paths with the
// layout's patterns and reads nothing, so the files need not exist. The files of excluded and unlisted apps do not
// count.
func (l Layout) FindAppFile(paths []string) string {
	for _, pattern := range l.listPatterns() {
		quoted := strings.ReplaceAll(
			regexp.QuoteMeta(filepath.ToSlash(pattern)), regexp.QuoteMeta(appPlaceholder), `([^/.][^/]*?)`,
		)
		expression, err := regexp.Compile(`^` + quoted + `(?:\.ya?ml$|/|$)`)
		if err != nil { // the pattern is not UTF-8
			continue
		}
		for _, path := range paths {
			match := expression.FindStringSubmatch(filepath.ToSlash(path))
			if len(match) == 1 || len(match) > 1 && l.includesApp(match[1]) {
				return path
			}
		}
	}
	return ""
}

// listPatterns returns the paths at which the layout expects apps. Only {app} is left unexpanded.
func (l Layout) listPatterns() []string {
	patterns := []string{l.AppPath}
	if l.AppPath == "" {
		patterns[0] = filepath.Join(l.AppsDir, appPlaceholder)
	}
	for _, name := range slices.Sorted(maps.Keys(l.Overrides)) {
		if pattern := l.Overrides[name].Path; pattern != "" && l.includesApp(name) {
			patterns = append(patterns, resolvePath(l.BaseDir, l.newApp(name, "").expand(pattern)))
		}
	}
	for _, pattern := range append([]string{l.Helm.Chart}, l.Helm.ValuesFiles...) {
		if pattern != "" {
			patterns = append(
				patterns,
				filepath.Join(l.BaseDir, strings.ReplaceAll(pattern, tenantPlaceholder, l.Tenant)),
			)
		}
	}
	return patterns
}

func (l Layout) includesApp(name string) bool {
	return !slices.Contains(l.ExcludedApps, name) && (l.Apps == nil || slices.Contains(l.Apps, name))
}
