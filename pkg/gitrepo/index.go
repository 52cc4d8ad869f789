package gitrepo

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// uncheckedBits are an index entry's skip-worktree and assume-unchanged bits.
type uncheckedBits struct{ skipsWorktree, assumesUnchanged bool }

// index holds the index entries that need special handling, by absolute path.
type index struct {
	// unchecked files have the skip-worktree or assume-unchanged bit, so git status does not compare them with HEAD.
	unchecked     map[string]uncheckedBits
	executables   map[string]bool
	submodules    []string
	hasAttributes bool
}

func (r Repo) readIndex(ctx context.Context) (index, error) {
	output, err := r.runGit(ctx, "ls-files", "-z", "-v", "--stage")
	result := index{unchecked: map[string]uncheckedBits{}, executables: map[string]bool{}}
	for record := range strings.SplitSeq(output, "\x00") {
		header, path, found := strings.Cut(record, "\t") // "TAG MODE OBJECT STAGE\tPATH"
		if !found {
			continue
		}
		if tag := header[:1]; strings.ContainsAny(tag, "Ssh") {
			result.unchecked[filepath.Join(r.Root, path)] = uncheckedBits{
				skipsWorktree:    tag != "h",
				assumesUnchanged: tag != "S",
			}
		}
		switch mode := header[1:]; {
		case strings.HasPrefix(mode, " 100755"):
			result.executables[filepath.Join(r.Root, path)] = true
		case strings.HasPrefix(mode, " 160000"):
			result.submodules = append(result.submodules, filepath.Join(r.Root, path))
		}
		result.hasAttributes = result.hasAttributes || strings.HasSuffix(path, attributesFile)
	}
	return result, err
}

func (x index) isUnchecked(path string) bool { return x.unchecked[path] != uncheckedBits{} }

// listAbsentFiles returns the unchecked files that are not in the work tree, sorted.
func (x index) listAbsentFiles() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(x.unchecked)), pathExists)
}
