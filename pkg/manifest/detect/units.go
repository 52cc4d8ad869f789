package detect

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/chart"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
)

var serviceKindPattern = regexp.MustCompile(`(?m)^kind: *(Deployment|Rollout)\b`)

// unit is a chart, a kustomization or a plain directory that can be deployed and may have workloads.
type unit struct {
	// path is relative to the repository, with forward slashes.
	path string
	kind appdir.Kind
	// services are the sorted names of the workloads or subcharts that may be apps, as far as is known without a build.
	services []string
	// workloadTemplateCount estimates the services of a chart that has no other chart beside it.
	workloadTemplateCount int
	// chart is nil unless the unit is a chart that can be read.
	chart *chart.Chart
}

// survey is what a walk of the repository finds.
type survey struct {
	repo *appdir.Repo
	// units are in lexical order, without bases and dependencies.
	units []unit
	// isIncluded has the paths of the bases, of the libraries, and of the charts that others depend on.
	isIncluded map[string]bool
	// yamlFiles are the paths of the YAML files outside templates, among which a chart's values can be.
	yamlFiles []string
}

// surveyRepository skips the directories that cannot be read.
func surveyRepository(repo *appdir.Repo) *survey {
	s := &survey{repo: repo, isIncluded: map[string]bool{}}
	// The callback returns no error.
	_ = filepath.WalkDir(repo.Root(), func(location string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // an unreadable directory has no units
		}
		relative := appdir.FormatRelative(repo.Root(), location)
		if !entry.IsDir() {
			if extension := path.Ext(relative); extension == ".yaml" || extension == ".yml" {
				s.yamlFiles = append(s.yamlFiles, relative)
			}
			return nil
		}
		isIgnored := strings.HasPrefix(entry.Name(), ".") ||
			slices.Contains([]string{"node_modules", "vendor", "testdata", "test", "tests"}, entry.Name())
		isTenant := isTenantsDirectory(path.Base(path.Dir(relative)))
		if isIgnored && !isTenant && location != repo.Root() {
			return fs.SkipDir
		}
		return s.addDirectory(location, relative)
	})
	s.units = slices.DeleteFunc(s.units, func(u unit) bool { return s.isIncluded[u.path] })
	for index, u := range s.units {
		isSibling := func(other unit) bool {
			return other.kind == appdir.KindHelm && other.path != u.path && path.Dir(other.path) == path.Dir(u.path)
		}
		if u.chart != nil && len(u.services) > 0 && !slices.ContainsFunc(s.units, isSibling) {
			s.units[index].workloadTemplateCount = countWorkloadTemplates(u.chart)
		}
	}
	return s
}

// addDirectory returns fs.SkipDir or nil.
func (s *survey) addDirectory(directory, relative string) error {
	current := unit{path: relative, kind: appdir.DetectKind(directory)}
	isInChart := slices.ContainsFunc(s.units, func(u unit) bool {
		return u.kind == appdir.KindHelm && appdir.Contains(u.path, relative)
	})
	switch {
	case isInChart && slices.Contains([]string{"templates", "charts", "crds", "ci"}, path.Base(relative)):
		return fs.SkipDir
	case isInChart:
	case current.kind == appdir.KindHelm:
		s.addChart(directory, current)
	case path.Base(relative) == "apps":
		files, _, _ := appdir.ListEntries(directory)
		for _, file := range files {
			current.path = appdir.FormatRelative(s.repo.Root(), strings.TrimSuffix(file, filepath.Ext(file)))
			s.addIfHasWorkloads(current, appdir.KindPlain, file)
		}
	case current.kind == appdir.KindKustomize:
		kustomization, err := s.repo.ReadKustomization(directory)
		if err != nil || kustomization.Fields.Get("kind").Is("Component") {
			return fs.SkipDir
		}
		for _, base := range listBases(kustomization) {
			s.isIncluded[appdir.FormatRelative(s.repo.Root(), base)] = true
		}
		if !s.addIfHasWorkloads(current, appdir.KindKustomize, directory) && kustomization.IsIncomplete {
			current.services = []string{relative}
			s.units = append(s.units, current)
		}
	default:
		files, _, _ := appdir.ListEntries(directory)
		s.addIfHasWorkloads(current, appdir.KindPlain, files...)
	}
	return nil
}

func (s *survey) addIfHasWorkloads(current unit, kind appdir.Kind, paths ...string) (isAdded bool) {
	var workloads []workload.Workload
	for _, location := range paths {
		found, _ := stamp.ListWorkloads(s.repo, appdir.Source{Kind: kind, Path: location}) // the trial reports an error
		workloads = append(workloads, found...)
	}
	workloads = slices.DeleteFunc(workloads, workload.Workload.HasUnknownKind)
	if len(workloads) == 0 {
		return false
	}
	for _, service := range listServices(workloads, kind) {
		current.services = append(current.services, service.Name)
	}
	slices.Sort(current.services)
	current.kind = kind
	s.units = append(s.units, current)
	return true
}

func (s *survey) addChart(directory string, current unit) {
	loaded, err := chart.Load(s.repo, directory)
	if err != nil { // the trial reports it
		current.services = []string{current.path}
		s.units = append(s.units, current)
		return
	}
	current.chart = loaded
	s.isIncluded[current.path] = s.isIncluded[current.path] || loaded.IsLibrary
	for scope := range loaded.IterateScopes() {
		if len(scope.Prefix) > 0 && scope.Directory != "" {
			s.isIncluded[appdir.FormatRelative(s.repo.Root(), scope.Directory)] = true
		}
		if len(scope.Prefix) == 1 && !scope.IsLibrary && !isInfrastructureName(scope.Name) {
			current.services = append(current.services, scope.Prefix[0])
		}
	}
	// A chart with a single subchart only configures that, so its own name identifies the app.
	if len(current.services) <= 1 {
		current.services = slices.DeleteFunc([]string{cmp.Or(loaded.Name, current.path)}, isInfrastructureName)
	}
	slices.Sort(current.services)
	s.units = append(s.units, current)
}

func countWorkloadTemplates(loaded *chart.Chart) int {
	count := 0
	for _, text := range loaded.Templates {
		count += countTrue(serviceKindPattern.Match(text))
	}
	return count
}

// listBases returns the other directories that a kustomization includes. Its own subdirectories
// count only if they are named base, because a list of apps does not make each app a base.
func listBases(kustomization appdir.Kustomization) []string {
	directories := slices.Clone(kustomization.Directories)
	for _, file := range kustomization.Files {
		directories = append(directories, filepath.Dir(file))
	}
	return slices.DeleteFunc(directories, func(dir string) bool {
		return dir == kustomization.Dir() || filepath.Dir(dir) == kustomization.Dir() && filepath.Base(dir) != "base"
	})
}
