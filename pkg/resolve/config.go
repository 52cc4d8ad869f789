package resolve

import (
	"slices"

	"github.com/tiersecret/kubectl-tiersecret/pkg/snapshot"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

// buildConfig returns the configuration to record for the tenant. A pin that only applies to this run is not part of
// it, so such a tier keeps its recorded pin.
func buildConfig(s *snapshot.Snapshot, tiers snapshot.Tiers) state.Config {
	tenant := s.Tenant
	config := state.Config{
		Names:     tenant.Names,
		ArgoCD:    buildArgoCD(s),
		Formats:   tenant.Formats,
		UsesWaves: tenant.Wave != nil,
		Immutable: tenant.Immutable,
	}
	for app, override := range tenant.AppOverrides {
		if override.Immutable == nil {
			continue
		}
		if config.AppImmutable == nil {
			config.AppImmutable = map[string]bool{}
		}
		config.AppImmutable[app] = *override.Immutable
	}
	for _, tier := range tiers.ListExisting() {
		recorded, _ := s.State.Config.FindTier(tier.Version.Source)
		config.Tiers = append(config.Tiers, buildTier(tier, recorded.Pin))
	}
	return config
}

// buildUnchangedConfig is buildConfig for an operation that starts from recorded values, whatever the sources.
// Only the settings that say where those values go are the run's.
func buildUnchangedConfig(s *snapshot.Snapshot) state.Config {
	config := s.State.Config
	config.Names, config.ArgoCD = s.Tenant.Names, buildArgoCD(s)
	return config
}

func buildArgoCD(s *snapshot.Snapshot) state.ArgoCD {
	settings := s.Tenant.ArgoCD
	if settings == nil {
		return state.ArgoCD{}
	}
	return state.ArgoCD{
		PublishAs: settings.PublishAs,
		Namespace: settings.Namespace,
		Server:    s.State.Config.ArgoCD.Server,
	}
}

func buildTier(tier snapshot.Tier, recordedPin string) state.Tier {
	settings := tier.Config
	built := state.Tier{
		Source:      tier.Version.Source,
		Group:       slices.Clone(settings.Apps),
		Map:         settings.Map,
		Rotates:     settings.Rotates,
		MountPaths:  settings.MountPaths,
		Extractions: settings.Extractions,
	}
	slices.Sort(built.Group)
	switch {
	case settings.PinnedForRun:
		built.Pin = recordedPin
	case settings.Ref.Version != "":
		built.Pin = "version=" + settings.Ref.Version
	case settings.Ref.IsPinned():
		built.Pin = "stage=" + settings.Ref.Stage
	}
	return built
}
