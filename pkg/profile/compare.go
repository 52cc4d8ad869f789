package profile

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/document"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/grouping"
)

// Comparison shows how tenants differ. Its JSON form is part of the command-line interface.
type Comparison struct {
	Tenants []string        `json:"tenants"`
	Keys    []KeyComparison `json:"keys"`
}

// KeyComparison partitions the tenants that have some apps by one key of those apps. Each list has its largest group
// first.
type KeyComparison struct {
	Path string `json:"path"`
	// Apps is empty if the comparison is the same for all apps.
	Apps    []string     `json:"apps,omitempty"`
	Missing []string     `json:"missing,omitempty"`
	Types   []TypeGroup  `json:"types"`
	Values  []ValueGroup `json:"values"`
}

// TypeGroup is the tenants in which a key has one type.
type TypeGroup struct {
	Type    document.Type `json:"type"`
	Tenants []string      `json:"tenants"`
}

// ValueGroup is the tenants in which a key has the same text.
type ValueGroup struct {
	// Value is empty unless the key is public in each of Tenants.
	Value   string   `json:"value,omitempty"`
	Tenants []string `json:"tenants"`
}

// HasDifference reports whether a tenant lacks a key, or has it with another type. c may be nil.
func (c *Comparison) HasDifference() bool {
	return c != nil && slices.ContainsFunc(c.Keys, func(k KeyComparison) bool {
		return len(k.Missing) > 0 || len(k.Types) > 1
	})
}

// Compare compares the keys at or below query, or all if it is empty. An app is compared among the tenants that have it.
func Compare(profiles []*Profile, query string) *Comparison {
	comparison := &Comparison{Tenants: []string{}, Keys: []KeyComparison{}}
	for _, p := range profiles {
		comparison.Tenants = append(comparison.Tenants, p.tenant.Name)
	}
	groups := groupFleetApps(profiles)
	appCount := 0
	indexes, paths := map[string]int{}, map[string]string{}
	for _, group := range groups {
		appCount += len(group.apps)
		for name, keys := range group.listKeysByName() {
			paths[name] = cmp.Or(paths[name], cmp.Or(keys...).path)
			if query != "" && !document.Key(paths[name]).IsMatchedBy(query) {
				continue
			}
			row := compareKey(paths[name], group.tenants, keys)
			identity, _ := json.Marshal(row) // it has only strings
			if _, isSeen := indexes[string(identity)]; !isSeen {
				indexes[string(identity)] = len(comparison.Keys)
				comparison.Keys = append(comparison.Keys, row)
			}
			merged := &comparison.Keys[indexes[string(identity)]]
			merged.Apps = append(merged.Apps, group.apps...)
		}
	}
	for index := range comparison.Keys {
		row := &comparison.Keys[index]
		slices.Sort(row.Apps)
		if len(row.Apps) == appCount {
			row.Apps = nil
		}
	}
	slices.SortFunc(comparison.Keys, func(a, b KeyComparison) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), slices.Compare(a.Apps, b.Apps))
	})
	return comparison
}

// compareKey takes the key of each tenant, or nil.
func compareKey(path string, tenants []string, keys []*key) KeyComparison {
	row := KeyComparison{Path: path}
	keyOf := map[string]*key{}
	var present []string
	for index, tenant := range tenants {
		keyOf[tenant] = keys[index]
		if keys[index] == nil {
			row.Missing = append(row.Missing, tenant)
		} else {
			present = append(present, tenant)
		}
	}
	for _, group := range partition(present, func(tenant string) document.Type { return keyOf[tenant].jsonType }) {
		row.Types = append(row.Types, TypeGroup{keyOf[group[0]].jsonType, group})
	}
	for _, group := range partition(present, func(tenant string) digest { return keyOf[tenant].digest }) {
		values := ValueGroup{Tenants: group}
		if !slices.ContainsFunc(group, func(tenant string) bool { return keyOf[tenant].publicValue == "" }) {
			values.Value = keyOf[group[0]].publicValue
		}
		row.Values = append(row.Values, values)
	}
	return row
}

// partition orders the groups by their size and then by their first tenant, so that the order reveals nothing.
func partition[K comparable](tenants []string, getKey func(tenant string) K) [][]string {
	groups := grouping.ByKey(tenants, getKey)
	slices.SortStableFunc(groups, func(a, b []string) int { return len(b) - len(a) })
	return groups
}

// appGroup is apps that the same tenants have, and that have the same value within each of them.
type appGroup struct {
	apps    []string
	tenants []string
	// values corresponds to tenants by index.
	values []*appValue
}

func groupFleetApps(profiles []*Profile) []appGroup {
	byApp := map[string]*appGroup{}
	valueIndexes := make([]map[string]int, len(profiles))
	for index, p := range profiles {
		valueIndexes[index] = p.indexApps()
		for app := range valueIndexes[index] {
			byApp[app] = &appGroup{}
		}
	}
	identities := map[string][]byte{}
	for app, group := range byApp {
		for index, p := range profiles {
			valueIndex, hasApp := valueIndexes[index][app]
			if !hasApp { // without a list of apps, a tenant may have any
				valueIndex, hasApp = valueIndexes[index][document.UnnamedApp]
			}
			if hasApp {
				group.tenants = append(group.tenants, p.tenant.Name)
				group.values = append(group.values, &p.values[valueIndex])
				identities[app] = fmt.Appendln(identities[app], index, valueIndex)
			}
		}
	}
	var groups []appGroup
	getIdentity := func(app string) string { return string(identities[app]) }
	for _, apps := range grouping.ByKey(slices.Sorted(maps.Keys(byApp)), getIdentity) {
		groups = append(groups, appGroup{apps, byApp[apps[0]].tenants, byApp[apps[0]].values})
	}
	return groups
}

// indexApps returns the index of each app's value.
func (p *Profile) indexApps() map[string]int {
	indexes := map[string]int{}
	for index, value := range p.values {
		for _, app := range value.apps {
			indexes[app] = index
		}
	}
	return indexes
}

// listKeysByName returns each key in each tenant, or nil where the tenant lacks it.
func (g appGroup) listKeysByName() map[string][]*key {
	keys := map[string][]*key{}
	for index, value := range g.values {
		for _, k := range value.keys {
			if keys[k.name] == nil {
				keys[k.name] = make([]*key, len(g.tenants))
			}
			keys[k.name][index] = k
		}
	}
	return keys
}
