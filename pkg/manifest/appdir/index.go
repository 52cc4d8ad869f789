package appdir

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
	"github.com/tiersecret/kubectl-tiersecret/pkg/manifest/yamledit"
)

// Index finds the kustomizations, charts and symlinks of a repository that refer to a path.
// It parses only the kustomizations that contain the path's base name. It is safe for concurrent use.
type Index struct {
	repo *Repo
	// kustomizationTexts maps a directory to the content of its kustomization file.
	kustomizationTexts map[string][]byte
	charts             []string
	// symlinkTargets maps each symlink that stays inside the repository to its resolved target.
	symlinkTargets map[string]string
}

// Includer is a kustomization that includes a path, directly or through others, and that no other includes.
type Includer struct {
	// Chain is the directories from the includer down to the one that lists the path.
	Chain []string
	// Namespace is the outermost namespace that Chain sets, or "".
	Namespace string
}

// NewIndex walks the repository once. It skips unreadable directories, .git and node_modules.
func NewIndex(repo *Repo) *Index {
	index := &Index{repo: repo, kustomizationTexts: map[string][]byte{}, symlinkTargets: map[string]string{}}
	for level := []string{repo.Root()}; len(level) > 0; {
		texts := make([][]byte, len(level))
		listings := make([][]fs.DirEntry, len(level))
		parallel.Each(runtime.GOMAXPROCS(0), level, func(i int, dir string) error {
			listings[i], _ = os.ReadDir(dir) // no build can read an unreadable directory either
			at := slices.IndexFunc(listings[i], func(entry fs.DirEntry) bool {
				return IsKustomizationFile(entry.Name())
			})
			if at >= 0 {
				texts[i] = index.readKustomizationText(filepath.Join(dir, listings[i][at].Name()), listings[i][at])
			}
			return nil
		})
		var nextLevel []string
		for i, dir := range level {
			if texts[i] != nil {
				index.kustomizationTexts[dir] = texts[i]
			}
			nextLevel = append(nextLevel, index.addEntries(dir, listings[i])...)
		}
		level = nextLevel
	}
	return index
}

// readKustomizationText returns nil for a file that cannot be read. The walk follows no symlink, so the path of a
// regular file is resolved.
func (x *Index) readKustomizationText(path string, entry fs.DirEntry) (text []byte) {
	if entry.Type().IsRegular() {
		text, _ = readRegularFile(path, yamledit.MaxSize)
	} else {
		text, _ = x.repo.ReadFile(path, yamledit.MaxSize)
	}
	return text
}

func (x *Index) addEntries(dir string, entries []fs.DirEntry) (subdirectories []string) {
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == gitDirectory || name == "node_modules":
		case entry.IsDir():
			subdirectories = append(subdirectories, filepath.Join(dir, name))
		case name == ChartFile:
			x.charts = append(x.charts, dir)
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := x.repo.Resolve(filepath.Join(dir, name)); err == nil {
				x.symlinkTargets[filepath.Join(dir, name)] = target
			}
		}
	}
	return subdirectories
}

// FindIncluders returns the top-level kustomizations whose builds include path, which must be resolved.
func (x *Index) FindIncluders(path string) []Includer {
	var includers []Includer
	visited := map[string]bool{}
	var ascend func(path string, below Includer)
	ascend = func(path string, below Includer) {
		parents := x.findParents(path)
		if len(parents) == 0 && len(below.Chain) > 0 {
			includers = append(includers, below)
		}
		for _, parent := range parents {
			if edge := parent.Path + "\x00" + path; !visited[edge] {
				visited[edge] = true
				ascend(
					parent.Dir(),
					Includer{
						append([]string{parent.Dir()}, below.Chain...),
						cmp.Or(parent.Fields.Get("namespace").Text(), below.Namespace),
					},
				)
			}
		}
	}
	ascend(path, Includer{})
	return includers
}

// findParents returns the kustomizations that list path as a resource or a component, sorted by directory.
func (x *Index) findParents(path string) []Kustomization {
	names := []string{filepath.Base(path)}
	for symlink, target := range x.symlinkTargets {
		if target == path {
			names = append(names, filepath.Base(symlink))
		}
	}
	var parents []Kustomization
	for dir, text := range x.kustomizationTexts {
		// A descendant can refer to path as "..", without its name.
		isMentioned := func(name string) bool { return containsToken(text, name) }
		if !strings.HasPrefix(dir, path) && !slices.ContainsFunc(names, isMentioned) {
			continue
		}
		kustomization, err := x.repo.ReadKustomization(dir)
		entries := slices.Concat(kustomization.Files, kustomization.Directories)
		if err == nil && slices.ContainsFunc(entries, func(entry string) bool {
			resolved, err := x.repo.Resolve(entry)
			return err == nil && resolved == path
		}) {
			parents = append(parents, kustomization)
		}
	}
	slices.SortFunc(parents, func(a, b Kustomization) int { return strings.Compare(a.Path, b.Path) })
	return parents
}

// containsToken reports whether token occurs in text without an adjacent name character.
func containsToken(text []byte, token string) bool {
	for start := 0; ; start++ {
		offset := bytes.Index(text[start:], []byte(token))
		if offset < 0 {
			return false
		}
		start += offset
		end := start + len(token)
		startsName := start == 0 || !isNameChar(text[start-1])
		endsName := end == len(text) || !isNameChar(text[end])
		if startsName && endsName {
			return true
		}
	}
}

// FindSymlink returns a symlink outside ownDirectory through which path is reachable, or "". Both must be resolved.
func (x *Index) FindSymlink(path, ownDirectory string) string {
	for _, symlink := range slices.Sorted(maps.Keys(x.symlinkTargets)) {
		target := x.symlinkTargets[symlink]
		reachesPath := Contains(target, path) && !Contains(target, filepath.Dir(ownDirectory))
		if reachesPath && !Contains(ownDirectory, symlink) {
			return symlink
		}
	}
	return ""
}

// FindDependentChart returns a chart that has the chart in dir, which must be resolved, as a file:// dependency, or "".
func (x *Index) FindDependentChart(dir string) string {
	for _, chart := range x.charts {
		dependencies, _ := x.repo.listLocalDependencies(chart) // an invalid chart has no build
		for _, dependency := range dependencies {
			if resolved, err := x.repo.Resolve(dependency); err == nil && resolved == dir {
				return chart
			}
		}
	}
	return ""
}
