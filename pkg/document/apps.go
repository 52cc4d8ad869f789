package document

import (
	"maps"
	"slices"
)

// UnnamedApp stands for the apps that no block names, when there is no app list.
const UnnamedApp = "any other app"

// ListNamedApps returns the apps that the documents and the config's groups, formats and files name, sorted.
func (s Stack) ListNamedApps() []string {
	apps := slices.AppendSeq(slices.Clone(s.OtherApps), maps.Keys(s.Formats.Apps))
	for _, file := range s.Files {
		apps = slices.AppendSeq(apps, maps.Keys(file.MountPaths))
	}
	for _, tier := range s.Tiers {
		apps = append(apps, tier.Document.ListNamedApps()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(apps)))
}

// HasParsed reports whether each document is a JSON object, so that the apps' values can be computed.
func (s Stack) HasParsed() bool {
	return !slices.ContainsFunc(s.Tiers, func(tier Tier) bool { return tier.Document.common == nil })
}

// ListKeys returns the leaves that the document sets for the app, even if it has an error.
func (d *Document) ListKeys(app string) []Key {
	if d.common == nil {
		return nil
	}
	return newKeyedValue(Value{}, d.mergeLayers(app)).listKeys(false)
}
