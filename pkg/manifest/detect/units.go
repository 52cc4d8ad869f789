package detect

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/appdir"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/stamp"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/workload"
	"github.com/tiersecret/kubectl-tiersecret/pkg/naming"
)

// unit is a chart, a kustomization or a plain directory that can be deployed and may have workloads.
type unit struct {
	// path is relative to the repository, with forward slashes.
	path string
	// workloads is empty for a chart, and may be incomplete for a kustomization with remote resources.
	workloads []workload.Workload
}

// findUnits returns the units of the repository in lexical order. It omits bases, and directories that cannot be read.
func findUnits(repo *appdir.Repo) []unit {
	var units []unit
	isIncluded := map[string]bool{}
	// The callback returns no error.
	_ = filepath.WalkDir(repo.Root(), func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // an unreadable directory has no units
		}
		isIgnored := strings.HasPrefix(entry.Name(), ".") ||
			slices.Contains([]string{"node_modules", "vendor", "testdata", "test", "tests"}, entry.Name())
		if isIgnored && dir != repo.Root() {
			return fs.SkipDir
		}
		current := unit{path: appdir.FormatRelative(repo.Root(), dir)}
		if entry.Name() == "apps" && appdir.DetectKind(dir) != appdir.KindHelm {
			units = append(units, listFileUnits(repo, dir)...)
			return nil
		}
		switch appdir.DetectKind(dir) {
		case appdir.KindHelm:
			units = append(units, current)
			return fs.SkipDir
		case appdir.KindKustomize:
			kustomization, err := repo.ReadKustomization(dir)
			if err != nil || kustomization.Fields.Get("kind").Is("Component") {
				return fs.SkipDir
			}
			for _, base := range listBases(kustomization) {
				isIncluded[appdir.FormatRelative(repo.Root(), base)] = true
			}
			current.workloads = listWorkloads(repo, appdir.KindKustomize, dir)
			if len(current.workloads) > 0 || kustomization.IsIncomplete {
				units = append(units, current)
			}
		default:
			files, _, _ := appdir.ListEntries(dir)
			current.workloads = listWorkloads(repo, appdir.KindPlain, files...)
			if len(current.workloads) > 0 {
				units = append(units, current)
			}
		}
		return nil
	})
	return slices.DeleteFunc(units, func(u unit) bool { return isIncluded[u.path] })
}

// listFileUnits returns a unit for each file <app>.yaml of an apps directory that has a workload.
func listFileUnits(repo *appdir.Repo, dir string) []unit {
	var units []unit
	files, _, _ := appdir.ListEntries(dir) // an unreadable directory has no units
	for _, file := range files {
		if workloads := listWorkloads(repo, appdir.KindPlain, file); len(workloads) > 0 {
			units = append(
				units,
				unit{
					path:      appdir.FormatRelative(repo.Root(), strings.TrimSuffix(file, filepath.Ext(file))),
					workloads: workloads,
				},
			)
		}
	}
	return units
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

// listWorkloads skips a source that cannot be read, and objects of unknown kinds.
func listWorkloads(repo *appdir.Repo, kind appdir.Kind, paths ...string) []workload.Workload {
	var workloads []workload.Workload
	for _, path := range paths {
		found, _ := stamp.ListWorkloads(repo, appdir.Source{Kind: kind, Path: path})
		workloads = append(workloads, found...)
	}
	return slices.DeleteFunc(workloads, workload.Workload.HasUnknownKind)
}

// listServices returns the workloads that are neither Jobs nor infrastructure.
func listServices(workloads []workload.Workload) []workload.Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload.Workload) bool {
		return w.HasUnknownKind() || strings.HasSuffix(w.Kind, "Job") || isInfrastructure(w)
	})
}

// isInfrastructure reports whether the first container runs a well-known server, which reads no tenant's settings.
func isInfrastructure(w workload.Workload) bool {
	images := w.ListImages()
	return len(images) > 0 && slices.Contains([]string{
		"cassandra",
		"elasticsearch",
		"etcd",
		"haproxy",
		"kafka",
		"mariadb",
		"memcached",
		"minio",
		"mongo",
		"mongodb",
		"mysql",
		"nats",
		"nginx",
		"opensearch",
		"postgres",
		"postgresql",
		"rabbitmq",
		"redis",
		"valkey",
		"zookeeper",
	}, path.Base(images[0]))
}

// listSharingApps returns the apps of a unit that all of them share: one per service, or one named after its directory.
func listSharingApps(u unit) []string {
	var names []string
	for _, w := range listServices(u.workloads) {
		if naming.ValidateName("an app", w.Name) == nil {
			names = append(names, w.Name)
		}
	}
	switch directoryName := path.Base(u.path); {
	case len(names) > 0:
	case naming.ValidateName("an app", directoryName) == nil:
		return []string{directoryName}
	default:
		return []string{"app"}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
