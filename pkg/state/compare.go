package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/source"
)

// ConfigDifference classifies how a run's configuration differs from the recorded one.
// Each element describes the recorded setting, or the addition.
type ConfigDifference struct {
	// Missing are recorded settings that the run drops or replaces.
	Missing []string
	// Edited are recorded settings that an ordinary edit of the config file changes, but so does an outdated checkout.
	Edited []string
	// RemovesPin reports that one of Edited is a version pin that the run does not have.
	RemovesPin bool
	// AddedSources are read by the run and not recorded.
	AddedSources []source.Identity
}

// Compare returns the differences between the run's configuration c and recorded.
func (c Config) Compare(recorded Config) ConfigDifference {
	var difference ConfigDifference
	difference.compareTiers(c.Tiers, recorded.Tiers)
	if recorded.Immutable && !c.Immutable {
		difference.Missing = append(difference.Missing, "immutable Secrets")
	}
	if recorded.UsesWaves && !c.UsesWaves {
		difference.Missing = append(difference.Missing, "the waves of a rollout section")
	}
	if !maps.Equal(c.AppImmutable, recorded.AppImmutable) {
		difference.Edited = append(
			difference.Edited,
			fmt.Sprintf("the per-app immutable settings %v", recorded.AppImmutable),
		)
	}
	if !c.Formats.Equal(recorded.Formats) {
		difference.Edited = append(difference.Edited, recorded.Formats.Describe())
	}
	if argo := recorded.ArgoCD; argo != (ArgoCD{}) &&
		(argo.PublishAs != c.ArgoCD.PublishAs || argo.Namespace != c.ArgoCD.Namespace) {
		difference.Missing = append(
			difference.Missing,
			fmt.Sprintf("--argocd (--publish-as %s --argocd-namespace %s)", argo.PublishAs, argo.Namespace),
		)
	}
	if names := recorded.Names; names != c.Names {
		difference.Missing = append(
			difference.Missing,
			fmt.Sprintf(
				"the config's names (secret %s, key %s, env %s, annotation %s)",
				names.Secret,
				names.Key,
				names.Env,
				names.Annotation,
			),
		)
	}
	return difference
}

func (d *ConfigDifference) compareTiers(tiers, recordedTiers []Tier) {
	matched := make([]bool, len(tiers))
	start := 0
	for _, recorded := range recordedTiers {
		offset := slices.IndexFunc(tiers[start:], func(tier Tier) bool {
			return tier.Source == recorded.Source && (tier.MountPaths == nil) == (recorded.MountPaths == nil)
		})
		if offset < 0 {
			d.Missing = append(d.Missing, describeMissingSource(recorded.Source, tiers))
			continue
		}
		d.compareTier(tiers[start+offset], recorded)
		matched[start+offset], start = true, start+offset+1
	}
	for index, tier := range tiers {
		if !matched[index] {
			d.AddedSources = append(d.AddedSources, tier.Source)
		}
	}
}

func (d *ConfigDifference) compareTier(tier, recorded Tier) {
	if !maps.EqualFunc(tier.MountPaths, recorded.MountPaths, slices.Equal) {
		mountPaths := slices.Concat(slices.Collect(maps.Values(recorded.MountPaths))...)
		slices.Sort(mountPaths)
		d.Edited = append(d.Edited, fmt.Sprintf("%s mounted at %v", recorded.Source, slices.Compact(mountPaths)))
	}
	d.compareExtractions(tier, recorded)
	switch group := fmt.Sprintf("%s limited to the apps %v", recorded.Source, recorded.Group); {
	case recorded.Group != nil && tier.Group == nil:
		d.Missing = append(d.Missing, group)
	case recorded.Group == nil && tier.Group != nil:
		d.Edited = append(d.Edited, fmt.Sprintf("%s for all apps", recorded.Source))
	case !slices.Equal(tier.Group, recorded.Group):
		d.Edited = append(d.Edited, group)
	}
	switch mapping := fmt.Sprintf("%s mapped to the keys %v", recorded.Source, slices.Sorted(maps.Keys(recorded.Map))); {
	case recorded.Map != nil && tier.Map == nil: // the apps would get every key of the source
		d.Missing = append(d.Missing, mapping)
	case recorded.Map == nil && tier.Map != nil:
		d.Edited = append(d.Edited, fmt.Sprintf("%s without a map", recorded.Source))
	case !maps.Equal(tier.Map, recorded.Map):
		d.Edited = append(d.Edited, mapping)
	}
	if tier.Rotates != recorded.Rotates {
		d.Edited = append(d.Edited, fmt.Sprintf("%s with rotates: %t", recorded.Source, recorded.Rotates))
	}
	switch {
	case tier.Pin == recorded.Pin:
	case recorded.Pin == "":
		d.Edited = append(d.Edited, fmt.Sprintf("%s at its current version", recorded.Source))
	default:
		d.Edited = append(d.Edited, fmt.Sprintf("%s pinned to %s", recorded.Source, recorded.Pin))
		d.RemovesPin = d.RemovesPin || tier.Pin == ""
	}
}

func (d *ConfigDifference) compareExtractions(tier, recorded Tier) {
	for _, app := range slices.Sorted(maps.Keys(recorded.MountPaths)) {
		for _, mountPath := range recorded.MountPaths[app] {
			before, after := recorded.Extractions[app][mountPath], tier.Extractions[app][mountPath]
			setting := fmt.Sprintf("%s mounted at %s with %s", recorded.Source, mountPath,
				cmp.Or(before.Describe(), "neither key nor decode"))
			switch {
			case before == after, !slices.Contains(tier.MountPaths[app], mountPath):
			case before.Key != "" && after.Key == "": // the app would get every key of the source
				d.Missing = append(d.Missing, setting)
			default:
				d.Edited = append(d.Edited, setting)
			}
		}
	}
}

func describeMissingSource(identity source.Identity, tiers []Tier) string {
	for _, tier := range tiers {
		switch {
		case tier.Source == identity:
			return identity.String() + " as a higher tier"
		case tier.Source.URL == identity.URL:
			return fmt.Sprintf(
				"%s, not that in account %s, region %s", identity, tier.Source.Account, tier.Source.Region,
			)
		}
	}
	return identity.String()
}
