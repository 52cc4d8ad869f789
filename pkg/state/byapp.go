package state

import (
	"maps"
	"slices"
	"strings"
)

// AppList is a sorted list of apps.
type AppList []string

// Contains reports whether the list has the app.
func (l AppList) Contains(app string) bool {
	_, found := slices.BinarySearch(l, app)
	return found
}

// Merge returns the apps that either list has.
func (l AppList) Merge(other AppList) AppList {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(l, other))))
}

// AppGroup has the items that some apps have in common.
type AppGroup[T comparable] struct {
	Apps  AppList `json:"apps"`
	Items []T     `json:"items"`
}

// ByApp assigns items to apps. It stores each item once, because most of a tenant's apps have the same ones.
type ByApp[T comparable] []AppGroup[T]

// GroupByApp returns the assignment of each app's items, which must be distinct.
func GroupByApp[T comparable](itemsByApp map[string][]T) ByApp[T] {
	var items []T
	appsByItem := map[T]AppList{}
	for _, app := range slices.Sorted(maps.Keys(itemsByApp)) {
		for _, item := range itemsByApp[app] {
			if appsByItem[item] == nil {
				items = append(items, item)
			}
			appsByItem[item] = append(appsByItem[item], app)
		}
	}
	var groups ByApp[T]
	indexesByApps := map[string]int{}
	for _, item := range items {
		apps := strings.Join(appsByItem[item], ",")
		if _, exists := indexesByApps[apps]; !exists {
			indexesByApps[apps] = len(groups)
			groups = append(groups, AppGroup[T]{Apps: appsByItem[item]})
		}
		group := &groups[indexesByApps[apps]]
		group.Items = append(group.Items, item)
	}
	return groups
}

// List returns the app's items.
func (b ByApp[T]) List(app string) []T {
	var items []T
	for _, group := range b {
		if group.Apps.Contains(app) {
			items = append(items, group.Items...)
		}
	}
	return items
}

// ListAll returns the items of all apps.
func (b ByApp[T]) ListAll() []T {
	var items []T
	for _, group := range b {
		items = append(items, group.Items...)
	}
	return items
}

// ListApps returns the apps that have an item.
func (b ByApp[T]) ListApps() AppList {
	var apps AppList
	for _, group := range b {
		apps = append(apps, group.Apps...)
	}
	slices.Sort(apps)
	return slices.Compact(apps)
}

// Filter returns the assignments that keep accepts.
func (b ByApp[T]) Filter(keep func(app string, item T) bool) ByApp[T] {
	itemsByApp := map[string][]T{}
	for _, group := range b {
		for _, app := range group.Apps {
			for _, item := range group.Items {
				if keep(app, item) {
					itemsByApp[app] = append(itemsByApp[app], item)
				}
			}
		}
	}
	return GroupByApp(itemsByApp)
}

// Merge returns the assignments that either has.
func (b ByApp[T]) Merge(other ByApp[T]) ByApp[T] {
	itemsByApp := map[string][]T{}
	for _, group := range slices.Concat(b, other) {
		for _, app := range group.Apps {
			for _, item := range group.Items {
				if !slices.Contains(itemsByApp[app], item) {
					itemsByApp[app] = append(itemsByApp[app], item)
				}
			}
		}
	}
	return GroupByApp(itemsByApp)
}

// Equal reports whether both have the same groups in the same order.
func (b ByApp[T]) Equal(other ByApp[T]) bool {
	return slices.EqualFunc(b, other, func(x, y AppGroup[T]) bool {
		return slices.Equal(x.Apps, y.Apps) && slices.Equal(x.Items, y.Items)
	})
}
