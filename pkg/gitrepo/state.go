package gitrepo

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/parallel"
)

// state is the parsed output of git status, git config and git ls-files. All paths are absolute.
type state struct {
	head   string
	branch string // empty on a detached HEAD
	config map[string]string
	index  index
	// changedPaths holds each file or directory that differs from HEAD. changedAncestors adds their parent directories.
	changedPaths, changedAncestors map[string]bool
	// hasTrackedChanges means that a tracked file differs from HEAD, or may differ without git status reporting it.
	hasTrackedChanges bool
}

func (r Repo) readState(ctx context.Context) (state, error) {
	s := state{config: map[string]string{}, changedPaths: map[string]bool{}, changedAncestors: map[string]bool{}}
	var status, config string
	err := parallel.Do(func() (err error) {
		status, err = r.runGit(
			ctx,
			"status",
			"--porcelain=v2",
			"--branch",
			"-z",
			"--no-renames",
			"--no-ahead-behind",
			"--untracked-files=normal",
			"--ignored=matching",
		)
		return err
	}, func() (err error) {
		config, err = r.runGit(ctx, "config", "--list", "-z")
		return err
	}, func() (err error) {
		s.index, err = r.readIndex(ctx)
		return err
	})
	for setting := range strings.SplitSeq(config, "\x00") {
		key, value, _ := strings.Cut(setting, "\n")
		s.config[key] = value
	}
	s.hasTrackedChanges = len(s.index.unchecked) > 0
	fieldCountBeforePath := map[string]int{"1": 8, "u": 10, "?": 1, "!": 1}
	for record := range strings.SplitSeq(status, "\x00") {
		recordType, _, _ := strings.Cut(record, " ")
		if head, ok := strings.CutPrefix(record, "# branch.oid "); ok {
			s.head = head
		} else if branch, ok := strings.CutPrefix(record, "# branch.head "); ok && branch != "(detached)" {
			s.branch = branch
		} else if fieldCount := fieldCountBeforePath[recordType]; fieldCount > 0 {
			s.addChange(r.Root, strings.SplitN(record, " ", fieldCount+1)[fieldCount])
			s.hasTrackedChanges = s.hasTrackedChanges || recordType == "1" || recordType == "u"
		}
	}
	return s, err
}

func (s state) addChange(root, relativePath string) {
	path := filepath.Join(root, relativePath)
	for s.changedPaths[path] = true; path != root; path = filepath.Dir(path) {
		s.changedAncestors[path] = true
	}
}

// isEnabled reports whether the boolean configuration key is set to true. A key without a value is true.
func (s state) isEnabled(key string) bool {
	value, isSet := s.config[key]
	switch strings.ToLower(value) {
	case "false", "no", "off", "0":
		return false
	default:
		return isSet
	}
}
