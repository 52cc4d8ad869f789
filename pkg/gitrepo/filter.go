package gitrepo

import (
	"maps"
	"slices"
	"strings"
)

// checkoutVariable is the environment variable that passes Repo.Root to a filter command.
const checkoutVariable = "TIERSECRET_FILTER_DIRECTORY"

// The directions of a content filter, as named in Git's configuration.
const (
	cleanFilter  = "clean"
	smudgeFilter = "smudge"
)

// listFilterOverrides returns the configuration under which the filters of one direction behave in a temporary work
// tree as they do in the checkout. Each command runs in the checkout's root, where its relative paths resolve.
// Each is also required, because git otherwise uses the unfiltered content when a filter fails.
func listFilterOverrides(config map[string]string, direction string) []string {
	var overrides []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		separator := strings.LastIndexByte(key, '.')
		isFilterCommand := strings.HasPrefix(key, "filter.") &&
			slices.Contains([]string{direction, "process"}, key[separator+1:])
		if !isFilterCommand || config[key] == "" {
			continue
		}
		overrides = append(overrides,
			key+`=cd "$`+checkoutVariable+`" || exit; unset GIT_WORK_TREE GIT_INDEX_FILE; `+config[key],
			key[:separator]+".required=true")
	}
	return overrides
}
