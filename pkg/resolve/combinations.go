package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// listHistoricalCombinations returns the versions that were the newest at the same time, going back one version at a
// time. Each history is newest first and not empty.
func listHistoricalCombinations(histories [][]source.HistoryEntry) [][]string {
	var combinations [][]string
	for indexes := make([]int, len(histories)); ; {
		combinations = append(combinations, selectVersions(histories, indexes))
		newestTier := -1
		for tier, history := range histories {
			if indexes[tier]+1 < len(history) &&
				(newestTier < 0 || history[indexes[tier]].CreatedAt.After(histories[newestTier][indexes[newestTier]].CreatedAt)) {
				newestTier = tier
			}
		}
		if newestTier < 0 {
			return combinations
		}
		indexes[newestTier]++
	}
}

// listAllCombinations returns up to maxCombinations elements of the histories' Cartesian product, most recent first.
// Holds and pins produce combinations that were never the newest at the same time.
func listAllCombinations(histories [][]source.HistoryEntry) [][]string {
	type queued struct {
		indexes []int
		// firstTier is the lowest tier that may still be advanced, so that each combination is generated once.
		firstTier int
	}
	var combinations [][]string
	for queue := []queued{{indexes: make([]int, len(histories))}}; len(queue) > 0 && len(combinations) < maxCombinations; queue = queue[1:] {
		combinations = append(combinations, selectVersions(histories, queue[0].indexes))
		for tier := queue[0].firstTier; tier < len(histories); tier++ {
			next := queued{indexes: slices.Clone(queue[0].indexes), firstTier: tier}
			if next.indexes[tier]++; next.indexes[tier] < len(histories[tier]) {
				queue = append(queue, next)
			}
		}
	}
	return combinations
}

func selectVersions(histories [][]source.HistoryEntry, indexes []int) []string {
	versions := make([]string, len(histories))
	for tier, history := range histories {
		versions[tier] = history[indexes[tier]].ID
	}
	return versions
}
