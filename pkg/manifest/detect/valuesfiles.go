package detect

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// valuesNamePattern splits a file name such as values-prod.yaml or prod-values.yaml around the name that it contains.
var valuesNamePattern = regexp.MustCompile(`^(values[-.])?(.+?)([-.]values)?(\.ya?ml)$`)

// listConventionalTenants returns the tenants whose values files are found in a chart without any config.
func (s *survey) listConventionalTenants(chartPath string) []string {
	var tenants []string
	for _, name := range []string{"values-{tenant}.yaml", "values.{tenant}.yaml", "values/{tenant}.yaml"} {
		for _, found := range pattern(path.Join(chartPath, name)).listMatches(s.yamlFiles...) {
			if !workload.ContainsName(found.tenant, "values") { // as in values/values-prod.yaml
				tenants = append(tenants, found.tenant)
			}
		}
	}
	return tenants
}

// findValuesPatterns returns a value for helm.valuesFiles, or nil if the charts have no values files per tenant or app
// other than the conventional ones. With several charts, each must have its own files.
func (s *survey) findValuesPatterns(charts []unit, tenant string) []pattern {
	var names []string
	for _, u := range charts {
		names = append(names, path.Base(u.path))
		if len(s.listConventionalTenants(u.path)) > 0 {
			return nil
		}
	}
	files := slices.DeleteFunc(
		slices.Clone(s.yamlFiles),
		func(file string) bool { return !s.isValuesFile(file, charts) },
	)
	scores := map[pattern][]int{}
	for _, file := range files {
		for _, candidate := range listValuesCandidates(file, tenant) {
			if scores[candidate] == nil {
				scores[candidate] = scoreValuesPattern(candidate, files, names, tenant)
			}
		}
	}
	maps.DeleteFunc(scores, func(_ pattern, score []int) bool { return len(score) == 0 })
	if len(scores) == 0 {
		return nil
	}
	best := slices.MaxFunc(slices.Sorted(maps.Keys(scores)), func(a, b pattern) int {
		return slices.Compare(scores[a], scores[b])
	})
	return append(listCommonFiles(best, files), best)
}

// isValuesFile reports whether at least half of the file's keys are values of one of the charts.
func (s *survey) isValuesFile(file string, charts []unit) bool {
	directory := path.Dir(file)
	isChartDirectory := appdir.DetectKind(filepath.Join(s.repo.Root(), directory)) == appdir.KindHelm
	isOwn := slices.ContainsFunc(charts, func(u unit) bool { return u.path == directory })
	if isChartDirectory && (!isOwn || path.Base(file) == appdir.DefaultValuesFile) {
		return false
	}
	data, err := s.repo.ReadFile(filepath.Join(s.repo.Root(), file), yamledit.MaxSize)
	if err != nil || bytes.Contains(data, []byte("apiVersion")) && appdir.LooksLikeManifest(data) {
		return false
	}
	root, err := yamledit.ParseMapping(file, data)
	if err != nil || root.Get("apiVersion").Exists() {
		return false
	}
	return slices.ContainsFunc(charts, func(u unit) bool {
		unknown := slices.DeleteFunc(
			root.Children(),
			func(child *yamledit.Node) bool { return hasValue(u.chart, child.Key()) },
		)
		return 2*len(unknown) <= len(root.Children())
	})
}

// hasValue reports whether the chart declares or reads a top-level value.
func hasValue(loaded *chart.Chart, key string) bool {
	for scope := range loaded.IterateScopes() {
		if key == "global" || slices.Equal(scope.Prefix, []string{key}) {
			return true
		}
		isRead := func(text []byte) bool { return bytes.Contains(text, []byte(".Values."+key)) }
		isDeclared := len(scope.Prefix) == 0 &&
			bytes.Contains(append([]byte("\n"), scope.Values...), []byte("\n"+key+":"))
		if isDeclared || slices.ContainsFunc(slices.Collect(maps.Values(scope.Templates)), isRead) {
			return true
		}
	}
	return false
}

// listValuesCandidates returns the patterns that a values file may be a match of.
func listValuesCandidates(file, tenant string) []pattern {
	names := strings.Split(file, "/")
	last := len(names) - 1
	parts := valuesNamePattern.FindStringSubmatch(names[last])
	if parts == nil {
		return nil
	}
	names[last] = parts[2]
	format := func(names []string) pattern {
		return joinPattern(append(slices.Clone(names[:last]), parts[1]+names[last]+parts[3]+parts[4]))
	}
	tenantIndex := findTenantIndex(names, tenant)
	if tenantIndex < 0 && parts[1] != "" {
		tenantIndex = last
	}
	var candidates []pattern
	if tenantIndex >= 0 && names[tenantIndex] != "values" {
		names[tenantIndex] = tenantPlaceholder
		candidates = append(candidates, format(names))
	}
	for index, name := range names {
		if isValidName(name) && name != "values" && !isTenantsDirectory(name) {
			candidates = append(
				candidates,
				format(slices.Concat(names[:index], []string{appPlaceholder}, names[index+1:])),
			)
		}
	}
	return candidates
}

// scoreValuesPattern returns an empty score for a pattern that does not fit the charts with these names.
func scoreValuesPattern(candidate pattern, files, chartNames []string, tenant string) []int {
	matches := candidate.listMatches(files...)
	apps := map[string]bool{}
	for _, found := range matches {
		apps[found.app] = true
	}
	hasApp := func(name string) bool { return apps[name] }
	isInAppsDirectory := strings.Contains("/"+string(candidate), "/apps/"+appPlaceholder)
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Keys(apps)), isTenantsDirectory):
		return []int{}
	case len(chartNames) > 1 && (!candidate.hasTenant() || slices.IndexFunc(chartNames, hasApp) < 0):
		return []int{}
	case len(chartNames) == 1 && candidate.hasApp() && len(apps) < 2 && !isInAppsDirectory:
		return []int{}
	case !candidate.hasTenant() && !isInAppsDirectory:
		return []int{}
	}
	hasTenant := slices.ContainsFunc(
		matches,
		func(found match) bool { return found.tenant == cmp.Or(tenant, found.tenant) },
	)
	isBelowTenants := slices.ContainsFunc(strings.Split(string(candidate), "/"), isTenantsDirectory)
	return []int{countTrue(hasTenant && candidate.hasTenant()), countTrue(isBelowTenants), len(matches)}
}

func countTrue(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// listCommonFiles returns the files in the directories above last that all of its matches have, the outermost first.
func listCommonFiles(last pattern, files []string) []pattern {
	var common []pattern
	for directory := path.Dir(string(last)); directory != "."; directory = path.Dir(directory) {
		for _, name := range []string{"values.yaml", "common.yaml", "common-values.yaml", "values-common.yaml"} {
			candidate := pattern(path.Join(directory, name))
			isMissing := func(found match) bool { return !slices.Contains(files, candidate.expand(found.app, found.tenant)) }
			isMatch := len(last.listMatches(string(candidate))) > 0
			if !isMatch && !slices.ContainsFunc(last.listMatches(files...), isMissing) {
				common = slices.Insert(common, 0, candidate)
			}
		}
	}
	return common
}
