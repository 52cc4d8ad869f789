// Package grouping partitions lists.
package grouping

// ByKey partitions items by the result of getKey. It keeps the order of the items, and that in which keys first occur.
func ByKey[T any, K comparable](items []T, getKey func(T) K) [][]T {
	var groups [][]T
	indexes := map[K]int{}
	for _, item := range items {
		key := getKey(item)
		if _, isSeen := indexes[key]; !isSeen {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], item)
	}
	return groups
}
