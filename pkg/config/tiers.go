package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/suggest"
	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// resolveTiers returns a tenant's sources, in order of increasing precedence.
func (f *File) resolveTiers(tenant string, s Settings, flags Flags, expand func(string) string) ([]Tier, error) {
	entries := s.Sources
	if (s.Source != "") == (len(entries) > 0) {
		return nil, usererror.New("%s must have either source or a list of sources", tenant).
			Hint("in %s, give exactly one of the two", f.path)
	}
	if s.Source != "" {
		entries = []TierEntry{{URL: s.Source}}
	}
	tiers := make([]Tier, len(entries))
	mainIndex := findMainSource(entries)
	for i, entry := range entries {
		var err error
		isOwn := i == mainIndex || strings.Contains(entry.URL, "{tenant}")
		if tiers[i], err = f.resolveTier(tenant, entry, isOwn, s.Role, expand); err != nil {
			return nil, err
		}
		if ref := &tiers[i].Ref; flags.Sources != nil {
			tiers[i].PinnedForRun = ref.IsPinned()
		} else {
			*ref = f.resolveLocalPath(*ref)
		}
	}
	if flags.VersionID+flags.VersionStage == "" {
		return tiers, nil
	}
	var err error
	top := &tiers[mainIndex]
	top.Ref, err = top.Ref.Pin(flags.VersionID, flags.VersionStage)
	top.Optional, top.PinnedForRun = false, top.Ref.IsPinned()
	return tiers, err
}

// findMainSource returns the index of the tenant's own document: the highest with {tenant} in it, or else the highest.
// A mapped source is chosen only if all are mapped.
func findMainSource(entries []TierEntry) int {
	mainIndex, bestRank := 0, 0
	for i, entry := range entries {
		rank := 0
		if entry.Map == nil {
			rank += 2
		}
		if strings.Contains(entry.URL, "{tenant}") {
			rank++
		}
		if rank >= bestRank {
			mainIndex, bestRank = i, rank
		}
	}
	return mainIndex
}

// resolveTier uses tenantRole only for a source of the tenant's own, because a shared one is in the platform's account.
func (f *File) resolveTier(
	tenant string,
	entry TierEntry,
	isOwn bool,
	tenantRole string,
	expand func(string) string,
) (Tier, error) {
	url := expand(entry.URL)
	if strings.Contains(url, "{plan}") {
		return Tier{}, usererror.New("%s has no plan, which the source %q needs", tenant, entry.URL).
			Hint("set plan in %s", cmp.Or(f.path, DefaultName))
	}
	ref, err := source.Parse(url)
	if err != nil {
		return Tier{}, err
	}
	if ref.IsAWS() {
		if ref.Role = expand(cmp.Or(ref.Role, entry.Role)); isOwn {
			ref.Role = cmp.Or(ref.Role, expand(tenantRole))
		}
	}
	tier := Tier{Ref: ref, Optional: entry.Optional, Shared: !isOwn, Map: entry.Map, Rotates: entry.Map != nil}
	if entry.Rotates != nil {
		tier.Rotates = *entry.Rotates
	}
	if !ref.IsAWS() {
		tier.Path = ref.String()
	}
	if entry.Map != nil {
		if err := entry.Map.Validate(); err != nil {
			return Tier{}, usererror.New("%s: source %s: %w", f.path, entry.URL, err)
		}
	}
	if entry.Group != "" {
		tier.Apps, err = f.getGroupApps(entry.Group)
	}
	return tier, err
}

// resolveLocalPath makes the path of a file source relative to the config file.
func (f *File) resolveLocalPath(ref source.Ref) source.Ref {
	if ref.Kind == source.File {
		ref.Name = resolvePath(filepath.Dir(f.path), ref.Name)
	}
	return ref
}

// validatePins rejects a mapped or mounted source that another tier reads at another version, because revisions and
// holds record one version of each source.
func (t Tenant) validatePins() error {
	for i, tier := range t.Tiers {
		for _, lower := range t.Tiers[:i] {
			a, b := tier.Ref, lower.Ref
			isSameSource := a.Kind == b.Kind && a.Name == b.Name && a.Region == b.Region && a.Role == b.Role
			if isSameSource && a != b && !tier.PinnedForRun && !lower.PinnedForRun &&
				(tier.Map != nil || lower.Map != nil || tier.MountPaths != nil) {
				return usererror.New("%s: %s reads %s at two versions or stages", t.ConfigPath, t.Name, a).
					Hint("give each use of the source the same options")
			}
		}
	}
	return nil
}

func (f *File) getGroupApps(name string) ([]string, error) {
	apps, ok := f.Groups[name]
	if !ok {
		return nil, usererror.New("%s: there is no group %q", f.path, name).
			Hint("%s", suggest.FormatNearest(name, slices.Sorted(maps.Keys(f.Groups))))
	}
	return append([]string{}, apps...), nil // not nil, which would mean all apps
}
