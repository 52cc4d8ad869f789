package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tiersecret/kubectl-tiersecret/pkg/internal/usererror"
	"github.com/tiersecret/kubectl-tiersecret/pkg/state"
)

const reconfigureHint = "run with the pipeline's config file, AWS profile and --role; to change the recorded configuration, pass --reconfigure"

// ConfigComparison is the result of comparing the run's configuration with the recorded one.
type ConfigComparison struct {
	state.ConfigDifference
	// DroppedPublication names a published ConfigMap that the tenant records and the run does not use.
	DroppedPublication string
}

// listRecordedConfigs returns the state's configuration or, before migration, each one that the Secrets record.
func (in *Input) listRecordedConfigs() []state.Config {
	if in.State.IsValid {
		return []state.Config{in.State.Config}
	}
	var configs []state.Config
	for _, stored := range in.Secrets.format1Configs {
		if stored.Format == 1 {
			configs = append(configs, state.ConvertFormat1Config(stored))
		}
	}
	return configs
}

// getComparableConfig returns the part of the run's configuration that can be compared with recorded.
func (in *Input) getComparableConfig(recorded state.Config) state.Config {
	config := in.Desired.Config
	if in.Policy.Goal == GoalOffboard {
		config = recorded // it reads no source and creates no Secret
		config.ArgoCD = in.Desired.Config.ArgoCD
	}
	if !in.State.IsValid {
		config = config.ReduceToFormat1()
		config.Immutable = config.Immutable && recorded.Immutable // the default changed with format 2
	}
	return config
}

func (in *Input) hasConfigChanged() bool {
	recorded := in.listRecordedConfigs()
	return len(recorded) > 0 && !slices.ContainsFunc(recorded, func(config state.Config) bool { return in.getComparableConfig(config).Equal(config) })
}

func (in *Input) hasSchemeChanged() bool {
	recorded := in.listRecordedConfigs()
	return len(recorded) > 0 && !in.KeepState && !slices.ContainsFunc(recorded, func(config state.Config) bool { return config.Names == in.Desired.Config.Names })
}

// CompareConfig returns how the run's configuration differs from the recorded one. Missing has every difference
// that needs --reconfigure; the others are accepted from a config file that is known to be current.
func (in *Input) CompareConfig() ConfigComparison {
	var comparison ConfigComparison
	for _, recorded := range in.listRecordedConfigs() {
		difference := in.getComparableConfig(recorded).Compare(recorded)
		comparison.Missing = append(comparison.Missing, difference.Missing...)
		if name := recorded.ArgoCD.PublishAs; name != "" && name != in.Desired.Config.ArgoCD.PublishAs {
			comparison.DroppedPublication = name
		}
		if in.State.IsValid || in.hasConfigChanged() {
			comparison.Edited, comparison.RemovesPin, comparison.AddedSources = difference.Edited, difference.RemovesPin, difference.AddedSources
		}
	}
	comparison.Missing = append(comparison.Missing, in.listImplicitChanges(comparison.AddedSources)...)
	isListed := map[string]bool{}
	comparison.Missing = slices.DeleteFunc(comparison.Missing, func(setting string) bool {
		defer func() { isListed[setting] = true }()
		return isListed[setting]
	})
	return comparison
}

// listImplicitChanges describes the recorded settings that the run would replace by accident rather than by an edit.
func (in *Input) listImplicitChanges(addedSources []state.Identity) []string {
	if in.Policy.Goal == GoalOffboard {
		return nil
	}
	var missing []string
	if in.Desired.TiersFromFlags && slices.ContainsFunc(addedSources, func(source state.Identity) bool { return !source.IsVersioned() }) {
		missing = append(missing, "fewer file sources than --source names")
	}
	if in.State.IsValid && !in.State.Config.Immutable && in.Desired.Config.Immutable && in.Desired.ImmutableIsDefault {
		missing = append(missing, "immutable: false")
	}
	if in.State.IsValid {
		return missing
	}
	for _, stored := range in.Secrets.format1Configs {
		if stored.Format != 1 {
			missing = append(missing, fmt.Sprintf("a record in format %d, which this release does not read", stored.Format))
		}
	}
	if revisions := in.GetRevisions(); len(in.Secrets.format1Configs) == 0 && len(revisions) > 0 && len(revisions[0].Sources) == 0 {
		for _, app := range in.Secrets.ListApps() {
			if count := len(in.Secrets.GetCurrent(app).Versions); count > len(in.Desired.Tiers) {
				missing = append(missing, fmt.Sprintf("%d sources, according to its Secrets", count))
			}
		}
	}
	return missing
}

// NewConfigConflictError returns the error for a run whose configuration differs in the described settings.
func NewConfigConflictError(tenant string, recordedSettings []string) error {
	return usererror.New("this run's configuration does not match the recorded one: %s is configured with %s", tenant, strings.Join(recordedSettings, " and ")).
		Hint(reconfigureHint)
}
